import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations_with_replacement, pairwise
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.coercion import coerce_indices
from mistakebound.common.errors import require_int_in_range
from mistakebound.losses import LossName

from ..base import IntegerPoints
from ..loss_trackers import Tally
from ..oracles import Costs, Oracle, PrefixCosts
from ..points import MAX_DOMAIN
from ..prefix_sum_tree import PrefixSumTracker
from ..sorted_points import SortedPoints
from ..version_spaces import EMPTY, VersionSpace
from .thresholds import ThresholdVersionSpace

Interval = tuple[int, ...]


class Intervals(IntegerPoints):
    """Every interval of the points 0..N-1. A hypothesis is [first, last], or [] for none."""

    usage = "intervals:N"
    closed_form = quick = True
    size: int

    def __init__(self, points: int) -> None:
        self.domain = require_int_in_range("N", points, 1, MAX_DOMAIN)
        self.size = self.domain * (self.domain + 1) // 2 + 1

    def evaluate(self, h: Interval, x: int) -> int:
        return int(bool(h) and h[0] <= x <= h[1])

    def column(self, x: int) -> NDArray[Any]:
        firsts, lasts = self._ends
        inside: NDArray[Any] = (firsts <= x) & (x <= lasts)
        return inside.view(np.uint8)

    @cached_property
    def _ends(self) -> NDArray[Any]:
        return np.array([h or (1, 0) for h in self.listing], dtype=np.int16).T.copy()

    def read_hypothesis(self, h: Any) -> Interval:
        ends = coerce_indices(h, self.domain)
        if ends is None or not (ends == () or (len(ends) == 2 and ends[0] <= ends[1])):
            raise self.create_form_error("hypothesis", h, "[first point, last point] or []")
        return ends

    def random_hypothesis(self, rng: Random) -> Interval:
        return tuple(sorted((self.random_point(rng), self.random_point(rng))))

    def hypotheses(self) -> Iterable[Interval]:
        return chain([()], combinations_with_replacement(range(self.domain), 2))

    def version_space(self) -> VersionSpace:
        return GapVersionSpace(SortedPoints.create_empty(self.domain), self.size)

    def tally(self, loss: LossName = "absolute") -> Tally:
        return _IntervalLossTracker(loss)

    def oracle(self, points: Sequence[int]) -> Oracle:
        prefixes = PrefixCosts(points)

        def minimize_cost(costs: Costs) -> tuple[Interval, float]:
            sums = prefixes.compute_sums(costs)
            if not (stop := int((sums - np.maximum.accumulate(sums)).argmin())):
                return (), 0
            start = int(sums[:stop].argmax())
            first, last = prefixes.numbers[[start, stop - 1]].tolist()
            return (first, last), float(sums[stop] - sums[start])

        return minimize_cost


@dataclass(slots=True, unsafe_hash=True)
class IntervalVersionSpace(VersionSpace):
    """The intervals after a positive point. Their `start` and `stop` are independent thresholds."""

    start: ThresholdVersionSpace
    stop: ThresholdVersionSpace

    def restrict(self, x: int, y: float) -> VersionSpace:
        is_left = x < self.start.high
        old = self.start if is_left else self.stop
        new = old.restrict(x, 1 - y if is_left else y)
        if new is old:
            return self
        if not isinstance(new, ThresholdVersionSpace):
            return EMPTY
        start, stop = (new, self.stop) if is_left else (self.start, new)
        return IntervalVersionSpace(start, stop)

    def hypothesis(self) -> Interval:
        return self.start.high, self.stop.low - 1

    def count(self) -> int:
        return self.start.count() * self.stop.count()

    def splitter(self) -> int | None:
        return max(self.start, self.stop, key=ThresholdVersionSpace.count).splitter()


@dataclass(slots=True, eq=False)
class GapVersionSpace(VersionSpace):
    """The `total` hypotheses before any positive point: the empty set, and the intervals in the
    gaps between `negatives`.
    """

    negatives: SortedPoints
    total: int
    widest: list[tuple[int, int]] | None = None
    """The cached result of `find_widest_gaps`."""

    def restrict(self, x: int, y: float) -> VersionSpace:
        left, right = self.negatives.find_neighbours(x)
        if left == x:
            return EMPTY if y else self
        if y:
            start, stop = ThresholdVersionSpace(left + 1, x), ThresholdVersionSpace(x + 1, right)
            return IntervalVersionSpace(start, stop)
        widest = self.widest if self.widest and (left - right, left) not in self.widest else None
        total = self.total - (x - left) * (right - x)
        return GapVersionSpace(self.negatives.with_point(x), total, widest)

    def __reduce__(self) -> tuple[Any, ...]:
        return GapVersionSpace, (self.negatives, self.total)  # Equal spaces have equal pickles.

    def hypothesis(self) -> Interval:
        return ()

    def count(self) -> int:
        return self.total

    def splitter(self) -> int | None:
        negated_width, left = self.find_widest_gaps()[0]
        return left + -negated_width // 2 if self.total > 1 else None

    def find_widest_gaps(self) -> list[tuple[int, int]]:
        """Returns the two widest gaps, each as (-width, left end)."""
        if self.widest is None:
            self.widest = heapq.nsmallest(2, ((a - b, a) for a, b in pairwise(self.negatives)))
        return self.widest


class _IntervalLossTracker(PrefixSumTracker):
    def erm(self) -> tuple[Interval, float]:
        best = self.tree.get_summary()
        interval = (best.start, best.stop - 1) if best.start < best.stop else ()
        return interval, self.base_loss + best.min_range
