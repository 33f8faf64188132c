"""`compare` checks the bounds that learners declare against their games."""

import pytest
from helpers.support import ROOT, run_cli

from mistakebound import api
from mistakebound.bots import Learner

DATA = ROOT / "tests" / "data" / "csv" / "newest-first.csv"
RULES = {"spec": "experts:3", "agnostic": True, "rounds": 12, "seed": 1}


@pytest.mark.parametrize("flags", [["--trust"], []])
def test_a_false_bound_is_reported(write, flags):
    bot = write("false_bound.py", """
        from mistakebound.bots.learners import hedge
        class FalseBound(hedge.Hedge):
            def regret_bound(self, rounds): return 0.4
        """)  # fmt: skip
    arguments = "--class experts:3 --agnostic --rounds 12 --adversary optimal --bot hedge --bot"
    text = run_cli("compare", *arguments.split(), bot, *flags).stdout
    (row,) = api.compare(**RULES, bots=["hedge"], adversaries=["optimal"]).rows()
    expected = f"its bound is false: after 12 rounds the regret is {row['regret']:.5g}, above 0.4."
    assert expected in " ".join(text.split())
    assert text.count("(bound exceeded)") == 1
    assert "proven" not in text


def test_a_bound_is_checked_in_every_round_and_on_data():
    class FalseEarly(Learner):
        def predict(self, x):
            return 0.5

        def regret_bound(self, rounds):
            return 0 if rounds == 2 else rounds

    result = api.compare(DATA, label="y", bots=[FalseEarly, "hedge"], keep_order=True)
    violation = {"round": 2, "score": pytest.approx(0.8), "bound": 0, "conclusive": True}
    assert [row["violation"] for row in result.rows()] == [violation, None]
    assert b"is exceeded by FalseEarly." in result.chart().render(".svg")


def test_one_random_game_does_not_refute_a_bound():
    class Guess(Learner):
        def predict(self, x):
            return self.rng.random()

        def guarantee(self):
            return 0

    for repetitions, is_conclusive in (1, False), (10, True):
        options = RULES | {"adversaries": ["optimal"], "repetitions": repetitions}
        row, _ = api.compare(**options, bots=[Guess, "hedge"]).rows()
        assert row["violation"]["conclusive"] is is_conclusive


def test_every_default_learner_but_the_baseline_has_a_bound():
    rows = api.compare(**RULES, adversaries=["optimal"], repetitions=1).rows()
    assert [row["name"] for row in rows if row["bound"] is None] == ["ftl"]
    assert not any(row["violation"] for row in rows)


@pytest.mark.parametrize("switches", [0, 20])
def test_fixed_share_is_tuned_to_the_switches_that_are_measured(switches):
    bots = ["fixed-share", f"fixed-share:switches={max(switches, 1)}", "fixed-share:switches=4"]
    options = RULES | {"rounds": 400, "repetitions": 1, "adversaries": ["shifting:switches=20"]}
    default, tuned, untuned = api.compare(**options, bots=bots, switches=switches).rows()
    assert default == tuned | {"name": "fixed-share"}
    assert default["switching_regret"] <= default["bound"] != untuned["bound"]


@pytest.mark.parametrize(("cell", "bound"), [(0.5, 7), (5, None), (None, None)])
def test_a_bound_on_data_needs_a_range_and_no_sleeping_expert(cell, bound):
    class Bounded(Learner):
        def predict(self, x):
            return x[0]

        def regret_bound(self, rounds):
            return 7

    result = api.compare([[0.1, 0.2], [0.3, cell]], label=[0.2, 0.4], bots=[Bounded, "hedge"])
    assert result.rows()[0]["bound"] == bound
