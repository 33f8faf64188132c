"""Under log and pinball loss, searches and the solver's bounds agree with brute force."""

import math
from functools import cache
from itertools import product
from random import Random

import pytest
from helpers import brute
from helpers.support import find_worst_case, make_arena, make_factory, play_game

from mistakebound import api
from mistakebound.bots import Adversary, Game, Learner
from mistakebound.solver import compute_arena_value

LOSSES = ["log", "pinball:0.9", "pinball:0.3"]
ROWS = [(0, 0), (1, 0), (1, 1)]
"""The table of thresholds:2."""


def compute_regret(loss, predictions, sample):
    total = sum(
        brute.compute_loss(loss, p, y) for p, (_, y) in zip(predictions, sample, strict=True)
    )
    return total - brute.compute_min_loss(ROWS, [(x, y, 1) for x, y in sample], loss)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("seed", range(3))
def test_the_worst_case_of_a_learner_equals_brute_force(loss, seed):
    def predict(sample, x):
        """Is sure only late, so that a search must not prune the paths that start badly."""
        rng = Random(f"{seed}{sample}{x}")
        return rng.choice([0.3, 0.5, 0.8] + [0, 1] * (len(sample) > 1 and rng.random() < 0.1))

    class Arbitrary(Learner):
        def predict(self, x):
            return predict(list(self.game.sample), x)

    expected = max(
        compute_regret(loss, [predict(list(sample[:n]), sample[n][0]) for n in range(4)], sample)
        for sample in product(product((0, 1), repeat=2), repeat=4)
    )
    result = find_worst_case(Arbitrary, "thresholds:2", rounds=4, agnostic=True, loss=loss)
    assert (result["score"], result["proved"]) == (pytest.approx(expected), True)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("seed", range(3))
def test_the_score_that_an_adversary_forces_equals_brute_force(loss, seed):
    def choose_example(predictions):
        return divmod(Random(f"{seed}{predictions}").randrange(4), 2)

    class Arbitrary(Adversary):
        predictions = ()

        def pick(self):
            return choose_example(self.predictions)[0]

        def label(self, x, p):
            return choose_example(self.predictions)[1]

        def update(self, x, p, y):
            self.predictions += (int(p),)

    expected = min(
        compute_regret(loss, predictions, [choose_example(predictions[:n]) for n in range(5)])
        for predictions in product((0, 1), repeat=5)
    )
    rules = {"agnostic": True, "predictions": "proper", "loss": loss}
    result = find_worst_case(Arbitrary, "thresholds:2", rounds=5, **rules)
    assert (result["score"], result["proved"]) == (pytest.approx(expected, abs=1e-9), True)


@pytest.mark.parametrize("predictions", ["probability", "hidden"])
def test_the_best_response_to_real_labels_predicts_them(predictions):
    class Constant(Adversary):
        def pick(self):
            return 0

        def label(self, x, p):
            return 0.3

    rules = {"agnostic": True, "labels": "real", "loss": "log", "predictions": predictions}
    result = find_worst_case(Constant, "thresholds:2", rounds=3, **rules)
    assert result["score"] == pytest.approx(compute_regret("log", [0.3] * 3, [(0, 0.3)] * 3))


@pytest.mark.parametrize("loss", [*LOSSES, "square"])
@pytest.mark.parametrize("rounds", [1, 2, 4])
def test_the_bounds_on_the_value_contain_that_of_backward_induction(loss, rounds):
    @cache
    def compute_value(sample):
        if len(sample) == rounds:
            return -brute.compute_min_loss(ROWS, [(x, y, 1) for x, y in sample], loss)
        return max(compute_point_value(sample, x) for x in (0, 1))

    def compute_point_value(sample, x):
        def compute_outcome(p, y):
            return brute.compute_loss(loss, p, y) + compute_value(tuple(sorted((*sample, (x, y)))))

        low, high = 0, 1
        for _ in range(60):
            p = (low + high) / 2
            low, high = (p, high) if compute_outcome(p, 0) < compute_outcome(p, 1) else (low, p)
        return min(max(compute_outcome(p, 0), compute_outcome(p, 1)) for p in (low, high))

    bounds = compute_arena_value(
        make_arena("thresholds:2", agnostic=True, rounds=rounds, loss=loss)
    )
    assert 0 < bounds.lower <= compute_value(()) + 1e-9
    assert compute_value(()) - 1e-9 <= bounds.upper


def test_the_value_of_eight_experts_under_log_loss_is_exact_and_minimax_keeps_to_it():
    rules = {"agnostic": True, "loss": "log", "rounds": 8}
    value = compute_arena_value(make_arena("experts:8", **rules)).value
    assert value == pytest.approx(math.log(8))
    result = find_worst_case("minimax", "experts:8", steps=1000, **rules)
    assert result["score"] == pytest.approx(value)


@pytest.mark.parametrize("name", ["sauer", "agnostic-soa"])
@pytest.mark.parametrize("x", range(6))
def test_rounding_errors_near_certainty_do_not_break_a_bound_under_log_loss(name, x):
    class Alternating(Adversary):
        """Alternates labels, so that every second prediction is within 1e-14 of 1."""

        def announce(self):
            return list(range(6))

        def pick(self):
            return x

        def label(self, x, p):
            return self.game.round % 2

    arena = make_arena("thresholds:6", agnostic=True, loss="log", announce="set", rounds=201)
    guarantee = make_factory(name).create_bot(Game(arena), 0).guarantee()
    assert play_game(name, Alternating, arena).outcome.regret <= guarantee + 1e-9 < 11


@pytest.mark.parametrize("spec", ["stumps:2", "intervals:100000"])
def test_a_search_of_an_unlisted_class_uses_the_scale_of_log_loss(spec):
    """Following the leader is wrong with certainty in some round, which costs the maximum."""
    result = find_worst_case("ftl", spec, steps=300, rounds=4, agnostic=True, loss="log")
    assert result["score"] >= 2 * 15 * math.log(10) - 1e-9


def test_games_against_an_adversary_refuse_the_rules_of_a_dataset():
    rules = {"agnostic": True, "rounds": 3, "labels": "unbounded", "dataset": True}
    for call, bots in [(api.play, ["ftl", "coin"]), (api.audit, ["ftl"]), (api.solve, [])]:
        with pytest.raises(api.BadInput, match="use compare"):
            call(*bots, "experts:2", **rules)
