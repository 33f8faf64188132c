"""Measures `compare` against River's EWARegressor, and each learner's cost as the rounds grow."""

import json
import statistics
import tempfile
from pathlib import Path

import numpy as np
from forecasts import ColumnRegressor
from river import ensemble, optim, stream
from timing import measure_seconds, run_cli_with_peak_memory, time_call

from mistakebound import api

ROW_COUNT, EXPERT_COUNT, ETA, RUN_COUNT = 100_000, 100, 0.02, 3
DATA_LEARNERS = (
    f"hedge:eta={ETA}",
    "adahedge",
    "flipflop",
    "ogd",
    "normal-hedge",
    f"fixed-share:eta={ETA},alpha=1e-5",
    "ftpl",
    "ftl",
)
GAME_CASES = [
    ("agnostic-soa", "thresholds:99", {}),
    ("sauer", "thresholds:99", {"announce": "set"}),
    *(
        (bot, spec, {"announce": "set"})
        for spec in ("intervals:1000000", "stumps:20")
        for bot in ("herm", "herm-window", "ftl")
    ),
]


def write_data(path, row_count):
    """Writes `row_count` rows of random labels and advice to `path`, and returns `path`."""
    rng = np.random.default_rng(row_count)
    with path.open("w") as file:
        print("y", *(f"e{i}" for i in range(EXPERT_COUNT)), sep=",", file=file)
        for _ in range(row_count // 10_000):
            y = rng.integers(0, 2, (10_000, 1))
            advice = abs(y - rng.random((10_000, EXPERT_COUNT)) * np.linspace(0.8, 1, EXPERT_COUNT))
            np.savetxt(file, np.hstack([y, advice]), fmt="%.6g", delimiter=",")
    return path


def run_river(path):
    """Returns the loss of River's EWARegressor on the file `path`."""
    names = [f"e{i}" for i in range(EXPERT_COUNT)]
    model = ensemble.EWARegressor([ColumnRegressor(n) for n in names], optim.losses.Absolute(), ETA)
    model.weights = [1 / EXPERT_COUNT] * EXPERT_COUNT
    loss = 0
    for x, y in stream.iter_csv(path, "y", dict.fromkeys([*names, "y"], float)):
        loss += abs(model.predict_one(x) - y)
        model.learn_one(x, y)
    return loss


def run_library(path, bot=f"hedge:eta={ETA}"):
    """Returns the loss of `bot` on the file `path` through the API."""
    return api.compare(path, label="y", bots=[bot], repetitions=1).rows()[0]["loss"]


def run_command(path):
    """Returns the loss of Hedge on the file `path` through the CLI, and the peak MiB."""
    arguments = "compare", path, "--label", "y", "--bot", f"hedge:eta={ETA}", "--json"
    output, peak_mib = run_cli_with_peak_memory(*arguments)
    return json.loads(output)["learners"][0]["loss"], peak_mib


def compare_with_river(path):
    """Prints the median seconds of River, the library and the command on the file `path`."""
    runs = []
    for _ in range(RUN_COUNT):
        (command_loss, _), command_seconds = time_call(run_command, path)
        river_loss, river_seconds = time_call(run_river, path)
        library_loss, library_seconds = time_call(run_library, path)
        assert np.allclose([command_loss, library_loss], river_loss, rtol=1e-9)
        speedups = river_seconds / library_seconds, river_seconds / command_seconds
        runs.append((river_seconds, library_seconds, command_seconds, *speedups))
    medians = map(statistics.median, zip(*runs, strict=True))
    river_seconds, library_seconds, command_seconds, library_speedup, command_speedup = medians
    print(
        f"River {river_seconds:.1f} s; library {library_seconds:.2f} s, {library_speedup:.1f}x; "
        f"command {command_seconds:.2f} s, {command_speedup:.1f}x"
    )


def print_regrets(path, row_count):
    """Prints each learner's regret on the file `path`, and checks it against its bound."""
    print(f"\n{f'after {row_count:,} rounds':<44}{'regret':>8}{'bound':>10}")
    for row in api.compare(path, label="y", bots=DATA_LEARNERS, repetitions=1).rows():
        assert row["regret"] <= (row["bound"] or row_count)
        print(f"{row['name']:<44}{row['regret']:>8.0f}{row['bound'] or np.nan:>10.0f}")


def print_round_costs(title, round_counts, durations):
    """Prints the µs per round of a short and a long game that took `durations` seconds."""
    short_cost, long_cost = np.array(durations) / round_counts * 1e6
    print(f"{title:<44}{short_cost:>8.0f}{long_cost:>10.0f}", flush=True)


def main():
    small, medium, large = ROW_COUNT // 10, ROW_COUNT, 10 * ROW_COUNT
    with tempfile.TemporaryDirectory() as directory:
        paths = {n: write_data(Path(directory, f"{n}.csv"), n) for n in (small, medium, large)}
        for row_count in (medium, large):
            (_, peak_mib), seconds = time_call(run_command, paths[row_count])
            data_mib = row_count * EXPERT_COUNT * 8 / 2**20
            print(
                f"{row_count:,} rows: {seconds:.1f} s, {peak_mib:.0f} MiB ({data_mib:.0f} of data)"
            )
        compare_with_river(paths[medium])
        print_regrets(paths[large], large)
        print(f"\n{'µs per round, including all overhead':<44}{'short':>8}{'10 times':>10}")
        for bot in DATA_LEARNERS:
            durations = [measure_seconds(run_library, paths[n], bot) for n in (small, medium)]
            print_round_costs(f"{bot}, on the file", (small, medium), durations)
    round_counts = 2000, 20_000
    for bot, spec, rules in GAME_CASES:
        durations = [
            measure_seconds(api.play, bot, "noisy", spec, agnostic=True, rounds=count, **rules)
            for count in round_counts
        ]
        print_round_costs(f"{bot}, {spec}", round_counts, durations)


if __name__ == "__main__":
    main()
