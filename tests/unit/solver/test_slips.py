from math import fsum
from random import Random

import pytest
from helpers import brute
from helpers.support import make_arena, make_random_rules, play_game

from mistakebound.bots import Adversary, Learner
from mistakebound.solver import review_game

SPECS = [
    "thresholds:9", "intervals:5", "singletons:5", "sparse:5,2", "parities:3", "conjunctions:3",
    "rectangles:2,2", "experts:4", "projective:2",
]  # fmt: skip


class RandomLearner(Learner):
    def predict(self, x):
        p = self.rng.choice([0, 1, self.rng.random()])
        return round(p) if self.game.rules.predictions == "label" else p


class RandomAdversary(Adversary):
    def announce(self):
        return self.game.random_announcement(self.rng)

    def pick(self):
        return self.game.random_point(self.rng)

    def label(self, x, p):
        return self.rng.choice(self.game.legal_labels(x))


class FractionalAdversary(RandomAdversary):
    def pick(self):
        return [self.rng.random() for _ in range(self.game.hypothesis_class.width)]


def sum_slips(learner, adversary, arena, seed=0):
    """Checks that score = value + slips, and returns each role's total slip."""
    record = play_game(learner, adversary, arena, seed)
    bounds, slips = review_game(arena, record)
    assert record.outcome.forfeit is None
    totals = fsum(slip.learner for slip in slips), fsum(slip.adversary for slip in slips)
    assert record.outcome.score == pytest.approx(bounds.value + totals[0] - totals[1], abs=1e-9)
    return totals


def check_slips(arena, seed):
    sum_slips(RandomLearner, RandomAdversary, arena, seed)
    assert sum_slips("minimax", RandomAdversary, arena, seed)[0] == 0
    assert sum_slips(RandomLearner, "optimal", arena, seed)[1] == 0
    assert sum_slips("minimax", "optimal", arena, seed) == (0, 0)


@pytest.mark.parametrize("announce", ["none", "set", "sequence"])
@pytest.mark.parametrize("spec", [*SPECS, "table"])
def test_score_is_value_plus_slips_and_the_perfect_bots_never_slip(spec, announce):
    rng = Random(spec)
    for seed in range(40 if spec == "table" and announce == "none" else 5):
        hypothesis_class = brute.make_random_rows(rng, 8, 5) if spec == "table" else spec
        check_slips(
            make_arena(
                hypothesis_class,
                announce=announce,
                **make_random_rules(rng, 7 if announce == "none" else 4),
            ),
            seed,
        )


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        (f"thresholds:{10**15}", {"predictions": "probability", "rounds": 60}),
        (f"sparse:{2**52},3", {"predictions": "probability"}),
        ("thresholds:255", {"lies": 1}),
        ("experts:40", {"lies": 2}),
        ("experts:4", {"lies": 3, "predictions": "probability", "rounds": 300}),
        ("experts:3", {"agnostic": True, "rounds": 100}),
        ("rectangles:8,8", {}),
        ("conjunctions:8", {}),
        ("intervals:1000000", {"rounds": 50}),
        ("stumps:2", {"announce": "sequence", "rounds": 7}),
    ],
    ids=str,
)
def test_score_is_value_plus_slips_in_larger_games(spec, rules):
    check_slips(make_arena(spec, **rules), 1)


def test_advice_between_zero_and_one_has_slips_too():
    arena = make_arena("experts:3", agnostic=True, rounds=8)
    assert sum_slips(RandomLearner, FractionalAdversary, arena)[1] > 0
    assert sum_slips("minimax", FractionalAdversary, arena)[0] < 1e-9


def test_each_slip_agrees_with_brute_force():
    rng = Random(0)
    for seed in range(60):
        rows = brute.make_random_rows(rng, 12, 6)
        arena = make_arena(rows, rounds=4)
        record = play_game(RandomLearner, RandomAdversary, arena, seed)
        moves = zip(record.moves.points, record.moves.predictions, record.moves.labels, strict=True)
        for rounds_left, (x, p, y), slip in zip(
            (3, 2, 1, 0), moves, review_game(arena, record).slips, strict=True
        ):
            sides = [[row for row in rows if row[x] == label] for label in (0, 1)]
            values = {
                y: min(brute.compute_ldim(side), rounds_left)
                for y, side in enumerate(sides)
                if side
            }
            risks = [max(abs(prediction - y) + values[y] for y in values) for prediction in (0, 1)]
            assert slip.learner == risks[p] - min(risks)
            assert slip.by_point == min(brute.compute_ldim(rows), rounds_left + 1) - min(risks)
            rows = sides[y]


@pytest.mark.parametrize("rules", [{"predictions": "hidden"}, {"agnostic": True, "loss": "square"}])
def test_other_games_have_no_slips(rules):
    arena = make_arena("experts:3", rounds=5, **rules)
    assert review_game(arena, play_game(RandomLearner, RandomAdversary, arena)).slips is None


def test_a_forfeited_game_has_a_value_and_no_slips():
    class InvalidLearner(Learner):
        def predict(self, x):
            return None

    arena = make_arena("thresholds:7")
    bounds, slips = review_game(arena, play_game(InvalidLearner, RandomAdversary, arena))
    assert (bounds.value, slips) == (3, None)
