"""Compares the built-in classes with brute-force implementations of their definitions."""

import math
import sys
from itertools import product
from random import Random

import pytest
from helpers import brute
from helpers.class_specs import SMALL_SPECS, TABLE_SPECS

from mistakebound.classes import EMPTY, load_class
from mistakebound.classes.closed_forms import find_best_splitter


@pytest.mark.parametrize("spec", SMALL_SPECS)
def test_the_table_matches_the_definition(spec):
    hypothesis_class = load_class(spec)
    rows = list(map(tuple, hypothesis_class.table().tolist()))
    assert set(rows) == brute.enumerate_labelings(spec, hypothesis_class.point_listing)
    assert len(rows) == len(set(rows)) == hypothesis_class.size
    assert rows == [
        tuple(hypothesis_class.evaluate(h, x) for x in hypothesis_class.points())
        for h in hypothesis_class.listing
    ]
    assert hypothesis_class.vc is None or hypothesis_class.vc == brute.compute_vc_dimension(rows)
    if len(rows) < 40:
        assert hypothesis_class.ldim_floor <= brute.compute_ldim(rows)


@pytest.mark.parametrize("spec", [*SMALL_SPECS, "intervals:20"])
def test_closed_form_dimensions_and_their_roots_are_exact(spec):
    hypothesis_class, rng = load_class(spec), Random(spec)
    points = hypothesis_class.point_listing
    for _ in range(25 if hypothesis_class.version_space().ldim() is not None else 0):
        space, rows = hypothesis_class.version_space(), hypothesis_class.table().tolist()
        for _ in range(6):
            if (depth := space.ldim()) is not None:
                assert depth == brute.compute_ldim(rows)
                if depth:
                    index = points.index(find_best_splitter(space))
                    for y in (0, 1):
                        assert (
                            brute.compute_ldim(row for row in rows if row[index] == y) >= depth - 1
                        )
            index = rng.randrange(len(points))
            y = min(space.labels(points[index])) if rng.random() < 0.8 else rng.choice(rows)[index]
            space, rows = space.restrict(points[index], y), [row for row in rows if row[index] == y]


@pytest.mark.parametrize("loss", ["absolute", "square", "log", "pinball:0.8"])
@pytest.mark.parametrize("spec", SMALL_SPECS + TABLE_SPECS)
def test_weighted_erm_agrees_with_the_table(spec, loss):
    hypothesis_class, rng = load_class(spec), Random(spec)
    points, rows = hypothesis_class.point_listing, hypothesis_class.table().tolist()
    for _ in range(6):
        tally, examples = hypothesis_class.tally(loss), []
        for _ in range(14):
            h, min_loss = tally.erm()
            row = [
                hypothesis_class.evaluate(hypothesis_class.read_hypothesis(h), x) for x in points
            ]
            assert min_loss == pytest.approx(brute.compute_min_loss(rows, examples, loss))
            assert min_loss == pytest.approx(brute.compute_min_loss([row], examples, loss))
            assert row in rows
            index, y = rng.randrange(len(points)), rng.choice([0, 1, 1, rng.random()])
            expected = brute.compute_min_loss(rows, [*examples, (index, y, 1)], loss)
            assert tally.compute_min_loss_after(points[index], y) == pytest.approx(expected)
            examples.append((index, y, rng.choice([1, 3, 0.25])))
            tally.add(points[index], y, examples[-1][2])


@pytest.mark.parametrize("loss", ["log", "pinball:0.8"])
@pytest.mark.parametrize("spec", ["stumps:3", "rectangles:3,3"])
def test_pruned_erm_stays_exact_when_examples_are_removed(spec, loss):
    hypothesis_class, rng = load_class(spec), Random(0)
    points = list(product(range(3), repeat=hypothesis_class.width))
    if hypothesis_class.has_table:
        rows = hypothesis_class.table().tolist()
    else:
        cuts = product(range(3), range(4), (0, 1))
        rows = [[int(x[i] < t) ^ flip for x in points] for i, t, flip in cuts]
    tally, examples = hypothesis_class.tally(loss), []
    for _ in range(200):
        if len(examples) > 6:
            index, y, weight = examples.pop(rng.randrange(len(examples)))
            tally.add(points[index], y, -weight)
        else:
            examples.append((index := rng.randrange(len(points)), y := rng.getrandbits(1), 1))
            tally.add(points[index], y)
        expected = brute.compute_min_loss(rows, examples, loss)
        assert tally.erm()[1] == pytest.approx(expected, abs=1e-9)


def test_stumps_agree_with_trying_every_threshold():
    stumps, rng = load_class("stumps:2"), Random(1)
    values = [-sys.float_info.max, -1.5, -5e-324, -0.0, 0.0, 5e-324, 2.0, sys.float_info.max]
    points = list(product(values, repeat=2))
    rows = [
        [int(x[i] < t) ^ flip for x in points]
        for i, t, flip in product(range(2), [*values, math.inf], (0, 1))
    ]
    for _ in range(60):
        examples, space = [], stumps.version_space()
        for _ in range(6):
            index, y = rng.randrange(len(points)), rng.getrandbits(1)
            examples.append((index, y, 1))
            space = space.restrict(points[index], y)
            h, min_loss = stumps.erm((points[index], y, w) for index, y, w in examples)
            assert min_loss == brute.compute_min_loss(rows, examples)
            assert (space is EMPTY) == (min_loss > 0)
            for candidate in [h] if min_loss else [h, space.hypothesis()]:
                row = [stumps.evaluate(stumps.read_hypothesis(candidate), x) for x in points]
                assert brute.compute_min_loss([row], examples) == min_loss
