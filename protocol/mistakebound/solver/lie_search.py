"""Computes how many mistakes the adversary can force, with label predictions and lies.

Like the search for the Littlestone dimension, it looks for a tree of a given depth. A hypothesis
with j lies left fits C(depth, ≤j) of the tree's 2^depth paths. The sum over the hypotheses is a
state's volume, which must be at least 2^depth.
"""

from collections import ChainMap
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from operator import mul
from typing import Any

from mistakebound.classes import Point
from mistakebound.common.bitsets import count_subsets

from .budget import Budget, OutOfReach
from .models import Model, State

MAX_DEPTH = 250


BoundsTable = dict[Hashable, tuple[int, int]]
"""A transposition table: bounds on the mistakes that can be forced from each state."""


@lru_cache(maxsize=4096)
def _count_fitted_paths(depth: int, lies: int) -> Sequence[int]:
    """Returns the paths that a hypothesis fits after 0, 1, ..., `lies` errors."""
    return [count_subsets(depth, lies - loss) for loss in range(lies + 1)]


class LieSearch:
    """A minimax search of `model` within `budget`.

    It reads `prior_table` and writes only its own `table`, so no result depends on earlier queries.
    """

    def __init__(self, model: Model, budget: Budget, prior_table: BoundsTable) -> None:
        self._model, self._budget, self._lies = model, budget, model.lies or 0
        self.table: BoundsTable = {}
        self._all_bounds = ChainMap(self.table, prior_table) if prior_table else self.table

    def can_force(self, state: State, depth: int) -> bool:
        """Returns whether the adversary can force `depth` mistakes from `state`."""
        if depth > MAX_DEPTH:
            raise OutOfReach
        histogram = self._model.get_loss_histogram(state)
        if depth <= self._lies - next(loss for loss, count in enumerate(histogram) if count):
            return True  # The adversary can contradict every prediction, by lying if necessary.
        if self._compute_volume(histogram, depth) < 1 << depth:
            return False
        lower, upper = self._all_bounds.get(key := self._model.get_key(state), (0, MAX_DEPTH))
        if lower < depth <= upper:
            if len(self.table) * (self._model.state_bytes + 200) > self._budget.max_bytes:
                raise OutOfReach
            has_root = self.find_root(state, depth) is not None
            lower, upper = (depth, upper) if has_root else (lower, depth - 1)
            self.table[key] = lower, upper
        return depth <= lower

    def find_root(self, state: State, depth: int) -> Point | None:
        """Returns a point at which both labels leave `depth - 1` mistakes to force from `state`."""
        if self._model.is_ordered:
            return self._bisect_points(state, depth)
        splits = self._iterate_splits(state, depth)
        if not self._model.is_best_first:
            splits = iter(sorted(splits, key=lambda split: -split[0]))
        for _, x, smaller, larger in splits:
            if self.can_force(smaller, depth - 1) and self.can_force(larger, depth - 1):
                return x
        return None

    def _compute_volume(self, histogram: Sequence[int], depth: int) -> int:
        return sum(map(mul, histogram, _count_fitted_paths(depth, self._lies)))

    def _list_sides(self, state: State, x: Point, depth: int) -> list[tuple[int, int, State]]:
        """Returns the volume, label and state of each side of `x`, the smaller volume first."""
        self._budget.spend(2 * self._model.steps_per_point + 4 * self._lies)
        sides = []
        for y in (0, 1):
            child, _ = self._model.apply_example(state, x, y, depth)
            histogram = () if child is None else self._model.get_loss_histogram(child)
            sides.append((self._compute_volume(histogram, depth - 1), y, child))
        return sorted(sides)

    def _iterate_splits(self, state: State, depth: int) -> Iterator[tuple[int, Point, Any, Any]]:
        for x in self._model.list_points(state):
            (volume, _, smaller), (_, _, larger) = self._list_sides(state, x, depth)
            if volume >> depth - 1:
                yield volume, x, smaller, larger

    def _bisect_points(self, state: State, depth: int) -> Point | None:
        """If label 1 fails at a point, it fails at all later ones; label 0, at earlier ones."""
        points = self._model.list_points(state)
        assert isinstance(points, Sequence)
        low, high = 0, len(points)
        while low < high:
            x = points[middle := (low + high) // 2]
            for volume, y, child in self._list_sides(state, x, depth):
                if not (volume and self.can_force(child, depth - 1)):
                    low, high = (low, middle) if y else (middle + 1, high)
                    break
            else:
                return x
        return None
