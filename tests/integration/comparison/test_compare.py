import csv
from statistics import fmean, stdev

import numpy as np
import pytest
from helpers.support import EXAMPLES, ROOT, run_cli, run_cli_json

from mistakebound import api
from mistakebound.bots import Learner
from mistakebound.bots.learners.hedge import Hedge

POLLS_CSV = ROOT / "docs" / "data" / "approval.csv"
SMALL_GAME = {"spec": "experts:3", "agnostic": True, "rounds": 20, "seed": 1}


def test_confidence_interval_is_the_t_interval_over_games():
    result = api.compare(**SMALL_GAME, bots=["hedge"], adversaries=["coin"], repetitions=5)
    (row,), final_regrets = (
        result.rows(),
        [game.regret[-1] for game in result.panels[0].series[0].games],
    )
    assert row["regret"] == pytest.approx(fmean(final_regrets))
    assert row["high"] - row["regret"] == pytest.approx(2.7764 * stdev(final_regrets) / 5**0.5)
    assert row["minimax"] == api.solve("experts:3", agnostic=True, rounds=20).value
    assert row["bound"] == pytest.approx((20 * np.log(3) / 2) ** 0.5)


def test_results_do_not_depend_on_workers_or_child_processes():
    options = SMALL_GAME | {"rounds": 3000, "adversaries": ["shifting"], "repetitions": 9}
    bots = [EXAMPLES / "copycat.py", "ftl"]
    inline = api.compare(**options, bots=bots, workers=1, trust=True)
    assert inline.as_json() == api.compare(**options, bots=bots, workers=2).as_json()


def test_sweeps_run_over_rules_sizes_and_parameters():
    arguments = (
        "compare --class experts:2 --agnostic --bot hedge --bot ftl --adversary iid --repetitions 2"
    )
    sweeps = "--sweep rounds=4,8 --sweep N=2,5 --sweep hedge.eta=0.5,1 --sweep gap=0.3"
    rows = run_cli_json(*arguments.split(), *sweeps.split())["learners"]
    assert len(rows) == 16
    assert {row["adversary"] for row in rows} == {"iid:gap=0.3"}
    for row in rows[::2]:
        rounds, size, eta, _ = row["setting"].values()
        assert row["name"] == f"hedge:eta={eta}"
        assert row["bound"] == pytest.approx(np.log(size) / eta + eta * rounds / 8)


def test_default_learners_join_a_user_bot_whose_forfeits_are_scored():
    class Forfeiter(Learner):
        def predict(self, x):
            return 0.5 if self.game.round < 5 else 2

    rows = api.compare(**SMALL_GAME, bots=[Forfeiter], adversaries=["coin"]).rows()
    assert {"Forfeiter", "hedge", "squint", "minimax"} < {row["name"] for row in rows}
    assert (rows[0]["regret"], rows[0]["forfeits"]) == (20, 10)
    assert "round 5" in rows[0]["forfeit"]


def test_curves_match_rows(tmp_path):
    malicious = type("=</svg><script>alert(1)</script>", (Hedge,), {})
    result = api.compare(
        **SMALL_GAME, bots=[malicious], adversaries=["optimal"], curves=tmp_path / "c.csv"
    )
    rows = list(csv.DictReader((tmp_path / "c.csv").open()))
    assert len(rows) == 20 * len(result.rows())
    assert rows[19]["learner"].startswith("'=")
    assert float(rows[19]["regret"]) == result.rows()[0]["regret"]


def test_dataset_results_match_a_reference_implementation():
    options = (
        "--label five_thirty_eight --range 30,60 --loss square --bot hedge:eta=20 --holdout 0.2"
    )
    arguments = {"label": "five_thirty_eight", "range": (30, 60), "loss": "square"}
    arguments |= {"bots": ["hedge:eta=20"], "holdout": 0.2}
    output = api.compare(POLLS_CSV, **arguments).as_json()
    table = np.loadtxt(POLLS_CSV, delimiter=",", skiprows=1, usecols=range(1, 7))
    labels, advice = table[:, 0], table[:, 1:]
    totals, loss, mean = np.zeros(5), 0, 0
    for x, y in zip(advice[:800], labels, strict=False):
        weights = np.exp(-20 * totals / 900)
        weights /= weights.sum()
        loss, totals, mean = (
            loss + (weights @ x - y) ** 2,
            totals + (x - y) ** 2,
            mean + weights / 800,
        )
    (row,) = output["learners"]
    test_loss = np.mean((advice[800:] @ mean - labels[800:]) ** 2)
    assert [output["best_loss"], row["loss"], row["test_loss"]] == pytest.approx(
        [totals.min(), loss, test_loss]
    )
    text = run_cli("compare", POLLS_CSV, *options.split()).stdout
    assert "Left out: date (a date)." in text
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("anytime", [False, True])
def test_blocks_rounds_and_a_child_process_give_the_same_curve(anytime, write, monkeypatch):
    monkeypatch.setattr("mistakebound.bots.data.blocks._CELLS_PER_BLOCK", 333)
    bot = write("stepwise.py", """
        from mistakebound.bots.learners import hedge
        class Stepwise(hedge.Hedge):
            def predict(self, x): return super().predict(x)
        """)  # fmt: skip
    bots = [f"{name}:anytime={anytime}" for name in ("hedge", bot)]
    for trust in (True, False):
        result = api.compare(
            POLLS_CSV, label="five_thirty_eight", range=(0, 100), bots=bots, trust=trust
        )
        blocks, rounds = (line.games[0].regret for line in result.panels[0].series)
        assert blocks == pytest.approx(rounds, abs=1e-12)


def test_features_are_played_with_stumps(write):
    rows = "".join(
        f"{n},{n * 37 % 50 - 20},{n * n % 7},{'ham' if n * 37 % 50 > 9 else 'spam'}\n"
        for n in range(50)
    )
    options = {"label": "kind", "spec": "stumps", "announce": "sequence", "seed": 1}
    result = api.compare(write("mail.csv", "id,a,b,kind\n" + rows), **options)
    assert (result.best_loss, result.data["left_out"]) == (0, {"id": "an id"})
    assert {"ftl", "herm", "playout", "sauer"} < {row["name"] for row in result.rows()}
    assert not any(row["forfeits"] for row in result.rows())


def test_heuristic_play_is_marked():
    command = (
        "compare --class stumps:2 --agnostic --adversary optimal --bot minimax --repetitions 1"
    )
    output = run_cli(*command.split()).stdout
    assert "optimal (heuristic)" in output
    assert "minimax (heuristic)" in output


def test_rounding_error_above_one_is_not_a_forfeit():
    class Rounded(Learner):
        def predict(self, x):
            return np.float64(1 + 2**-52)

    assert {row["p"] for row in api.play(Rounded, "coin", "experts:2", agnostic=True).rows()} == {1}


def test_api_accepts_numpy_integers_and_rejects_invalid_arguments():
    assert api.solve("experts:2", rounds=np.int64(1), agnostic=True).value == 0.5
    assert api.batch_predictor("soa", "thresholds:9", [(7, 0), (1, 1)])([8]) == [0]
    for call, message in [
        (lambda: api.solve(np.eye(3)), "a spec"),
        (lambda: api.play("soa", "optimal", Hedge), "a spec"),
        (lambda: api.solve("thresholds:7", round=3), "did you mean 'rounds'"),
        (lambda: api.compare(Hedge, label="y"), "give a path, a two-dimensional array"),
        (lambda: api.compare(**SMALL_GAME, sweep=["rounds=5,10"]), "maps names"),
    ]:
        with pytest.raises(api.BadInput, match=message):
            call()


def test_output_reports_sorting_unless_the_order_is_kept():
    path = ROOT / "tests" / "data" / "csv" / "newest-first.csv"
    arguments = "compare", path, "--label", "y", "--bot", "hedge"
    assert "played oldest first, by date" in run_cli(*arguments).stdout
    assert "oldest first" not in run_cli(*arguments, "--keep-order", "--decimal", ".").stdout
