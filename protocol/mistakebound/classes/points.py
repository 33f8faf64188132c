"""The types of points and hypotheses."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

Point: TypeAlias = Any  # An int or a tuple of numbers, depending on the class.
Hypothesis: TypeAlias = Any  # The class's JSON form, with tuples for lists.
MAX_DOMAIN = 2**52
MAX_MAGNITUDE = 1e50
"""The limit on unbounded forecasts and labels. Sums of their fourth powers do not overflow."""


class ArrayPoints(Sequence[Point]):
    """A lazy view of the rows of `array` as tuples, with None for NaN. It caches one row."""

    def __init__(self, array: Any) -> None:
        self.array = array
        self._last: tuple[int | None, Point] = None, ()

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        if index != self._last[0]:
            row = self.array[index].tolist()
            if math.isnan(sum(row)):
                row = [None if math.isnan(value) else value for value in row]
            self._last = index, tuple(row)
        return self._last[1]
