"""The table search: interpreted, compiled and in threads."""

from random import Random

import numpy as np
import pytest
from helpers import brute

from mistakebound.classes import Table, load_class
from mistakebound.solver import (
    Budget,
    compute_class_ldim,
    compute_vc_dimension,
    search_ldim,
    table_search,
)


@pytest.mark.parametrize("mode", ["python", "compiled", "threads"])
def test_every_search_mode_agrees_with_brute_force(mode, monkeypatch):
    monkeypatch.setattr(table_search, "_python_cell_budget", 2**60 if mode == "python" else 0)
    if mode == "threads":
        monkeypatch.setattr(table_search, "_SHORT_RUN_CELLS", 0)
    rng = Random(0)
    for _ in range(150):
        rows = brute.make_random_rows(rng, 70, 10)
        budget = Budget(seconds=600) if mode == "threads" else Budget()
        assert search_ldim(Table(rows).version_space(), budget).value == brute.compute_ldim(rows)


def test_python_and_numba_spend_the_same_steps_and_find_the_same_root(monkeypatch):
    space, results = load_class("random:700,70,0.2,1").version_space(), []
    for cell_budget in (2**60, 0):
        monkeypatch.setattr(table_search, "_python_cell_budget", cell_budget)
        results.append((search_ldim(space, budget := Budget(10**6)), budget.steps))
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("spec", "depth"),
    [("6000,300,0.1,6", 7), ("32768,64,0.5,8", 14), ("8192,200,0.2,5", 9), ("10000,500,0.05,9", 6)],
)
def test_hard_tables_have_their_published_dimensions(spec, depth):
    space = load_class(f"random:{spec}").version_space()
    assert search_ldim(space, Budget(seconds=600)).value == depth
    for steps in (10, 1000, 30_000):
        bounds = search_ldim(space, Budget(steps))
        assert bounds.lower <= depth <= bounds.upper


def test_counts_do_not_overflow_where_every_row_has_a_one():
    rows = np.hstack([np.ones((2048, 3), int), np.arange(2048)[:, None] >> np.arange(11) & 1])
    assert search_ldim(Table(rows).version_space(), Budget(seconds=600)).value == 11


# The fewest points, plus one, on which intervals reach each dimension.
INTERVAL_SIZES = [1, 2, 3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160]


KNOWN_DIMENSIONS = [
    *((f"thresholds:{n}", (n + 1).bit_length() - 1, 1) for n in (1, 2, 3, 6, 7, 100)),
    *((f"singletons:{n}", 1, 1) for n in (2, 9)),
    *((f"sparse:9,{k}", k, k) for k in (1, 2, 3)),
    *(
        (f"{family}:{d}", d, d)
        for family in ("parities", "conjunctions", "disjunctions")
        for d in (1, 4, 7)
    ),
    *((f"projective:{q}", 2, 2) for q in (2, 3, 5)),
    *(
        (f"intervals:{n}", sum(p <= n + 1 for p in INTERVAL_SIZES) - 1, 2)
        for n in (*range(2, 30), 38, 39, 54, 55)
    ),
    *(
        (f"rectangles:{n},{n}", d, 4 if n > 2 else 2)
        for n, d in enumerate([3, 4, 6, 7, 7, 8, 9], 2)
    ),
]


@pytest.mark.parametrize(("spec", "depth", "vc"), KNOWN_DIMENSIONS)
def test_known_dimensions_by_closed_form_and_by_search(spec, depth, vc):
    for hypothesis_class in (load_class(spec), Table(load_class(spec).table())):
        assert (
            compute_class_ldim(hypothesis_class).value,
            compute_vc_dimension(hypothesis_class, Budget()).value,
        ) == (depth, vc)


def test_the_intervals_between_negative_points_agree_with_the_search():
    hypothesis_class, rng = load_class("intervals:62"), Random(0)
    table = Table(hypothesis_class.table())
    for _ in range(120):
        closed, searched = hypothesis_class.version_space(), table.version_space()
        for x in rng.sample(range(62), rng.randint(1, 6)):
            closed, searched = closed.restrict(x, 0), searched.restrict(x, 0)
        assert closed.ldim() == search_ldim(searched, Budget()).value
