import json

import numpy as np
import pandas as pd
import pytest
from helpers.support import ROOT

from mistakebound import api

RNG = np.random.default_rng(0)
LABELS = RNG.normal(50, 10, 30)
FORECASTS = LABELS[:, None] + RNG.normal([1, -2, 0], [1, 2, 4], (30, 3))
FORECASTS[5::4, 1] = np.nan
SAVED = json.loads((ROOT / "tests/data/snapshots/forecasters.json").read_text())


@pytest.mark.parametrize("learner", SAVED)
def test_a_resumed_forecaster_predicts_as_compare_does(learner, tmp_path):
    forecaster, file, predictions = api.Forecaster(3, learner), tmp_path / "state.json", []
    for row, y in zip(FORECASTS[:10], LABELS[:10], strict=True):
        predictions += forecaster.predict(row).tolist()
        forecaster.update(row, y)
        forecaster.save(file)
        forecaster = api.Forecaster.load(file)
    predictions += forecaster.update(FORECASTS[10:], LABELS[10:]).tolist()
    result = api.compare(FORECASTS, label=LABELS, bots=[learner], loss="square")
    # Squint's rates depend on the number of rows, which a forecaster does not know.
    tolerance = 1e-2 if learner == "squint" else 0
    np.testing.assert_allclose(predictions, result.predictions(learner), rtol=tolerance)
    assert (forecaster.round_count, [*tmp_path.iterdir()]) == (30, [file])


@pytest.mark.parametrize("learner", SAVED)
def test_a_file_in_the_first_format_still_opens(learner, tmp_path):
    (file := tmp_path / "state.json").write_text(json.dumps(SAVED[learner]))
    forecaster = api.Forecaster(3, learner)
    forecaster.update(FORECASTS[:10], LABELS[:10])
    resumed = api.Forecaster.load(file).update(FORECASTS[10:], LABELS[10:])
    np.testing.assert_allclose(resumed, forecaster.update(FORECASTS[10:], LABELS[10:]))


@pytest.mark.parametrize(("expert_count", "learner"), [(135, "ridge"), (2000, "auto")])
def test_a_forecaster_with_many_experts_predicts_as_compare_does(expert_count, learner):
    forecasts = LABELS[:, None] + np.random.default_rng(1).normal(size=(30, expert_count))
    result = api.compare(forecasts, label=LABELS, bots=[learner], loss="square")
    predictions = api.Forecaster(expert_count, learner).update(forecasts, LABELS)
    np.testing.assert_allclose(predictions, result.predictions(learner))


def test_a_huge_forecast_is_refused():
    with pytest.raises(api.BadInput, match=r"1e\+60 must be at most 1e\+50 in magnitude"):
        api.Forecaster(2).predict([1, 1e60])


def test_named_rows_are_matched_by_name():
    frame = pd.DataFrame(FORECASTS, columns=["a", "b", "c"]).assign(y=LABELS)
    named, unnamed = api.Forecaster(["a", "b", "c"]), api.Forecaster(3)
    named.update(frame[["y", "c", "a", "b"]], frame.y)
    unnamed.update(FORECASTS, LABELS)
    assert named.predict({"c": 3, "a": 1}) == unnamed.predict([1, None, 3])
    weights = named.weights()
    assert named.predict({"a": 50, "b": 51, "c": 53})[0] == pytest.approx(
        50 * weights["a"] + 51 * weights["b"] + 53 * weights["c"]
    )


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([[0.1, 0.2], [0.3, 0.4]], [1], "1 label for 2 rows"),
        ([[0.1, 0.2], [0.3, 0.4]], [[1], [0, 1]], "one number for each row"),
        ([[0.1, 0.2], [0.3, 0.4]], np.ma.array([1, 0], mask=[0, 1]), "row 2.*label is missing"),
        ([0.1, 1.0000001], 1, r"1\.0000001 must be a probability from 0 to 1$"),
        ([[0.1, 0.2], [0.3, 0.4]], [1, None], "row 2.*the label is missing"),
        ([[0.1, 0.2], [0.3, 0.4]], [1, "yes"], "row 2.*'yes'"),
        ([[0.1, 0.2], [0.3, 1.4]], [1, 0], "row 2.*column '1': 1.4 must be a probability"),
        ([[0.1, 0.2], [None, None]], [1, 0], "row 2.*every expert's forecast is missing"),
        ([0.1, 0.2, 0.3], 1, "3 values, but there are 2 experts"),
    ],
)
def test_invalid_rows_change_nothing(rows, labels, message):
    forecaster = api.Forecaster(2, loss="log")
    with pytest.raises(api.BadInput, match=message):
        forecaster.update(rows, labels)
    assert (forecaster.round_count, forecaster.weights()) == (0, {"0": 0.5, "1": 0.5})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, "soa"), "choose from adahedge, aggregating, auto"),
        ((3, "aggregating"), "needs a range"),
        ((3, "auto", "squared"), "did you mean 'square'"),
        ((3, "auto", "linear"), "ignores the labels"),
        ((["a", "a"],), "two experts are called 'a'"),
        (("a,b",), "a list of names"),
        ((0,), "from 1 to"),
    ],
)
def test_invalid_arguments_are_refused(arguments, message):
    with pytest.raises(api.BadInput, match=message):
        api.Forecaster(*arguments)


@pytest.mark.parametrize(
    "change", [{"format": "other"}, {"state": {}}, {"experts": ["a", "b"]}, {"learner": "bot.py"}]
)
def test_a_damaged_file_is_refused(change, tmp_path):
    (file := tmp_path / "state.json").write_text(json.dumps(SAVED["auto"] | change))
    with pytest.raises(api.BadInput, match="is not a saved forecaster"):
        api.Forecaster.load(file)


def test_data_whose_squares_would_underflow_is_refused():
    with pytest.raises(api.BadInput, match="use smaller units"):
        api.compare(FORECASTS * 1e-100, label=LABELS * 1e-100)
    with pytest.raises(api.BadInput, match=r"row 2.*at least 1e-50"):
        api.compare([[1, 2], [3, 4]], label=[1, 1e-160], loss="percentage")
