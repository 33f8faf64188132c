"""The restriction of a class to the announced points, which is a table for any class."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes import EMPTY, HypothesisClass, Point, Table
from mistakebound.classes.base import MAX_CELLS, MAX_LISTED

from .budget import Budget, OutOfReach


class Restriction(Table):
    """The distinct labelings of `points` by `hypothesis_class`, computed within `budget`."""

    def __init__(
        self, hypothesis_class: HypothesisClass, points: Iterable[Point], budget: Budget
    ) -> None:
        self._indices = {x: index for index, x in enumerate(dict.fromkeys(points))}
        if len(self._indices) > MAX_LISTED:
            raise OutOfReach
        self.probe_points = list(self._indices)
        super().__init__(_list_labelings(hypothesis_class, list(self._indices), budget))

    def points(self) -> Iterable[Point]:
        return self._indices

    def column(self, x: Point) -> NDArray[Any]:
        return super().column(self._indices[x])


def _list_labelings(hypothesis_class: HypothesisClass, points: list[Point], budget: Budget) -> Any:
    if hypothesis_class.is_listed:
        if (cells := len(hypothesis_class.listing) * len(points)) > MAX_CELLS:
            raise OutOfReach
        budget.spend(100 + 10 * len(points) + cells / 200 + len(hypothesis_class.listing) / 2)
        table = np.array([hypothesis_class.column(x) for x in points]).T
        if (table % 1).any():  # Fractional advice has no 0/1 table.
            raise OutOfReach
        return table
    prefixes = [(b"", hypothesis_class.version_space())]
    for x in points:
        budget.spend(len(prefixes) * (10 if hypothesis_class.quick else 200))
        prefixes = [
            (labels + bytes([y]), side)
            for labels, space in prefixes
            for y, side in enumerate(space.split(x))
            if side is not EMPTY
        ]
        if len(prefixes) * len(points) > MAX_CELLS:
            raise OutOfReach
    return [np.frombuffer(labels, np.uint8) for labels, _ in prefixes]
