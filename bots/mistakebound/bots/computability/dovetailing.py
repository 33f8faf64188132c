"""Theorem 26: the forced prediction on a significant input, from an enumeration of the class."""

from collections.abc import Sequence
from itertools import islice

from mistakebound.classes import Point, Table
from mistakebound.classes.base import MAX_LISTED
from mistakebound.classes.computability.enumerated import Enumeration, Function
from mistakebound.common.errors import BadInput
from mistakebound.solver import Budget, search_ldim

MAX_STEPS = 10**7

Sample = Sequence[tuple[Point, float]]


def find_deeper_label(
    enumeration: Enumeration,
    sample: Sample,
    x: Point,
    depth: int,
    budget: Budget,
    refuted: set[int],
) -> int:
    """Returns the label of `x` whose hypotheses are first found to shatter a tree of `depth`.

    Only the hypotheses of `enumeration` that fit `sample` count. Each stage doubles the hypotheses
    and points. An enumeration has no end marker, so if neither label has such a tree, the search
    runs until `budget` raises OutOfReach. The indices of hypotheses that do not fit are added to
    `refuted`, and later calls skip them.
    """
    functions = enumerate(enumeration.iterate_functions())
    sides: tuple[list[Function], list[Function]] = [], []
    limit = 1
    while True:
        budget.spend(limit := 2 * limit)
        for index, h in islice(functions, limit // 2):
            if h is None or index in refuted:
                continue
            budget.spend(len(sample))
            if any(bool(h(point)) != y for point, y in reversed(sample)):
                refuted.add(index)
            elif depth:
                sides[bool(h(x))].append(h)
            else:
                return int(bool(h(x)))
        for y, side in enumerate(sides):
            if len(side) >> depth:
                points = list(islice(enumeration.points(), min(limit, MAX_LISTED)))
                budget.spend(len(side) * len(points))
                table = Table([[bool(h(point)) for point in points] for h in side])
                if search_ldim(table.create_search_space(), budget, depth).lower == depth:
                    return y


def find_forced_prediction(
    enumeration: Enumeration, sample: Sample, x: Point, dimension: int, budget: Budget
) -> int:
    """Returns the forced prediction at `x` after `sample`, within `budget`.

    `enumeration` has Ldim `dimension`. Each mistake of a forced prediction lowers it by 1
    (Corollary 25).
    """
    refuted: set[int] = set()
    for index, (point, y) in enumerate(sample):
        if find_deeper_label(enumeration, sample[:index], point, dimension, budget, refuted) != y:
            if not dimension:
                raise BadInput("no hypothesis fits the sample, or the class's ldim is too low")
            dimension -= 1
    return find_deeper_label(enumeration, sample, x, dimension, budget, refuted)
