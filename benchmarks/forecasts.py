"""Measures the aggregators on forecasts: their accuracy on real series, and their speed.

The speed is compared with plain Numba loops, with River's EWARegressor, and with release 0.1.0,
which is extracted from the git history.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from plain_loops import LOOPS
from real_series import load_real_series
from river import base, ensemble, optim, stream
from timing import measure_seconds, run_cli_with_peak_memory, time_call

from mistakebound import api
from mistakebound.bots.data.prequential import run_prequential
from mistakebound.bots.loading.factory import load_factory
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.classes import load_class
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Rules

ROW_COUNT, EXPERT_COUNT, RUN_COUNT = 100_000, 50, 5
NAMES = [f"e{i}" for i in range(EXPERT_COUNT)]
RELEASE, ROOT = "dfb8531", Path(__file__).parent.parent


class ColumnRegressor(base.Regressor):
    """An expert that predicts the value of the column `name`."""

    def __init__(self, name):
        self.name = name

    def learn_one(self, x, y):
        pass

    def predict_one(self, x):
        return x[self.name]


def make_data(row_count):
    """Returns biased and correlated forecasts, and their labels, all within [0, 1]."""
    rng = np.random.default_rng(row_count)
    labels = rng.uniform(0.3, 0.7, row_count)
    errors = rng.uniform(-1, 1, (row_count, EXPERT_COUNT)) * np.linspace(0.05, 0.2, EXPERT_COUNT)
    errors += rng.uniform(-0.05, 0.05, (row_count, 1)) + rng.uniform(-0.05, 0.05, EXPERT_COUNT)
    return labels[:, None] + errors, labels


def write_data(path, row_count):
    """Writes `row_count` rows to the CSV file `path`, and returns `path`."""
    header = ",".join([*NAMES, "y"])
    np.savetxt(path, np.column_stack(make_data(row_count)), "%.6g", ",", header=header, comments="")
    return path


def measure_median(function, *arguments, **options):
    """Returns the median seconds of a call, after one call that loads its code."""
    durations = [measure_seconds(function, *arguments, **options) for _ in range(RUN_COUNT + 1)]
    return statistics.median(durations[1:])


def print_accuracy():
    """Prints the RMSE of auto and of ml-poly on each real series."""
    print(f"{'RMSE':<20}{'auto':>10}{'ml-poly':>10}{'ratio':>8}")
    for name, (forecasts, labels) in load_real_series().items():
        result = api.compare(forecasts, label=labels, loss="square", bots=["auto", "ml-poly"])
        auto, ml_poly = (row["rmse"] for row in result.rows())
        print(f"{name:<20}{auto:>10.4g}{ml_poly:>10.4g}{auto / ml_poly:>8.3f}")


def compare_with_loops(forecasts, labels):
    """Prints the µs per row of each aggregator's pass and of its plain loop."""
    rules = {"class": f"experts:{EXPERT_COUNT}", "rounds": len(labels), "agnostic": True}
    rules = Rules.from_json(rules | {"labels": "real", "loss": "square", "dataset": True})
    arena = Arena.create(load_class(rules.spec), rules)
    print(f"\n{'µs per row':<20}{'pass':>10}{'loop':>10}{'ratio':>8}")
    for name, loop in LOOPS.items():
        arguments = load_factory(parse_bot_spec(name)), arena, forecasts, labels, 0, len
        predictions = run_prequential(*arguments).predictions
        np.testing.assert_allclose(predictions, loop(forecasts, labels), atol=1e-6)
        ours, plain = (
            measure_median(run_prequential, *arguments),
            measure_median(loop, forecasts, labels),
        )
        ours, plain = (seconds / len(labels) * 1e6 for seconds in (ours, plain))
        print(f"{name:<20}{ours:>10.2f}{plain:>10.2f}{ours / plain:>8.1f}", flush=True)


def run_river(rows):
    """Runs River's EWARegressor over `rows`, and returns its total loss."""
    model = ensemble.EWARegressor(list(map(ColumnRegressor, NAMES)), optim.losses.Squared(), 0.5)
    loss = 0
    for x, y in rows:
        loss += (model.predict_one(x) - y) ** 2
        model.learn_one(x, y)
    return loss


def run_library(data, label):
    """Returns the results of ml-poly on `data`, with every regret."""
    return api.compare(data, label=label, loss="square", bots=["ml-poly"]).rows()


def compare_with_river(forecasts, labels, path):
    """Prints the seconds of River and of ml-poly, in memory and on the file `path`."""
    rows = [
        (dict(zip(NAMES, x, strict=True)), y)
        for x, y in zip(forecasts.tolist(), labels.tolist(), strict=True)
    ]
    file_rows = stream.iter_csv(path, "y", dict.fromkeys([*NAMES, "y"], float))
    print(f"\n{'seconds':<20}{'ml-poly':>10}{'River':>10}{'speedup':>8}")
    for name, data, label, examples in (
        ("array", forecasts, labels, rows),
        ("file", path, "y", file_rows),
    ):
        ours, river = measure_median(run_library, data, label), measure_seconds(run_river, examples)
        print(f"{name:<20}{ours:>10.3f}{river:>10.1f}{river / ours:>8.0f}", flush=True)


def run_command(path, loss, **environment):
    """Runs the default comparison on the file `path` as a command."""
    command = [sys.executable, "-m", "mistakebound.cli", "compare", path, "--label", "y"]
    options = {"env": os.environ | environment, "check": True, "capture_output": True}
    subprocess.run([*command, "--loss", loss], **options)


def measure_library_call(path, loss, **environment):
    """Returns the seconds of the default comparison on `path`, as a second call."""
    program = (
        "import sys, timeit; from mistakebound import api; "
        "call = lambda: api.compare(sys.argv[1], label='y', loss=sys.argv[2]).as_json(); "
        "print(timeit.repeat(call, number=1, repeat=2)[1])"
    )
    command = [sys.executable, "-c", program, path, loss]
    return float(subprocess.check_output(command, env=os.environ | environment))


def compare_with_release(path, directory):
    """Prints the seconds of the default comparison on the file `path`, now and in the release."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=directory, check=True)
    roots = (str(directory / name) for name in ("protocol", "bots", "leaderboard", "server"))
    release_path, cache = os.pathsep.join(roots), str(directory / "cache")
    first = measure_seconds(run_command, path, "square", MISTAKEBOUND_CACHE=cache)
    print(f"\n{'seconds':<20}{'now':>10}{'0.1.0':>10}{'speedup':>8}")
    print(f"{'command, compiling':<20}{first:>10.2f}")
    interfaces = {"command": partial(measure_seconds, run_command), "library": measure_library_call}
    for (interface, measure), loss in product(interfaces.items(), ("square", "absolute")):
        ours = statistics.median(measure(path, loss, MISTAKEBOUND_CACHE=cache) for _ in range(3))
        release, title = measure(path, loss, PYTHONPATH=release_path), f"{interface}, {loss}"
        print(f"{title:<20}{ours:>10.2f}{release:>10.1f}{release / ours:>8.1f}", flush=True)


def print_scaling(directory):
    """Prints the seconds of the default comparison on files of several sizes."""
    print(f"\n{'rows':<20}{'seconds':>10}")
    for row_count in (1000, 9999, 10_000, ROW_COUNT, 10 * ROW_COUNT):
        path = write_data(directory / "scaling.csv", row_count)
        arguments = "compare", path, "--label", "y", "--loss", "square"
        (_, peak_mib), seconds = time_call(run_cli_with_peak_memory, *arguments)
        print(f"{row_count:<20,}{seconds:>10.1f}", flush=True)
    # A child's peak includes this process's, so only that of the largest run is meaningful.
    print(f"The last run used {peak_mib:.0f} MiB.")


def main():
    print_accuracy()
    forecasts, labels = make_data(ROW_COUNT)
    compare_with_loops(forecasts, labels)
    with tempfile.TemporaryDirectory() as name:
        path = write_data(Path(name, "data.csv"), ROW_COUNT)
        compare_with_river(forecasts, labels, path)
        compare_with_release(path, Path(name))
        print_scaling(Path(name))


if __name__ == "__main__":
    main()
