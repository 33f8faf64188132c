import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.bitsets import count_subsets
from mistakebound.common.coercion import coerce_indices
from mistakebound.common.errors import require_int_in_range
from mistakebound.losses import LossName

from ..base import IntegerHypotheses, IntegerPoints
from ..loss_trackers import PointCostTracker, Tally
from ..oracles import Costs, Oracle, PrefixCosts
from ..points import MAX_DOMAIN
from ..sorted_points import SortedPoints
from ..version_spaces import EMPTY, VersionSpace

Members = tuple[int, ...]


def iterate_subsets(n: int, max_size: int) -> Iterable[Members]:
    """Returns the subsets of `range(n)` with at most `max_size` members, smallest first."""
    return chain.from_iterable(combinations(range(n), size) for size in range(max_size + 1))


def coerce_subset(value: Any, n: int, max_size: int) -> Members | None:
    """Converts `value` to a sorted subset of `range(n)` of at most `max_size`, or else None."""
    indices = coerce_indices(value, n)
    return None if indices is None or len(set(indices)) > max_size else tuple(sorted(set(indices)))


class Sparse(IntegerPoints):
    """The sets of at most K of the points 0..N-1. A hypothesis lists its points."""

    usage = "sparse:N,K"
    closed_form = uniform = quick = True

    def __init__(self, points: int, max_size: int) -> None:
        self.domain = require_int_in_range("N", points, 1, MAX_DOMAIN)
        self.max_set_size = min(require_int_in_range("K", max_size, 0, 256), self.domain)
        self.size = count_subsets(self.domain, self.max_set_size)

    def evaluate(self, h: Members, x: int) -> int:
        return int(x in h)

    def column(self, x: int) -> NDArray[Any]:
        labels: NDArray[Any] = (self._members == x).any(axis=0)
        return labels.view(np.uint8)

    @cached_property
    def _members(self) -> NDArray[Any]:
        return np.array([h + (-1,) * (self.max_set_size - len(h)) for h in self.listing]).T.copy()

    def read_hypothesis(self, h: Any) -> Members:
        if (members := coerce_subset(h, self.domain, self.max_set_size)) is None:
            form = f"a list of at most {self.max_set_size} points"
            raise self.create_form_error("hypothesis", h, form)
        return members

    def random_hypothesis(self, rng: Random) -> Members:
        return tuple(sorted(rng.sample(range(self.domain), self.max_set_size)))

    def hypotheses(self) -> Iterable[Members]:
        return iterate_subsets(self.domain, self.max_set_size)

    def version_space(self) -> VersionSpace:
        return SparseVersionSpace((), self.max_set_size, _UnlabelledPoints.create_full(self.domain))

    def tally(self, loss: LossName = "absolute") -> Tally:
        return _SparseLossTracker(loss, self.max_set_size)

    def oracle(self, points: Sequence[int]) -> Oracle:
        prefixes = PrefixCosts(points)

        def minimize_cost(costs: Costs) -> tuple[Members, float]:
            totals = np.diff(prefixes.compute_sums(costs))
            k = self.max_set_size
            best = np.sort(totals.argpartition(min(k, len(totals) - 1))[:k])
            best = best[totals[best] < 0]
            return tuple(prefixes.numbers[best].tolist()), float(totals[best].sum())

        return minimize_cost


class Singletons(IntegerPoints, IntegerHypotheses):
    """The sets of exactly one of the points 0..N-1. A hypothesis is its point."""

    usage = "singletons:N"
    closed_form = uniform = quick = True

    def __init__(self, points: int) -> None:
        self.size = self.domain = require_int_in_range("N", points, 1, MAX_DOMAIN)

    def evaluate(self, h: int, x: int) -> int:
        return int(x == h)

    def column(self, x: int) -> NDArray[Any]:
        return np.eye(1, len(self.listing), x, np.uint8).ravel()

    def version_space(self) -> VersionSpace:
        return SingletonVersionSpace(_UnlabelledPoints.create_full(self.domain))

    def tally(self, loss: LossName = "absolute") -> Tally:
        return _SingletonLossTracker(loss, self.domain)


@dataclass(slots=True, eq=False)
class _UnlabelledPoints:
    """The points that have no label yet."""

    labelled: SortedPoints
    count: int
    first: int

    @classmethod
    def create_full(cls, domain: int) -> "_UnlabelledPoints":
        return cls(SortedPoints.create_empty(domain), domain, 0)

    def __contains__(self, x: int) -> bool:
        return self.labelled.find_neighbours(x)[0] != x

    def with_label(self, x: int) -> "_UnlabelledPoints":
        remaining = _UnlabelledPoints(self.labelled.with_point(x), self.count - 1, self.first)
        while remaining.count and remaining.first not in remaining:
            remaining.first += 1
        return remaining


@dataclass(slots=True, unsafe_hash=True)
class SparseVersionSpace(VersionSpace):
    """The sets of all `positives` and up to `remaining_count` of the `unlabelled` points."""

    positives: Members
    remaining_count: int
    unlabelled: _UnlabelledPoints

    def restrict(self, x: int, y: float) -> VersionSpace:
        if not self.remaining_count or x not in self.unlabelled:
            return self if y == (x in self.positives) else EMPTY
        positives = tuple(sorted((*self.positives, x))) if y else self.positives
        unlabelled = self.unlabelled.with_label(x)
        return SparseVersionSpace(positives, self.remaining_count - int(y), unlabelled)

    def hypothesis(self) -> Members:
        return self.positives

    def count(self) -> int:
        return count_subsets(self.unlabelled.count, self.remaining_count)

    def splitter(self) -> int | None:
        return self.unlabelled.first if self.remaining_count and self.unlabelled.count else None


@dataclass(slots=True, unsafe_hash=True)
class SingletonVersionSpace(VersionSpace):
    """The singletons of the `unlabelled` points, before any positive example."""

    unlabelled: _UnlabelledPoints

    def restrict(self, x: int, y: float) -> VersionSpace:
        if x not in self.unlabelled:
            return EMPTY if y else self
        if self.unlabelled.count == 1:
            return self if y else EMPTY
        return KnownSingleton(x) if y else SingletonVersionSpace(self.unlabelled.with_label(x))

    def hypothesis(self) -> int:
        return self.unlabelled.first

    def count(self) -> int:
        return self.unlabelled.count

    def splitter(self) -> int | None:
        return self.unlabelled.first if self.unlabelled.count > 1 else None


@dataclass(slots=True, unsafe_hash=True)
class KnownSingleton(VersionSpace):
    """The one singleton that remains after `point` is labelled 1."""

    point: int

    def restrict(self, x: int, y: float) -> VersionSpace:
        return self if y == (x == self.point) else EMPTY

    def hypothesis(self) -> int:
        return self.point

    def count(self) -> int:
        return 1


class _HeapLossTracker(PointCostTracker):
    """Stores the costs in a heap, from which stale entries are deleted lazily."""

    def __init__(self, loss: LossName) -> None:
        super().__init__(loss)
        self.costs: dict[int, float] = {}
        self._heap: list[tuple[float, int]] = []

    def add_cost(self, x: int, change: float) -> None:
        self.costs[x] = self.costs.get(x, 0) + change
        heapq.heappush(self._heap, (self.costs[x], x))

    def find_minima(self, count: int) -> dict[int, float]:
        minima: dict[int, float] = {}
        while self._heap and len(minima) < count:
            cost, x = heapq.heappop(self._heap)
            if cost == self.costs[x]:
                minima[x] = cost
        for x, cost in minima.items():
            heapq.heappush(self._heap, (cost, x))
        return minima


class _SparseLossTracker(_HeapLossTracker):
    def __init__(self, loss: LossName, max_size: int) -> None:
        super().__init__(loss)
        self._max_size = max_size

    def erm(self) -> tuple[Members, float]:
        gains = {x: cost for x, cost in self.find_minima(self._max_size).items() if cost < 0}
        return tuple(sorted(gains)), self.base_loss + sum(gains.values())


class _SingletonLossTracker(_HeapLossTracker):
    def __init__(self, loss: LossName, domain: int) -> None:
        super().__init__(loss)
        self._domain, self._unseen = domain, 0

    def erm(self) -> tuple[int, float]:
        while self._unseen in self.costs:
            self._unseen += 1
        choices = self.find_minima(1) | ({self._unseen: 0} if self._unseen < self._domain else {})
        x = min(choices, key=choices.__getitem__)
        return x, self.base_loss + choices[x]
