"""`compare` on forecasts: rows, references, predictions, weights and the files that hold them."""

import csv
import os
import re

import numpy as np
import pytest
from helpers.support import run_cli

from mistakebound import api
from mistakebound.bots import Aggregator, Learner
from mistakebound.comparison import dataset_passes, dataset_results

RNG = np.random.default_rng(1)
LABELS = (50_000 + 9000 * RNG.standard_normal(40)).round(1)
FORECASTS = (LABELS[:, None] + [-900, 300, 1500] + 800 * RNG.standard_normal((40, 3))).round(1)
DATES = [str(np.datetime64("2024-01-01") + day) for day in range(40)]


class Ramp(Aggregator):
    def __init__(self, slope=1):
        self.slope = slope

    def weights(self):
        return np.array([1.0, 2.0, self.slope * self.game.round])


class Largest(Learner):
    def predict(self, x):
        return max(value for value in x if value is not None)


class Forfeiter(Learner):
    def predict(self, x):
        return "text"


def compute_ramp_weights(row_count=40, slope=1):
    weights = np.array([[1, 2, slope * number] for number in range(1, row_count + 1)])
    return weights / weights.sum(axis=1, keepdims=True)


def read_columns(path):
    with path.open(newline="", encoding="utf-8") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


@pytest.fixture
def write_data(write):
    def write_data(forecasts=FORECASTS, labels=LABELS, names="a,b,c"):
        rows = zip(DATES, *forecasts.T, [*labels, *[""] * 40], strict=False)
        text = "".join(",".join(map(str, row)).replace("nan", "") + "\n" for row in rows)
        return write("load.csv", f"date,{names},y\n{text}")

    return write_data


@pytest.fixture
def compare(write_data):
    def compare(data=None, **options):
        # A house learner keeps the default learners out.
        defaults = {"label": "y", "loss": "square", "bots": [Ramp, "ftl"], "seed": 1}
        return api.compare(write_data() if data is None else data, **defaults | options)

    return compare


@pytest.mark.parametrize("limits", [None, (10_000, 90_000)])
def test_results_are_in_the_units_of_the_data(compare, limits):
    result, weights = compare(range=limits), compute_ramp_weights()
    predictions = (weights * FORECASTS).sum(axis=1)
    mean_loss = np.mean((predictions - LABELS) ** 2)
    assert result.experts == ["a", "b", "c"]
    assert result.weights(Ramp) == pytest.approx(weights)
    assert result.predictions("Ramp") == pytest.approx(predictions)
    row = result.rows()[0]
    assert (row["mean_loss"], row["rmse"]) == pytest.approx((mean_loss, mean_loss**0.5))
    references = {row["kind"]: row for row in result.as_json()["references"]}
    errors = ((FORECASTS - LABELS[:, None]) ** 2).mean(axis=0) ** 0.5
    assert references["best expert"]["expert"] == "abc"[errors.argmin()]
    assert references["best expert"]["rmse"] == pytest.approx(errors.min())
    uniform_loss = ((FORECASTS.mean(axis=1) - LABELS) ** 2).sum()
    assert references["uniform"]["loss"] == pytest.approx(uniform_loss)
    assert references["uniform"]["weights"] == pytest.approx(dict.fromkeys("abc", 1 / 3))


def test_references_are_fitted_on_the_rounds_and_tested_on_the_holdout(compare):
    references = {row["kind"]: row for row in compare(holdout=10).references()}
    weights = np.linalg.lstsq(FORECASTS[:30], LABELS[:30])[0]
    expected = np.mean((FORECASTS[30:] @ weights - LABELS[30:]) ** 2)
    assert references["best linear"]["test_loss"] == pytest.approx(expected)
    assert references["best switching"]["test_loss"] is None


def test_an_array_gives_the_results_of_its_file(compare):
    expected = [row["loss"] for row in compare().rows()]
    for data, label in (FORECASTS, LABELS), (np.column_stack([LABELS, FORECASTS]), 0):
        assert [row["loss"] for row in compare(data, label=label).rows()] == expected


def test_changing_an_array_after_the_call_changes_no_result(compare):
    forecasts, labels = FORECASTS.copy(), LABELS.copy()
    result = compare(forecasts, label=labels)
    forecasts[:] = labels[:] = 0
    assert result.references() == compare(FORECASTS, label=LABELS).references()


def test_a_loss_matrix_is_scored_by_the_weighted_losses(compare, tmp_path):
    losses, file = FORECASTS - 50_000, tmp_path / "p.csv"
    options = {"loss_matrix": True, "bots": [Ramp, "ftl"]}
    result = api.compare(losses, **options, predictions_file=file)
    expected = (compute_ramp_weights() * losses).sum()
    assert result.rows()[0]["regret"] == pytest.approx(expected - losses.sum(axis=0).min())
    assert list(read_columns(file)) == ["row", "Ramp", "ftl"]
    assert result.title == "3 experts, 40 rounds, loss matrix"
    with pytest.raises(api.BadInput, match="loss matrix"):
        api.compare(losses, **options, sweep={"loss": ["linear", "square"]})


def test_the_files_hold_every_row_with_its_date_and_label(compare, write_data, tmp_path):
    forecasts = FORECASTS.copy()
    forecasts[4, 1] = np.nan
    data = write_data(forecasts, LABELS[:38], names="=1+1,row,c")
    files = {"predictions_file": tmp_path / "p.csv", "weights_file": tmp_path / "w.csv"}
    bots = [Ramp, Largest, Forfeiter, "ftl"]
    result = compare(data, bots=bots, range=(10_000, 90_000), **files)
    predictions, weights = map(read_columns, files.values())
    assert list(predictions) == ["row", "date", "y", "Ramp", "Largest", "Forfeiter", "ftl"]
    assert (predictions["row"][-1], predictions["date"]) == ("40", DATES)
    assert [cell and float(cell) for cell in predictions["y"]] == [*LABELS[:38], "", ""]
    assert np.array(predictions["Largest"], float) == pytest.approx(np.nanmax(forecasts, axis=1))
    assert set(predictions["Forfeiter"]) == {""}
    assert result.rows()[1]["unlabeled_predictions"] == pytest.approx(FORECASTS[38:].max(axis=1))
    assert list(weights) == ["learner", "row", "date", "y", "'=1+1", "row_", "c"]
    assert not {"Largest", "Forfeiter"} & {*weights["learner"]}
    expected = compute_ramp_weights(38)
    expected[4] = 1 / 6, 0, 5 / 6
    assert np.array(weights["c"][:38], float) == pytest.approx(expected[:, 2])


def test_a_sweep_is_selected_by_setting_and_repeats_no_pass(compare, tmp_path, monkeypatch):
    requests, run_pass = [], dataset_passes.PassRunner.run_pass
    monkeypatch.setattr(
        dataset_passes.PassRunner,
        "run_pass",
        lambda runner, request: requests.append(request) or run_pass(runner, request),
    )
    sweep = {"rounds": [10, 40], "slope": [1, 3]}
    result = compare(sweep=sweep)
    assert (len(result.rows()), len(requests)) == (8, 6)
    expected = compute_ramp_weights(10, slope=3)
    assert result.weights("Ramp", {"rounds": 10, "slope": 3}) == pytest.approx(expected)
    assert result.weights("Ramp:slope=3", {"rounds": 10}) == pytest.approx(expected)
    assert len(result.predictions("ftl", {"rounds": 40})) == 40
    for arguments, message in [
        (["Ramp", {"rounds": 10}], "Ramp was run in 2 settings"),
        (["Ramp", {"rounds": 11}], "the values are 10, 40"),
        (["Ramp", {"eta": 1}], "'eta' is not a swept key"),
        (["Rump"], "did you mean 'Ramp'"),
        ([], "name one of the learners: Ramp, ftl"),
    ]:
        with pytest.raises(api.BadInput, match=message):
            result.predictions(*arguments)
    compare(sweep=sweep, predictions_file=tmp_path / "p.csv")
    columns = read_columns(tmp_path / "p.csv")
    assert columns["slope"] == ["1"] * 10 + ["3"] * 10 + ["1"] * 40 + ["3"] * 40
    votes = (expected * FORECASTS[:10]).sum(axis=1)
    assert np.array(columns["Ramp"][10:20], float) == pytest.approx(votes)


def test_the_weights_of_a_randomised_bot_file_match_its_predictions(compare, write):
    bot = write("noisy_weights.py", """
        from mistakebound.bots import Aggregator
        class NoisyWeights(Aggregator):
            def weights(self): return [self.rng.random() for _ in range(3)]
        """)  # fmt: skip
    result = compare(bots=[bot, "ftl"], repetitions=2)
    assert result.rows()[0]["games"] == 2
    assert (result.weights(bot) * FORECASTS).sum(axis=1) == pytest.approx(result.predictions(bot))


def test_missing_weights_are_explained(compare, tmp_path):
    class Unrepeatable(Aggregator):
        def weights(self):
            return [1 + byte for byte in os.urandom(3)]

    result = compare(bots=[Largest, Forfeiter, Unrepeatable, "ftl"])
    for bot, message in [
        (Largest, "Largest has no weights"),
        (Forfeiter, "it forfeits in round 1"),
        (Unrepeatable, "made other predictions"),
    ]:
        with pytest.raises(api.BadInput, match=message):
            result.weights(bot)
    game = {"spec": "experts:2", "rounds": 2, "bots": ["ftl"], "adversaries": ["random"]}
    with pytest.raises(api.BadInput, match="only a comparison on data has weights"):
        api.compare(**game).weights()
    with pytest.raises(api.BadInput, match="weights_file applies only to a file of data"):
        api.compare(**game, weights_file=tmp_path / "w.csv")


def test_a_forfeit_on_unbounded_data_scores_the_worst_predictions_in_its_range(compare):
    values = np.append(FORECASTS, LABELS)
    expected = np.maximum(LABELS - values.min(), values.max() - LABELS) ** 2
    result = compare(bots=[Forfeiter, "ftl"])
    assert result.rows()[0]["regret"] == pytest.approx(expected.sum())
    assert result.tables().tables[0].learners[-1].name == "Forfeiter (forfeit)"


def test_nothing_is_computed_before_it_is_read(compare, monkeypatch):
    for name in ("compute_references", "compute_regret_metrics"):
        monkeypatch.setattr(dataset_results, name, None)
    monkeypatch.setattr(dataset_passes, "TemporaryDirectory", None)
    assert len(compare().predictions("ftl")) == 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweep": {"loss": ["square", "log"]}}, "line 2 .*probability"),
        ({"labels": "real"}, "labels=real needs values from 0 to 1"),
        ({"loss": "linear"}, "only for a loss matrix"),
        ({"rounds": 41}, "rows for 40 rounds"),
        ({"label": None}, "holds the labels"),
        ({"figure": {"size": "column"}}, "size applies only to plot"),
        ({"plot": "a.svg", "figure": {"sise": "page"}}, "did you mean 'size'"),
        ({"table": "t.txt"}, "must end in .md or .tex"),
        ({"spec": "stumps", "weights_file": "w.csv"}, "cannot be combined with stumps"),
        ({"curves": "a.csv", "weights_file": "./a.csv"}, "curves and weights_file both name"),
        ({"predictions_file": "load.csv"}, "is an input of this command"),
        ({"weights_file": "load.csv"}, "is an input of this command"),
    ],
)
def test_contradictory_arguments_are_rejected(compare, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(api.BadInput, match=message):
        compare(**options)


def test_the_command_prints_and_writes_everything(write_data, tmp_path):
    forecasts = FORECASTS.copy()
    forecasts[4:6, 0] = np.nan
    data = write_data(forecasts, LABELS[:39], names="a,[red]b\x1b[2J,c")
    arguments = "--label y --loss square --bot ftl --bot ml-poly --table t.md --weights-plot w.svg"
    text = run_cli("compare", data, *arguments.split(), "--title", "My load", cwd=tmp_path).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert "2 forecasts are missing: a (2)." in text
    assert "1 more row has no label. It is predicted, but not scored." in text
    assert re.search(r"learner +row 40\n\S+ +\d{5}\n", text)
    uniform = np.sqrt(np.mean((np.nanmean(forecasts, axis=1) - LABELS)[:39] ** 2))
    assert re.search(rf"\nuniform +{uniform:.2f} ", text)
    assert re.search(rf"\| \*uniform\* +\| +{uniform:.2f} \|", (tmp_path / "t.md").read_text())
    assert "My load" in (tmp_path / "w.svg").read_text()


def test_a_comparison_against_adversaries_has_tables_but_no_references(tmp_path):
    game = {"spec": "experts:2", "agnostic": True, "rounds": 8, "adversaries": ["anti-leader"]}
    result = api.compare(**game, bots=["ftl"], repetitions=1, table=tmp_path / "t.tex")
    (row,) = result.rows()
    assert (result.references(), row["mean_loss"], row["rmse"]) == ([], row["loss"] / 8, None)
    assert f"ftl & ${row['loss']:.2f}$ & ${row['regret']:.2f}$" in (tmp_path / "t.tex").read_text()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--holdout 1", "The last row is held out."),
        ("--holdout 5", "The last 5 rows are held out."),
        ("--holdout 5 --rounds 10", "The 5 rows after the last round are held out."),
    ],
)
def test_the_output_says_which_rows_are_held_out(write_data, options, expected):
    arguments = f"--label y --bot ftl {options}".split()
    assert expected in run_cli("compare", write_data(), *arguments).stdout
