"""Compares every built-in class with its definition and with its own table."""

import json
import math
from itertools import combinations
from random import Random

import numpy as np
import pytest
from helpers.class_specs import HUGE_SPECS, SMALL_SPECS, TABLE_SPECS

from mistakebound.classes import families, load_class
from mistakebound.common.errors import IllegalMove


def test_every_family_is_covered_here():
    built_in = {name for name, family in families().items() if ".builtin." in family.__module__}
    assert {spec.partition(":")[0] for spec in SMALL_SPECS + TABLE_SPECS + HUGE_SPECS} == built_in


@pytest.mark.parametrize("lies", [None, 0, 1, 2])
@pytest.mark.parametrize("spec", SMALL_SPECS + TABLE_SPECS)
def test_version_spaces_agree_with_the_table(spec, lies):
    hypothesis_class, rng = load_class(spec), Random(spec)
    points, table = hypothesis_class.point_listing, hypothesis_class.table()
    for _ in range(12):
        space = (
            hypothesis_class.version_space()
            if lies is None
            else hypothesis_class.create_search_space(lies)
        )
        errors = np.zeros(len(table), dtype=int)
        for _ in range(10):
            remaining = table[errors <= (lies or 0)]
            assert space.count() == len(remaining)
            assert [
                hypothesis_class.evaluate(space.hypothesis(), x) for x in points
            ] in remaining.tolist()
            legal = [
                tuple(y for y in (0, 1) if (errors + (column != y)).min() <= (lies or 0))
                for column in table.T
            ]
            assert [space.labels(x) for x in points] == legal
            if (x := space.splitter()) is None:
                assert (0, 1) not in legal
            else:
                assert legal[points.index(hypothesis_class.read_point(x))] == (0, 1)
            index = rng.randrange(len(points))
            y = rng.choice(legal[index] + legal[index][:1])
            space, errors = space.restrict(points[index], y), errors + (table[:, index] != y)


@pytest.mark.parametrize("spec", SMALL_SPECS + TABLE_SPECS + HUGE_SPECS)
def test_a_random_target_stays_in_the_version_space_and_survives_json(spec):
    hypothesis_class, rng = load_class(spec), Random(spec)
    target, space, sample = (
        hypothesis_class.random_hypothesis(rng),
        hypothesis_class.version_space(),
        [],
    )
    assert hypothesis_class.read_hypothesis(json.loads(json.dumps(target))) == target
    for step in range(40):
        x = space.splitter() if step % 2 else None
        x = hypothesis_class.random_point(rng) if x is None else x
        assert hypothesis_class.read_point(json.loads(json.dumps(x))) == x
        sample.append((x, hypothesis_class.evaluate(target, x)))
        space = space.restrict(*sample[-1])
    assert all(hypothesis_class.evaluate(space.hypothesis(), x) == y for x, y in sample)


@pytest.mark.parametrize("spec", ["intervals:1000000", "sparse:1000000,2", "singletons:1000000"])
def test_a_version_space_stores_thousands_of_negative_points(spec):
    points = Random(0).sample(range(1_000_000), 5000)
    space = load_class(spec).version_space()
    for x in points[:4000]:
        space = space.restrict(x, 0)
    assert [space.labels(x) for x in points] == [(0,)] * 4000 + [(0, 1)] * 1000


@pytest.mark.parametrize("spec", SMALL_SPECS + TABLE_SPECS + HUGE_SPECS)
@pytest.mark.parametrize(
    "value", [None, "1", -1, 0.5, math.nan, 2**53, [[0, 0]], {}, [-1, "a"], 10**400]
)
def test_an_invalid_value_is_neither_a_point_nor_a_hypothesis(spec, value):
    hypothesis_class = load_class(spec)
    assert not hypothesis_class.is_point(value)
    with pytest.raises(IllegalMove, match="is not a hypothesis of"):
        hypothesis_class.read_hypothesis(value)


@pytest.mark.parametrize("order", [2, 3, 4, 5, 8, 9])
def test_two_lines_of_a_projective_plane_meet_in_one_point(order):
    table = load_class(f"projective:{order}").table().astype(int)
    assert table.shape == (order**2 + order + 1,) * 2
    assert set(table.sum(axis=1)) == {order + 1}
    assert all(a @ b == 1 for a, b in combinations(table, 2))


@pytest.mark.parametrize("shape", [(200, 30, 0.2, 5), (16, 4, 0.5, 0), (3000, 67, 0.1, 2**40)])
def test_a_random_table_matches_its_documented_construction(shape):
    hypotheses, points, density, seed = shape
    rng, rows = Random(seed), set()
    while len(rows) < hypotheses:
        rows.add(sum(1 << x for x in range(points) if rng.random() < density))
    table = load_class("random:" + ",".join(map(str, shape))).table()
    assert table.tolist() == [[row >> x & 1 for x in range(points)] for row in sorted(rows)]
