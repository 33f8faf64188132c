"""Explicitly enumerated classes: tables, and most classes that users write."""

from abc import abstractmethod
from collections.abc import Iterable
from itertools import islice
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.coercion import coerce_number, coerce_numbers, coerce_sequence
from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import format_value

from .base import MAX_CELLS, MAX_LISTED, HypothesisClass, IntegerHypotheses, IntegerPoints
from .points import Hypothesis, Point
from .version_spaces import BitsetVersionSpace, VersionSpace

MAX_ROWS = 2**20


def check_table_size(hypothesis_count: int, point_count: int) -> None:
    """Raises BadInput unless a table of `hypothesis_count` by `point_count` is allowed."""
    if not (hypothesis_count and point_count):
        raise BadInput("a class needs at least one hypothesis and one point")
    cell_count = hypothesis_count * point_count
    if hypothesis_count > MAX_ROWS or point_count > MAX_LISTED or cell_count > MAX_CELLS:
        raise BadInput(
            f"a table holds at most {MAX_ROWS} hypotheses, {MAX_LISTED} points and "
            f"{MAX_CELLS} cells; this one has at least {hypothesis_count} by {point_count}"
        )


def _find_distinct_rows(rows: NDArray[np.uint8]) -> list[int]:
    """Returns the index of the first occurrence of each distinct one of `rows`, in order."""
    indices: dict[bytes, int] = {}
    for index, row in enumerate(np.packbits(rows, axis=1)):
        indices.setdefault(row.tobytes(), index)
    return list(indices.values())


class Table(IntegerPoints, IntegerHypotheses):
    """The class of the distinct `rows` of a 0/1 matrix. A hypothesis is a row index."""

    quick = accepts_weights = is_listed = True

    def __init__(self, rows: Any) -> None:
        matrix = np.asarray(rows, dtype=np.uint8)
        check_table_size(*matrix.shape)
        self._columns = np.ascontiguousarray(matrix[_find_distinct_rows(matrix)].T)
        self._columns.flags.writeable = False
        self.domain, self.size = self._columns.shape
        self.spec = "the table"

    def evaluate(self, h: int, x: int) -> int:
        return int(self._columns[x, h])

    def column(self, x: int) -> NDArray[Any]:
        column: NDArray[Any] = self._columns[x]
        return column

    def table(self) -> NDArray[np.uint8]:
        return self._columns.T

    def version_space(self) -> VersionSpace:
        return BitsetVersionSpace.create_full(self)


def _normalize(value: Any) -> Any:
    """Returns `value` as a number, a tuple of numbers or a string; None if it is none of these."""
    if isinstance(value, str):
        return value
    if isinstance(value, set | frozenset):
        value = sorted(value, key=lambda item: coerce_number(item) or 0)
    return coerce_number(value) if coerce_sequence(value) is None else coerce_numbers(value)


class ListedClass(HypothesisClass):
    """A class defined by `points`, `hypotheses` and `evaluate`, from which it builds a table.

    A hypothesis is a number, a list of numbers or a name.
    """

    quick = is_listed = True

    @abstractmethod
    def points(self) -> Iterable[Point]:
        """Returns every point: integers, or sequences of numbers."""

    @abstractmethod
    def hypotheses(self) -> Iterable[Hypothesis]:
        """Returns every hypothesis. Those with identical labels are merged."""

    def initialize_label_table(self) -> None:
        """Evaluates the whole class, so that an error in it is raised before any game."""
        points = list(islice(self.points(), MAX_LISTED + 1))
        hypotheses = list(islice(self.hypotheses(), MAX_ROWS + 1))
        check_table_size(len(hypotheses), len(points))
        points = [_validate_item("point", x) for x in points]
        hypotheses = [_validate_item("hypothesis", h) for h in hypotheses]
        self._point_indices = {x: index for index, x in enumerate(dict.fromkeys(points))}
        self.point_listing = list(self._point_indices)
        self._hypothesis_set = set(hypotheses)
        rows = np.array([self.compute_label_row(h) for h in hypotheses], dtype=np.uint8)
        self.listing = [hypotheses[index] for index in _find_distinct_rows(rows)]
        self._table = Table(rows)
        self.size, self.domain = self._table.size, self._table.domain
        lengths = {len(x) if isinstance(x, tuple) else None for x in points}
        self.width = lengths.pop() if len(lengths) == 1 else None

    def compute_label_row(self, h: Hypothesis) -> Any:
        """Returns the labels that `h` gives to the points. Override it to load a class faster."""
        row = [self.evaluate(h, x) for x in self.point_listing]
        for x, y in zip(self.point_listing, row, strict=True):
            if y not in (0, 1) and coerce_number(y) not in (0, 1):
                call = f"evaluate({format_value(h)}, {format_value(x)})"
                raise BadInput(f"{call} is {format_value(y)}; it must be 0 or 1")
        return row

    def read_point(self, x: Any) -> Point:
        if (index := self._point_indices.get(_normalize(x))) is None:
            form = f"one that the class lists, like {format_value(self.point_listing[0])}"
            raise self.create_form_error("point", x, form)
        return self.point_listing[index]

    def read_hypothesis(self, h: Any) -> Hypothesis:
        if (normalized := _normalize(h)) not in self._hypothesis_set:
            form = f"one that the class lists, like {format_value(self.listing[0])}"
            raise self.create_form_error("hypothesis", h, form)
        return normalized

    def random_point(self, rng: Random) -> Point:
        return rng.choice(self.point_listing)

    def random_hypothesis(self, rng: Random) -> Hypothesis:
        return rng.choice(self.listing)

    def column(self, x: Point) -> NDArray[Any]:
        return self._table.column(self._point_indices[x])

    def version_space(self) -> VersionSpace:
        return BitsetVersionSpace.create_full(self)


def _validate_item(noun: str, value: Any) -> Any:
    normalized = _normalize(value)
    is_integer = isinstance(normalized, int) and abs(normalized) < 2**53
    if noun == "point" and not (is_integer or isinstance(normalized, tuple)):
        raise BadInput(f"a point is an integer or a list of numbers, not {format_value(value)}")
    if normalized is None:
        form = "a number, a list of numbers or a name"
        raise BadInput(f"a hypothesis is {form}, not {format_value(value)}")
    return normalized
