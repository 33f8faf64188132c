"""A loss function and a house bot can each be added as one file."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers.support import ROOT

LOSS_SOURCE = '''
from .base import Loss


class CubicLoss(Loss):
    """|p - y|³."""

    degree = lipschitz = 3

    def evaluate(self, p, y):
        return abs(p - y) ** 3

    def differentiate(self, p, y):
        return 3 * abs(p - y) * (p - y)
'''
BOT_SOURCE = '''
from ..base import Learner


class Quarter(Learner):
    """Always predicts a quarter.

    Plays: games of probabilities.
    Guarantee: none.
    """

    @classmethod
    def supports(cls, game):
        return game.rules.predictions == "probability"

    def predict(self, x):
        return 0.25
'''
TOURNAMENT_TOML = """
house = ["one-quarter", "hedge", "coin"]
repetitions = 2
max_batches = 1

[[arenas]]
name = "cubic"
class = "experts:2"
rounds = 3
agnostic = true
loss = "cubic"
"""


@pytest.fixture(scope="module")
def run_command(tmp_path_factory):
    """Runs a command of a copy of the package that has the two new files."""
    directory = tmp_path_factory.mktemp("extended")
    package = directory / "source" / "mistakebound"
    for root in ("protocol", "bots", "leaderboard", "server"):
        shutil.copytree(ROOT / root / "mistakebound", package, dirs_exist_ok=True)
    (package / "losses" / "cubic.py").write_text(LOSS_SOURCE, encoding="utf-8")
    (package / "bots" / "learners" / "one_quarter.py").write_text(BOT_SOURCE)
    (directory / "cubic.toml").write_text(TOURNAMENT_TOML)
    (directory / "data.csv").write_text("a,b,y\n0,8,4\n8,2,8\n")

    def run_command(arguments):
        command = [sys.executable, "-m", "mistakebound.cli", *arguments.split(), "--json"]
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        return json.loads(subprocess.check_output(command, cwd=directory, env=environment))

    return run_command


def test_the_new_bot_plays_a_game_under_the_new_loss(run_command):
    rules = "--class thresholds:3 --agnostic --labels real --loss cubic --rounds 12"
    game = run_command(f"play one-quarter iid {rules} --seed 1")
    sample = [(row["x"], row["y"]) for row in game["rounds"]]
    loss = sum(abs(0.25 - y) ** 3 for _, y in sample)
    best_loss = min(sum(abs((x < h) - y) ** 3 for x, y in sample) for h in range(4))
    assert (len(sample), game["forfeit"]) == (12, None)
    assert (game["loss"], game["regret"]) == pytest.approx((loss, loss - best_loss))


def test_the_new_bot_is_ranked_by_its_worst_case_under_the_new_loss(run_command):
    (arena,) = run_command("tournament cubic.toml --seed 1")["arenas"]
    worst_scores = {row["name"]: row["worst"] for row in arena["learners"]}
    assert worst_scores["one-quarter"] == pytest.approx(3 * 0.75**3)


def test_a_comparison_reports_the_new_loss_in_the_units_of_the_data(run_command):
    result = run_command("compare data.csv --label y --range 0,8 --loss cubic --bot one-quarter")
    (row,) = result["learners"]
    assert row["loss"] == pytest.approx((4 - 2) ** 3 + (8 - 2) ** 3)
