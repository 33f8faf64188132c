"""Every house learner that enters a dataset's arena survives it, and keeps its guarantee."""

from random import Random

import pytest
from helpers.support import make_arena, make_factory, play_game

from mistakebound.bots import Adversary, Game
from mistakebound.bots.loading.house import list_default_house_bots, load_house_bot

LEARNERS = [name for name in list_default_house_bots() if load_house_bot(name).role == "learner"]
RULES = [
    {},
    {"announce": "sequence", "predictions": "hidden"},
    {"announce": "sequence", "predictions": "hidden", "loss": "log"},
    {"labels": "unbounded", "loss": "square"},
    {"labels": "unbounded", "loss": "percentage", "announce": "sequence"},
]


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_house_learners_handle_sleeping_experts_and_any_scale(rules):
    arena, rng = make_arena("experts:3", agnostic=True, dataset=True, rounds=12, **rules), Random(0)

    def draw_value():
        return rng.uniform(-100, 900) if "labels" in rules else rng.getrandbits(1)

    points = [[None if i == t % 5 else draw_value() for i in range(3)] for t in range(12)]
    labels = [draw_value() for _ in points]

    class Rows(Adversary):
        def announce(self):
            return points

        def pick(self):
            return points[self.game.round - 1]

        def label(self, x, p):
            return labels[self.game.round - 1]

    names = [name for name in LEARNERS if load_house_bot(name).supports(Game(arena))]
    assert "ftl" in names
    for name in names:
        outcome = play_game(name, Rows, arena).outcome
        guarantee = make_factory(name).create_bot(Game(arena), 0).guarantee()
        assert outcome.forfeit is None, name
        assert guarantee is None or outcome.regret <= guarantee, name
