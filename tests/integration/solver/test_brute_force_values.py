"""Compares the values of random games with a brute-force search."""

from itertools import combinations, product
from random import Random

import pytest
from helpers import brute
from helpers.support import make_arena, make_random_rules

from mistakebound.classes import load_class
from mistakebound.solver import Budget, compute_arena_value

STRUCTURED = [
    "thresholds:1", "thresholds:4", "singletons:4", "sparse:4,2", "parities:2", "experts:1",
    "experts:3", "intervals:3", "conjunctions:2",
]  # fmt: skip


def is_within_bounds(bounds, expected):
    return bounds.lower - 1e-12 <= expected <= bounds.upper + 1e-12


@pytest.mark.parametrize("seed", range(4))
def test_values_agree_with_brute_force_and_small_budgets_enclose_them(seed):
    rng = Random(seed)
    for _ in range(60):
        rows, rules = brute.make_random_rows(rng, 7, 4), make_random_rules(rng, 5)
        points = range(len(rows[0]))
        sequence = rng.choices(points, k=rules["rounds"])
        distinct = list(dict.fromkeys(sequence))
        for announce, announced, expected in [
            ("none", None, brute.compute_game_value(rows, **rules)),
            ("sequence", sequence, brute.compute_game_value(rows, **rules, sequence=sequence)),
            ("set", distinct, brute.compute_game_value(rows, **rules, points=distinct)),
        ]:
            arena = make_arena(rows, announce=announce, **rules)
            assert compute_arena_value(arena, announced).value == expected
            for budget in (Budget(seconds=0), Budget(0), Budget(3 ** rng.uniform(1, 7))):
                assert is_within_bounds(compute_arena_value(arena, announced, budget), expected)


@pytest.mark.parametrize("spec", STRUCTURED)
def test_symmetry_changes_no_value(spec):
    rows, rng = load_class(spec).table().tolist(), Random(spec)
    for _ in range(25):
        rules = make_random_rules(rng, 5)
        expected = brute.compute_game_value(rows, **rules)
        assert compute_arena_value(make_arena(spec, **rules)).value == expected
        assert is_within_bounds(
            compute_arena_value(make_arena(spec, **rules), None, Budget(rng.randint(0, 300))),
            expected,
        )


@pytest.mark.parametrize(
    ("spec", "lies"),
    [*product(["thresholds:13", "thresholds:40"], [1, 2]), ("experts:6", 2), ("singletons:7", 2)],
)
def test_long_games_with_lies_agree_with_their_tables(spec, lies):
    table = load_class(spec).table()
    for rounds in (7, 40):
        by_table = compute_arena_value(make_arena(table, lies=lies, rounds=rounds), None, Budget())
        assert (
            compute_arena_value(make_arena(spec, lies=lies, rounds=rounds)).value == by_table.lower
        )


def test_the_formulas_enclose_the_values_of_longer_games():
    for spec, rounds, variant, rule in product(
        ["experts:2", "experts:3", "experts:5", "thresholds:3", "singletons:5"],
        [9, 16],
        ["label", "probability"],
        [{}, {"lies": 1}, {"lies": 3}, {"agnostic": True}],
    ):
        arena = make_arena(spec, rounds=rounds, predictions=variant, **rule)
        assert is_within_bounds(
            compute_arena_value(arena, None, Budget(0)), compute_arena_value(arena).value
        )


def test_an_announced_arena_has_the_value_of_its_best_announcement():
    rng = Random(0)
    for _ in range(40):
        rows, rules = brute.make_random_rows(rng, 8, 4), make_random_rules(rng, 3)
        points, rounds = range(len(rows[0])), rules["rounds"]
        sets = combinations(points, min(rounds, len(points)))
        sequences = product(points, repeat=rounds)
        for announce, expected in [
            ("set", max(brute.compute_game_value(rows, **rules, points=chosen) for chosen in sets)),
            (
                "sequence",
                max(brute.compute_game_value(rows, **rules, sequence=xs) for xs in sequences),
            ),
        ]:
            arena = make_arena(rows, announce=announce, **rules)
            assert compute_arena_value(arena).value == expected
            assert is_within_bounds(
                compute_arena_value(arena, None, Budget(rng.randint(0, 3000))), expected
            )
