"""A compiled kernel makes the predictions of the same kernel under NumPy."""

import subprocess
import sys

import numpy as np
import pytest

from mistakebound import api
from mistakebound.bots.kernels.bases import KernelAggregator
from mistakebound.bots.kernels.passes import MIN_COMPILED_ROWS
from mistakebound.bots.loading.house import find_house_modules, load_house_bot

KERNEL_LEARNERS = [
    name for name in find_house_modules() if issubclass(load_house_bot(name), KernelAggregator)
]


def make_data():
    rng = np.random.default_rng(0)
    labels = rng.uniform(0.3, 0.7, MIN_COMPILED_ROWS)
    forecasts = labels[:, None] + rng.uniform(-0.2, 0.25, (len(labels), 11))
    forecasts[:, 1:][rng.random((len(labels), 10)) < 0.1] = np.nan
    return forecasts, labels


@pytest.mark.parametrize("name", KERNEL_LEARNERS)
def test_a_compiled_pass_agrees_with_numpy(name):
    forecasts, labels = make_data()
    losses = ["square", "absolute", "pinball:0.9", "percentage", "log"]
    for loss in {"ml-poly": losses, "aggregating": ["log"]}.get(name, ["square"]):
        compiled, plain = (api.Forecaster(11, name, loss) for _ in range(2))
        expected = plain.update(forecasts[:200], labels[:200])
        np.testing.assert_allclose(compiled.update(forecasts, labels)[:200], expected, rtol=1e-9)


def test_a_compiled_pass_records_weights_and_predicts_unlabeled_rows():
    forecasts, labels = make_data()
    result = api.compare(forecasts, label=labels[:-2], bots=["ml-poly"], loss="square")
    predictions, weights = result.predictions("ml-poly"), result.weights("ml-poly")
    np.testing.assert_allclose(np.nansum(weights * forecasts, axis=1), predictions)
    forecaster = api.Forecaster(11, "ml-poly")
    forecaster.update(forecasts[:-2], labels[:-2])
    np.testing.assert_allclose(forecaster.predict(forecasts[-2:]), predictions[-2:])


def test_a_small_dataset_does_not_import_numba():
    program = (
        "import sys; from mistakebound import api; "
        "api.compare([[1, 5], [2, 7], [4, 3]], label=[3, 4, 5]).as_json(); "
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_threads_change_no_result_and_report_progress():
    forecasts, labels = make_data()
    options, events = {"label": labels, "bots": ["ml-poly", "hedge", "boa"], "seed": 1}, []
    threaded = api.compare(forecasts, workers=2, progress=events.append, **options)
    assert threaded.rows() == api.compare(forecasts, workers=1, **options).rows()
    assert "boa: row 0 of 10,000" in events
