"""The search is legal under every rule set, and violates no proven guarantee."""

from itertools import cycle

import pytest
from helpers.support import find_worst_case, make_arena, make_factory

from mistakebound.bots import Game, Learner
from mistakebound.bots.learners.hedge import Hedge
from mistakebound.bots.loading.house import list_default_house_bots, load_house_bot
from mistakebound.bots.strategies.weights import compute_exponential_weights
from mistakebound.solver import compute_arena_value

RULES = [
    {},
    {"predictions": "probability"},
    {"predictions": "hidden", "announce": "set"},
    {"predictions": "proper"},
    {"lies": 1},
    {"lies": 1, "announce": "sequence", "predictions": "probability"},
    {"agnostic": True},
    {"agnostic": True, "predictions": "hidden", "announce": "sequence"},
    {"agnostic": True, "predictions": "proper", "announce": "set"},
    {"agnostic": True, "labels": "real", "loss": "square"},
    {"agnostic": True, "loss": "log", "announce": "set"},
    {"agnostic": True, "loss": "pinball:0.9", "predictions": "hidden"},
]
SPECS = [
    "thresholds:9", "experts:3", "disjunctions:5,2", "rectangles:3,2", "intervals:100000",
    "stumps:2", "h-prime:3", "h-halt:4,100", "h-halt-dr:4,100", "h-ext:4,100", "h-init:20,99",
]  # fmt: skip


def create_subclass(name):
    """A subclass counts as an entrant, so the search does not stop at its guarantee."""
    return type("Entrant", (load_house_bot(name),), {})


def list_arenas(name):
    """For each rule set, one class that the bot plays, if any. The classes rotate."""
    specs = cycle(SPECS[len(name) % len(SPECS) :] + SPECS[: len(name) % len(SPECS)])
    for rules in RULES:
        for _, spec in zip(SPECS, specs, strict=False):
            if load_house_bot(name).supports(Game(make_arena(spec, rounds=5, **rules))):
                yield spec, rules
                break


@pytest.mark.parametrize("name", list_default_house_bots())
def test_no_house_bot_violates_its_guarantee_under_search(name):
    sign = 1 if load_house_bot(name).role == "learner" else -1
    for spec, rules in list_arenas(name):
        game, bot = Game(make_arena(spec, rounds=5, **rules)), create_subclass(name)
        result = find_worst_case(bot, spec, steps=150, repetitions=6, rounds=5, **rules)
        assert result["forfeit"] is None
        if (guarantee := make_factory(name).create_bot(game, 0).guarantee()) is not None:
            assert sign * (result["score"] - guarantee) <= 1e-9 + 3 * result["margin"], (
                spec,
                rules,
            )
        if result["proved"]:  # No bot does better than perfect play against its worst case.
            assert sign * (result["score"] - result["lower" if sign > 0 else "upper"]) >= -1e-9


@pytest.mark.parametrize(
    ("name", "spec", "rules"),
    [
        ("soa", "thresholds:1023", {}),
        ("soa", "intervals:12", {}),
        ("minimax", "experts:4", {"lies": 2}),
        ("minimax", "thresholds:7", {"predictions": "probability"}),
        ("minimax", "experts:3", {"agnostic": True}),
        ("optimal", "intervals:12", {}),
        ("optimal", "experts:3", {"agnostic": True}),
    ],
)
def test_optimal_bots_score_the_value_of_the_game(name, spec, rules):
    value = compute_arena_value(make_arena(spec, rounds=16, **rules)).value
    entrant_result = find_worst_case(create_subclass(name), spec, steps=3000, rounds=16, **rules)
    house_result = find_worst_case(name, spec, rounds=16, **rules)
    assert entrant_result["score"] == house_result["score"] == pytest.approx(value)
    assert house_result["proved"]


def test_the_search_does_not_exploit_the_seed_of_a_sampling_hedge():
    """An opponent that knew its draws would make it err in every round."""
    rules = {"agnostic": True, "predictions": "hidden"}
    hedge = Hedge.create_for_game(Game(make_arena("experts:4", **rules)), 0, {})

    class SamplingHedge(Learner):
        def predict(self, x):
            return self.rng.choices(x, compute_exponential_weights(self.game.losses, hedge.eta))[0]

    result = find_worst_case(SamplingHedge, "experts:4", repetitions=200, **rules)
    assert result["search"] == "sampled"
    assert result["lower"] - 2 * result["margin"] < result["score"]
    assert result["score"] < hedge.guarantee() + result["margin"]


def test_a_draw_that_changes_no_move_still_rules_out_a_proof():
    class Randomised(Learner):
        def predict(self, x):
            zeros, ones = self.game.version_space.compute_split_weights(x)
            return (ones >= zeros) ^ (self.rng.random() < 1e-9)

    result = find_worst_case(Randomised, "thresholds:3", rounds=3)
    assert (result["score"], result["proved"]) == (2, False)
