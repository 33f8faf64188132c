from fractions import Fraction
from math import comb

import pytest
from helpers.support import TEST_VECTORS, make_arena, parse_hypotheses

from mistakebound.solver import Budget, compute_arena_value
from mistakebound.solver.analytic_bounds import compute_two_expert_regret

LONG_GAME = {"rounds": 10**6}
PROBABILITY = {"predictions": "probability"}
PUBLISHED = [
    *(("experts:2", LONG_GAME | {"lies": k}, 2 * k + 1) for k in range(7)),
    *(
        ("experts:2", LONG_GAME | PROBABILITY | {"lies": k}, k + (k + 0.5) * comb(2 * k, k) / 4**k)
        for k in range(7)
    ),
    *(
        (f"experts:{n}", LONG_GAME | variant | {"lies": k}, value)
        for n, k, *values in [
            (4, 1, 4, 19 / 8),
            (4, 2, 6, 235 / 64),
            (4, 3, 8, 2519 / 512),
            (8, 1, 5, 3),
            (16, 1, 7, 29 / 8),
        ]
        for variant, value in zip([{}, PROBABILITY], values, strict=True)
    ),
    *((f"singletons:{n}", LONG_GAME | PROBABILITY, 1 - 2.0 ** (1 - n)) for n in (1, 2, 5, 40)),
    *(
        (f"experts:{n}", {"agnostic": True, "rounds": rounds}, value)
        for n, rounds, value in [
            (2, 1000, 12.612509),
            (3, 10, 1713 / 1024),
            (3, 100, 5.314913),
            (4, 10, 499 / 256),
            (4, 40, 3.955215),
            (5, 20, 3.076219),
        ]
    ),
]


@pytest.mark.parametrize("vector", TEST_VECTORS, ids=lambda vector: vector["name"])
def test_the_published_values(vector):
    for game in vector["games"]:
        rules = {key: game[key] for key in game.keys() - {"value", "sequence"}}
        rules["announce"] = "sequence" if "sequence" in game else "none"
        arena = make_arena(parse_hypotheses(vector), **rules)
        for budget in (None, Budget(seconds=60)):
            assert compute_arena_value(arena, game.get("sequence"), budget).value == Fraction(
                game["value"]
            )


@pytest.mark.parametrize(("spec", "rules", "value"), PUBLISHED, ids=str)
def test_the_known_values_of_structured_classes(spec, rules, value):
    assert compute_arena_value(make_arena(spec, **rules)).value == pytest.approx(value, abs=1e-6)


def test_the_formula_for_two_experts_holds_on_both_sides_of_its_switch():
    for rounds in (1, 2, 3, 10, 1999, 2000, 2001, 2002, 5001):
        exact = Fraction(rounds * comb(rounds - 1, (rounds - 1) // 2), 2**rounds)
        assert compute_two_expert_regret(rounds) == pytest.approx(exact, rel=1e-14)


def test_announcing_shrinks_a_huge_class_to_its_labelings():
    arena = make_arena(f"thresholds:{2**52}", rounds=32, announce="sequence")
    assert compute_arena_value(arena).value == 5
    assert compute_arena_value(arena, range(32)).value == 1  # Only the first 0 is a mistake.


def test_the_probability_value_is_exact_for_hidden_and_a_lower_bound_for_proper():
    open_game, hidden, proper, square = (
        compute_arena_value(make_arena("experts:3", agnostic=True, rounds=10, **rules))
        for rules in ({}, {"predictions": "hidden"}, {"predictions": "proper"}, {"loss": "square"})
    )
    assert open_game == hidden
    assert proper.lower == hidden.value < proper.upper
    assert square.value is None


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        ("experts:65536", {"agnostic": True}),
        ("stumps:3", {"lies": 5, "rounds": 10**6}),
        ("thresholds:3", {"lies": 400_000, "rounds": 10**6}),
        ("rectangles:30,30", {"agnostic": True, "rounds": 10**6}),
        ("intervals:1000000", {"agnostic": True, "rounds": 10**4, "announce": "sequence"}),
    ],
    ids=str,
)
def test_a_game_past_all_limits_gets_bounds(spec, rules):
    bounds = compute_arena_value(make_arena(spec, **rules), None, Budget(seconds=0.3))
    assert 0 < bounds.lower < bounds.upper <= rules.get("rounds", 32)
