"""Halfplanes, by direction.

A halfplane that is not constant on the grid corresponds to exactly one ordered pair of grid
points p, p + v with none between them: it holds what is left of that line, and the line up to p.
So each primitive step v gives one direction, in which the grid's points have distinct heights.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.coercion import coerce_numbers
from mistakebound.losses import LossName

from ..loss_trackers import PointCostTracker, Tally
from ..version_spaces import EMPTY, VersionSpace
from .grid import Cell, GridPoints

Plane = tuple[int, ...]

_INFINITY = 2**40  # Greater than every height.
_ALL_ZEROS, _ALL_ONES = (0, 0, 1), (0, 0, 0)


class Halfplanes(GridPoints):
    """The halfplanes of a W by H grid. The hypothesis [a, b, c] is [a·i + b·j >= c]."""

    usage = "halfplanes:W,H"

    def __init__(self, columns: int, rows: int) -> None:
        super().__init__(columns, rows)
        w, h = (max(side - 1, 1) for side in self.shape)
        di, dj = np.mgrid[-w : w + 1, -h : h + 1].reshape(2, -1)
        self._steps = np.array([di, dj])[:, np.gcd(di, dj) == 1]
        di, dj = self._steps
        tilt = w * w + h * h + 1  # Large enough that the tilt only breaks ties on the line.
        self.directions = np.array([-dj * tilt - di, di * tilt - dj]).T.copy()
        self.size = int((np.array(self.shape)[:, None] - abs(self._steps)).prod(axis=0).sum()) + 2
        self.is_countable = self.domain <= 1024
        if not self.is_countable:
            self.erm_limit = "1024 points"

    def evaluate(self, h: Plane, x: Cell) -> int:
        return int(h[0] * x[0] + h[1] * x[1] >= h[2])

    def column(self, x: Cell) -> NDArray[Any]:
        a, b, c = self._planes
        above: NDArray[Any] = a * x[0] + b * x[1] >= c
        return above.view(np.uint8)

    @cached_property
    def _planes(self) -> NDArray[Any]:
        return np.array(self.listing).T.copy()

    def read_hypothesis(self, h: Any) -> Plane:
        plane = coerce_numbers(h)
        if plane and len(plane) == 3 and all(type(n) is int and abs(n) < 2**53 for n in plane):
            return plane
        form = "three whole numbers [a, b, c], for a·i + b·j >= c"
        raise self.create_form_error("hypothesis", h, form)

    def random_hypothesis(self, rng: Random) -> Plane:
        a, b = self.directions[rng.randrange(len(self.directions))].tolist()
        i, j = self.random_point(rng)
        return a, b, a * i + b * j

    def hypotheses(self) -> Iterable[Plane]:
        index, level = np.divmod(self.cuts + _INFINITY, 4 * _INFINITY)
        planes = np.column_stack([self.directions[index], level - _INFINITY])
        return [_ALL_ZEROS, _ALL_ONES, *map(tuple, planes.tolist())]

    @cached_property
    def cells(self) -> NDArray[Any]:
        """The points, as the columns of an array."""
        return np.array(self.point_listing).T

    @cached_property
    def cuts(self) -> NDArray[Any]:
        """Each non-constant hypothesis as 4·_INFINITY·direction + height, sorted."""
        neighbours = self._steps[:, :, None] + self.cells[:, None, :]
        shape = np.array(self.shape)[:, None, None]
        is_inside = ((neighbours >= 0) & (neighbours < shape)).all(axis=0)
        offsets = 4 * _INFINITY * np.arange(len(self.directions))
        return np.sort((self.directions @ self.cells + offsets[:, None])[is_inside])

    @cached_property
    def orders(self) -> NDArray[Any]:
        """For each direction, the points from highest to lowest."""
        return np.argsort(-self.directions @ self.cells, axis=1)

    def version_space(self) -> VersionSpace:
        bounds = np.full(len(self.directions), _INFINITY)
        return _HalfplaneVersionSpace(self, np.arange(len(bounds)), -bounds, bounds)

    def tally(self, loss: LossName = "absolute") -> Tally:
        return _HalfplaneLossTracker(loss, self)


@dataclass(slots=True, eq=False)
class _HalfplaneVersionSpace(VersionSpace):
    """The `indices` of the directions in which every negative point is below every positive one."""

    halfplanes: Halfplanes
    indices: NDArray[Any]
    low: NDArray[Any]
    """The highest negative point in each direction."""
    high: NDArray[Any]
    """The lowest positive point in each direction."""

    def restrict(self, x: Cell, y: float) -> VersionSpace:
        heights = self.halfplanes.directions.take(self.indices, axis=0) @ x
        low = self.low if y else np.maximum(self.low, heights)
        high = np.minimum(self.high, heights) if y else self.high
        if not len(valid := (low < high).nonzero()[0]):
            return EMPTY
        return _HalfplaneVersionSpace(self.halfplanes, self.indices[valid], low[valid], high[valid])

    def hypothesis(self) -> Plane:
        if self.high[0] == _INFINITY:
            return _ALL_ZEROS
        middle = len(self.indices) // 2
        return (*self.halfplanes.directions[self.indices[middle]].tolist(), int(self.high[middle]))

    def count(self) -> int | None:
        constants = int(self.low[0] == -_INFINITY) + int(self.high[0] == _INFINITY)
        if constants == 2 or not self.halfplanes.is_countable:
            return self.halfplanes.size if constants == 2 else None
        ends = 4 * _INFINITY * self.indices + np.array([self.low, self.high])
        low, high = np.searchsorted(self.halfplanes.cuts, ends, side="right")
        return int((high - low).sum()) + constants

    def splitter(self) -> Cell | None:
        sample = slice(None, None, len(self.indices) // 16 + 1)
        heights = self.halfplanes.directions[self.indices[sample]] @ self.halfplanes.cells
        low = np.maximum(self.low[sample], heights.min(axis=1) - 1)[:, None]
        high = np.minimum(self.high[sample], heights.max(axis=1) + 1)[:, None]
        imbalance = abs(np.clip((heights - low) / (high - low), 0, 1).mean(axis=0) - 0.5)
        x: Cell = self.halfplanes.point_listing[imbalance.argmin()]
        return x if imbalance.min() < 0.5 else None


class _HalfplaneLossTracker(PointCostTracker):
    def __init__(self, loss: LossName, halfplanes: Halfplanes) -> None:
        super().__init__(loss)
        self._class, self._costs = halfplanes, np.zeros(halfplanes.domain)

    def add_cost(self, x: Cell, change: float) -> None:
        self._costs[x[0] * self._class.shape[1] + x[1]] += change

    def erm(self) -> tuple[Plane, float]:
        orders = self._class.orders
        costs = self._costs.take(orders).cumsum(axis=1)
        index, last = divmod(int(costs.argmin()), orders.shape[1])
        if (cost := float(costs[index, last])) >= 0:
            return _ALL_ZEROS, self.base_loss
        a, b = self._class.directions[index].tolist()
        i, j = self._class.point_listing[orders[index, last]]
        return (a, b, a * i + b * j), self.base_loss + cost
