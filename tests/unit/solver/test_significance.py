"""Compares Lemmas 21, 22 and 24 with a search over strategies that uses no dimension."""

import math
from functools import cache
from itertools import count, product
from random import Random

import pytest
from helpers import brute

from mistakebound import api
from mistakebound.classes import Table
from mistakebound.solver.significance import compute_significance


def restrict_rows(rows, x, y):
    return tuple(row for row in rows if row[x] == y)


@cache
def has_strategy(rows, max_mistakes):
    """Returns whether some strategy makes at most `max_mistakes` on the class `rows`."""
    points = [
        x for x in range(len(rows[0])) if restrict_rows(rows, x, 0) and restrict_rows(rows, x, 1)
    ]
    return max_mistakes >= 0 and all(list_safe_predictions(rows, x, max_mistakes) for x in points)


def list_safe_predictions(rows, x, max_mistakes):
    sides = [(y, side) for y in (0, 1) if (side := restrict_rows(rows, x, y))]
    return {
        p for p in (0, 1) if all(has_strategy(side, max_mistakes - (p != y)) for y, side in sides)
    }


def compute_mistake_bound(rows):
    return next(max_mistakes for max_mistakes in count() if has_strategy(rows, max_mistakes))


def list_optimal_predictions(rows, sample, x):
    """Returns what optimal and anytime optimal strategies predict at `x` after `sample`."""
    budgets = {compute_mistake_bound(rows)}
    for point, y in sample:
        budgets = {n - (p != y) for n in budgets for p in list_safe_predictions(rows, point, n)}
        rows = restrict_rows(rows, point, y)
    optimal = set().union(*(list_safe_predictions(rows, x, n) for n in budgets))
    return optimal, list_safe_predictions(rows, x, compute_mistake_bound(rows))


def test_significant_inputs_are_those_on_which_all_optimal_strategies_agree():
    rng, outcomes = Random(0), set()
    for _ in range(60):
        rows = tuple(brute.make_random_rows(rng, 10, 4))
        space = Table(rows).create_search_space()
        for *sample, (x, y) in (s for n in (1, 2, 3) for s in brute.enumerate_samples(rows, n)):
            optimal, anytime = list_optimal_predictions(rows, sample, x)
            *_, result = compute_significance(space, [*sample, (x, y)])
            assert (result.optimal, result.anytime) == (len(optimal) == 1, len(anytime) == 1)
            assert result.forced == (min(anytime) if result.anytime else None)
            assert not result.optimal or optimal == {result.forced}
            outcomes.add(result)
    assert len(outcomes) == 5


@pytest.mark.parametrize(
    "rows", [[(0, 0), (0, 1), (1, 1)], [(0, 1), (1, 0)], [*product((0, 1), repeat=2)]]
)
def test_the_search_agrees_with_a_list_of_every_strategy(rows):
    samples, rows = brute.enumerate_samples(rows, 2), tuple(rows)
    inputs = sorted({(sample[:index], sample[index][0]) for sample in samples for index in (0, 1)})
    by_worst = {}
    for choices in product((0, 1), repeat=len(inputs)):
        strategy = dict(zip(inputs, choices, strict=True))
        worst = -math.inf
        for sample in samples:  # After two rounds, the strategy plays optimally.
            mistakes = sum(strategy[sample[:index], x] != y for index, (x, y) in enumerate(sample))
            worst = max(
                worst,
                mistakes
                + compute_mistake_bound(restrict_rows(restrict_rows(rows, *sample[0]), *sample[1])),
            )
        by_worst.setdefault(worst, []).append(strategy)
    for sample, x in inputs:
        predictions = {strategy[sample, x] for strategy in by_worst[min(by_worst)]}
        assert predictions == list_optimal_predictions(rows, sample, x)[0]


def test_solve_after_a_sample_gives_the_best_bound_from_there(tmp_path):
    rng, file = Random(1), tmp_path / "table.csv"
    for _ in range(40):
        rows = remaining = tuple(brute.make_random_rows(rng, 20, 6))
        file.write_text("\n".join(",".join(map(str, row)) for row in rows))
        target, x = rng.choice(rows), rng.randrange(len(rows[0]))
        sample = [
            (index, target[index]) for index in rng.choices(range(len(target)), k=rng.randint(0, 3))
        ]
        for example in sample:
            remaining = restrict_rows(remaining, *example)
        result = api.solve(file, after=sample, point=x, rounds=2)
        assert (result.ldim, result.hypotheses) == (
            compute_mistake_bound(remaining),
            len(remaining),
        )
        assert result.value == min(2, result.ldim)
        optimal, anytime = list_optimal_predictions(rows, sample, x)
        assert result.significance[:2] == (len(optimal) == 1, len(anytime) == 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"after": [(3, 0), (5, 1)]}, "example 2: no hypothesis of thresholds:7 labels 5 with 1"),
        ({"after": [(3, 2)]}, "a point, and 0 or 1"),
        ({"point": 7}, "7 is not a point"),
        ({"point": 1, "rounds": 3, "lies": 1}, "cannot be combined with --lies"),
    ],
)
def test_an_invalid_sample_is_reported(options, message):
    with pytest.raises(api.BadInput, match=message):
        api.solve("thresholds:7", **options)


def test_unequal_sides_are_not_enough_for_lemma_22():
    rows = ((0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1))
    assert [brute.compute_ldim(restrict_rows(rows, 0, y)) for y in (0, 1)] == [0, 1]
    assert list_safe_predictions(rows, 0, brute.compute_ldim(rows)) == {0, 1}
    assert api.solve("thresholds:3", point=0).significance == (False, False, None)


def test_undetermined_significance_is_null():
    result = api.solve("stumps:2", point=(0.5, 0.5)).as_json()
    assert result["significant"] is result["anytime_significant"] is result["forced"] is None


def test_play_marks_the_rounds_and_audit_names_the_input(tmp_path):
    file, rows = tmp_path / "nine.csv", tuple(brute.NINE_ROWS)
    file.write_text("\n".join(",".join(map(str, row)) for row in rows))
    rounds = api.play("halving", "lure", file, rounds=5, seed=1).rows()
    for index, row in enumerate(rounds):
        sample = [(earlier["x"], earlier["y"]) for earlier in rounds[:index]]
        optimal, anytime = list_optimal_predictions(rows, sample, row["x"])
        assert row["significant"] == (len(optimal) == 1)
        assert row["anytime_significant"] == (len(anytime) == 1)
    missed = api.audit("halving", file).missed
    assert missed["significant"]
    assert list_optimal_predictions(rows, missed["after"], missed["point"])[0] == {missed["forced"]}
    assert api.audit("soa", file).missed is None
