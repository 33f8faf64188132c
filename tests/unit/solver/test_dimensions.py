from random import Random

import pytest
from helpers import brute
from helpers.support import TEST_VECTORS, parse_hypotheses

from mistakebound.classes import Table, load_class
from mistakebound.solver import Budget, compute_class_ldim, compute_vc_dimension

# The fewest points, plus one, on which intervals reach each dimension.
INTERVAL_SIZES = [1, 2, 3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160]


@pytest.mark.parametrize("vector", TEST_VECTORS, ids=lambda vector: vector["name"])
def test_the_published_dimensions(vector):
    table = Table(parse_hypotheses(vector))
    assert (compute_class_ldim(table).value, compute_vc_dimension(table, Budget()).value) == (
        vector["ldim"],
        vector["vc"],
    )


def test_the_interval_formula_holds_at_every_size():
    sizes = list(INTERVAL_SIZES)
    while sizes[-1] < 2**51:
        sizes.append(2 * sizes[-2])
    for depth, p in list(enumerate(sizes))[2:]:
        assert compute_class_ldim(load_class(f"intervals:{p - 1}")).value == depth
        assert compute_class_ldim(load_class(f"intervals:{p - 2}")).value == depth - 1


def test_the_nine_hypotheses_have_dimension_two():
    assert compute_class_ldim(Table(brute.NINE_ROWS)).value == 2


def test_the_search_agrees_with_brute_force_and_its_bounds_enclose_it():
    rng = Random(0)
    for _ in range(200):
        rows = brute.make_random_rows(rng, 24, 8)
        for solve, expected in (
            (compute_class_ldim, brute.compute_ldim(rows)),
            (compute_vc_dimension, brute.compute_vc_dimension(rows)),
        ):
            assert solve(Table(rows), Budget()).value == expected
            bounds = solve(Table(rows), Budget(rng.uniform(0, 4)))
            assert bounds.lower <= expected <= bounds.upper
