"""The base class of the families whose points are the cells [i, j] of a grid."""

from collections.abc import Iterable
from itertools import product
from random import Random
from typing import Any

from mistakebound.common.coercion import coerce_indices
from mistakebound.common.errors import require_int_in_range

from ..base import HypothesisClass

Cell = tuple[int, ...]


class GridPoints(HypothesisClass):
    """A class on a grid of `columns` by `rows` points."""

    width = 2
    domain: int

    def __init__(self, columns: int, rows: int) -> None:
        columns = require_int_in_range("W", columns, 1, 256)
        rows = require_int_in_range("H", rows, 1, 256)
        self.shape, self.domain = (columns, rows), columns * rows

    def read_point(self, x: Any) -> Cell:
        columns, rows = self.shape
        if type(x) in (tuple, list) and len(x) == 2:
            i, j = x
            if type(i) is type(j) is int and 0 <= i < columns and 0 <= j < rows:
                return i, j
        cell = coerce_indices(x, 256)
        if cell is None or len(cell) != 2 or cell[0] >= columns or cell[1] >= rows:
            form = f"[i, j] with 0 <= i < {columns} and 0 <= j < {rows}"
            raise self.create_form_error("point", x, form)
        return cell

    def random_point(self, rng: Random) -> Cell:
        return rng.randrange(self.shape[0]), rng.randrange(self.shape[1])

    def points(self) -> Iterable[Cell]:
        return product(*map(range, self.shape))
