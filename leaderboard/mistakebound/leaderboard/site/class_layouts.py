"""How a replay draws a class: as a line, a grid, a matrix or bars."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, product
from typing import Any, Literal

import numpy as np

from mistakebound.classes import HypothesisClass, ListedClass, Point, Table
from mistakebound.classes.base import IntegerPoints
from mistakebound.classes.builtin.bits import BitPoints
from mistakebound.classes.builtin.experts import Experts
from mistakebound.classes.builtin.grid import GridPoints

from ..formatting import format_point

_MAX_LINE_POINTS, _MAX_GRID_SIDE, _MAX_ROWS, _MAX_COLUMNS = 1024, 40, 40, 48


@dataclass
class ClassLayout:
    """The part of a class that a replay draws. The field names are the served JSON keys."""

    kind: Literal["line", "grid", "matrix", "bars", "numbers"]
    domain: list[int]
    """The number of points along each axis; empty if points are not coordinates."""
    width: int | None
    bits: bool
    points: Sequence[Point] = ()
    """The points that are drawn: a subset, for a large class."""
    hypotheses: list[int] = field(default_factory=list)
    """The indices in the class's listing of the hypotheses that are drawn."""
    names: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    whole: bool = True
    """Whether every point and hypothesis is drawn."""


def create_layout(
    hypothesis_class: HypothesisClass, points: Sequence[Point], losses: Any
) -> ClassLayout:
    """Returns the layout of `hypothesis_class` for a game on `points`.

    If the class `has_rows`, `losses` is the final loss of each hypothesis, and the best are drawn.
    """
    domain = hypothesis_class.domain
    has_bit_points = isinstance(hypothesis_class, BitPoints) and domain is not None
    layout = ClassLayout("numbers", [], hypothesis_class.width, has_bit_points)
    if isinstance(hypothesis_class, GridPoints):
        layout.kind, layout.domain = "grid", list(hypothesis_class.shape)
        layout.points = list(product(*(_space_evenly(n, _MAX_GRID_SIDE) for n in layout.domain)))
    elif has_rows(hypothesis_class):
        best = np.sort(np.argsort(losses, kind="stable")[:_MAX_ROWS])
        layout.kind, layout.hypotheses = "bars", best.tolist()
        layout.names = [format_point(hypothesis_class.listing[index], 16) for index in best]
        layout.whole = len(best) == hypothesis_class.size
        if not isinstance(hypothesis_class, Experts):
            columns = dict.fromkeys(chain(points, hypothesis_class.point_listing[:_MAX_COLUMNS]))
            layout.kind, layout.points = "matrix", sorted(islice(columns, _MAX_COLUMNS))
            cells = np.array([hypothesis_class.column(x)[best] for x in layout.points]).T
            layout.rows = ["".join(map(str, row)) for row in cells]
            layout.domain = [domain or 0] if isinstance(hypothesis_class, Table) else []
    elif isinstance(hypothesis_class, IntegerPoints):
        size = hypothesis_class.domain
        layout.kind, layout.domain = "line", [size]
        # The boundaries of a version space lie at or next to the points of the game.
        neighbours = {x + step for x in islice(dict.fromkeys(points), 256) for step in (-1, 0, 1)}
        spaced = _space_evenly(size, size if size <= _MAX_LINE_POINTS else 128)
        layout.points = sorted({*spaced, *(x for x in neighbours if 0 <= x < size)})
    if layout.kind in ("grid", "matrix"):
        layout.whole &= len(layout.points) == domain
    return layout


def has_rows(hypothesis_class: HypothesisClass) -> bool:
    """Returns whether the hypotheses of `hypothesis_class` are drawn individually."""
    if isinstance(hypothesis_class, Experts | Table):
        return hypothesis_class.is_listed
    return hypothesis_class.has_table and isinstance(hypothesis_class, ListedClass | BitPoints)


def _space_evenly(size: int, max_count: int) -> list[int]:
    count = min(size, max_count)
    return [index * (size - 1) // max(count - 1, 1) for index in range(count)]
