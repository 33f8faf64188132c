from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations_with_replacement, product
from math import comb
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.coercion import coerce_indices
from mistakebound.losses import LossName

from ..loss_trackers import PartitionedLossTracker, Tally
from ..version_spaces import EMPTY, VersionSpace
from .grid import Cell, GridPoints

Box = tuple[int, ...]


class Rectangles(GridPoints):
    """The rectangles of a W by H grid. A hypothesis is [i0, j0, i1, j1], or [] for none."""

    usage = "rectangles:W,H"

    def __init__(self, columns: int, rows: int) -> None:
        super().__init__(columns, rows)
        self.size = comb(self.shape[0] + 1, 2) * comb(self.shape[1] + 1, 2) + 1
        if max(self.shape) > 128:
            self.erm_limit = "128 points on a side"

    def evaluate(self, h: Box, x: Cell) -> int:
        return int(bool(h) and h[0] <= x[0] <= h[2] and h[1] <= x[1] <= h[3])

    def column(self, x: Cell) -> NDArray[Any]:
        i0, j0, i1, j1 = self._corners
        inside: NDArray[Any] = (i0 <= x[0]) & (x[0] <= i1) & (j0 <= x[1]) & (x[1] <= j1)
        return inside.view(np.uint8)

    @cached_property
    def _corners(self) -> NDArray[Any]:
        return np.array([h or (1, 1, 0, 0) for h in self.listing], dtype=np.int16).T.copy()

    def read_hypothesis(self, h: Any) -> Box:
        if (box := coerce_indices(h, 256)) == ():
            return ()
        if box and len(box) == 4 and self.is_point(box[2:]) and self.evaluate(box, box[2:]):
            return box
        form = "[i0, j0, i1, j1], its least and greatest corner, or []"
        raise self.create_form_error("hypothesis", h, form)

    def random_hypothesis(self, rng: Random) -> Box:
        return _extend_box(self.random_point(rng) * 2, self.random_point(rng))

    def hypotheses(self) -> Iterable[Box]:
        spans = [combinations_with_replacement(range(side), 2) for side in self.shape]
        return chain([()], ((i0, j0, i1, j1) for (i0, i1), (j0, j1) in product(*spans)))

    def version_space(self) -> VersionSpace:
        return _RectangleVersionSpace(self, (), 0)

    def tally(self, loss: LossName = "absolute") -> Tally:
        return _RectangleLossTracker(loss, self.shape)


def _extend_box(box: Box, x: Cell) -> Box:
    return min(box[0], x[0]), min(box[1], x[1]), max(box[2], x[0]), max(box[3], x[1])


def _count_runs(free: NDArray[Any]) -> NDArray[Any]:
    """Returns the length of the run of `free` cells that ends at each cell, along axis 1."""
    positions = np.arange(1, free.shape[1] + 1)
    return positions - np.maximum.accumulate(np.where(free, 0, positions), axis=1)


@dataclass(slots=True, unsafe_hash=True)
class _RectangleVersionSpace(VersionSpace):
    """The rectangles that contain `box` and avoid `negatives`, whose bit i·H + j is [i, j]."""

    grid: Rectangles
    box: Box
    negatives: int

    def restrict(self, x: Cell, y: float) -> VersionSpace:
        if self.grid.evaluate(self.box, x):
            return self if y else EMPTY
        rows = self.grid.shape[1]
        if not y:
            negatives = self.negatives | 1 << x[0] * rows + x[1]
            return _RectangleVersionSpace(self.grid, self.box, negatives)
        i0, j0, i1, j1 = box = _extend_box(self.box or x * 2, x)
        span = (2 << j1) - (1 << j0)
        if any(self.negatives >> i * rows & span for i in range(i0, i1 + 1)):
            return EMPTY
        return _RectangleVersionSpace(self.grid, box, self.negatives)

    def hypothesis(self) -> Box:
        return self.box

    def _get_free_cells(self) -> NDArray[Any]:
        raw = np.frombuffer(self.negatives.to_bytes(self.grid.domain // 8 + 1, "little"), "uint8")
        bits = np.unpackbits(raw, count=self.grid.domain, bitorder="little")
        free: NDArray[Any] = bits.reshape(self.grid.shape) == 0
        return free

    def _count_sides(self) -> list[NDArray[Any]]:
        """Counts the possible lower and upper sides, as the box grows left and right."""
        i0, j0, i1, j1 = self.box
        free = self._get_free_cells()
        is_clear = free[:, j0 : j1 + 1].all(axis=1)
        below = np.cumprod(free[:, :j0][:, ::-1], axis=1).sum(axis=1) + 1
        above = np.cumprod(free[:, j1 + 1 :], axis=1).sum(axis=1) + 1
        return [
            np.minimum.accumulate(np.minimum(outward, side[i0 : i1 + 1].min()))
            for side in (below * is_clear, above * is_clear)
            for outward in (side[i0::-1], side[i1:])
        ]

    def count(self) -> int:
        if self.box:
            low_left, low_right, high_left, high_right = self._count_sides()
            lows = np.minimum.outer(low_left, low_right)
            return int((lows * np.minimum.outer(high_left, high_right)).sum())
        total, runs = 1, _count_runs(self._get_free_cells()).astype(np.int16)
        while runs.any():  # Once for each width.
            total += int(runs.sum())
            runs = np.minimum(runs[1:], runs[:-1])
        return total

    def splitter(self) -> Cell | None:
        if not self.box:
            free = self._get_free_cells()
            scores = _count_runs(free) * _count_runs(free[:, ::-1])[:, ::-1]
            scores *= (_count_runs(free.T) * _count_runs(free.T[:, ::-1])[:, ::-1]).T
            return divmod(int(scores.argmax()), self.grid.shape[1]) if scores.any() else None
        i0, j0, i1, j1 = self.box
        left, right, above, _ = self._count_sides()
        west, east = int(np.count_nonzero(left)), int(np.count_nonzero(right))
        south, north = int(left[0]), int(above[0])
        along_i = (west, (i0 - west // 2, j0)), (east, (i1 + east // 2, j0))
        along_j = (south, (i0, j0 - south // 2)), (north, (i0, j1 + north // 2))
        choices, x = max(*along_i, *along_j)
        return x if choices > 1 else None


class _RectangleLossTracker(PartitionedLossTracker):
    """A part is a strip: the rectangles between two cuts of the first axis."""

    def __init__(self, loss: LossName, shape: tuple[int, int]) -> None:
        self._starts, self._stops = np.triu_indices(shape[0] + 1, 1)
        super().__init__(loss, len(self._starts))
        self._sums = np.zeros((shape[0] + 1, shape[1] + 1))
        """The two-dimensional prefix sums of the costs."""

    def add_cost(self, x: Cell, change: float) -> None:
        self._sums[x[0] + 1 :, x[1] + 1 :] += change

    def _get_prefix_sums(self, strips: Any) -> Any:
        return self._sums[self._stops[strips]] - self._sums[self._starts[strips]]

    def compute_min_costs(self, parts: NDArray[Any]) -> Any:
        prefixes = self._get_prefix_sums(parts)
        return (prefixes - np.maximum.accumulate(prefixes, axis=1)).min(axis=1)

    def erm(self) -> tuple[Box, float]:
        prefixes = self._get_prefix_sums(strip := self.find_best_part())
        costs = prefixes - np.maximum.accumulate(prefixes)
        if (cost := float(costs[stop := int(costs.argmin())])) >= 0:
            return (), self.base_loss
        start = int(prefixes[:stop].argmax())
        box = int(self._starts[strip]), start, int(self._stops[strip]) - 1, stop - 1
        return box, self.base_loss + cost
