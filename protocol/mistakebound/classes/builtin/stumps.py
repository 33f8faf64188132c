import math
import struct
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from mistakebound.common.coercion import coerce_floats, coerce_index
from mistakebound.common.errors import require_int_in_range
from mistakebound.losses import LossName

from ..base import HypothesisClass
from ..loss_trackers import PartitionedLossTracker, Tally
from ..oracles import Costs, Oracle
from ..points import ArrayPoints
from ..prefix_sum_tree import PrefixSumTree
from ..version_spaces import EMPTY, VersionSpace

Features = tuple[float, ...]
Stump = tuple[int, float, int]


class Stumps(HypothesisClass):
    """One threshold on one of D numbers. The hypothesis [i, t, y] says y where x[i] < t."""

    usage = "stumps:D"
    size = domain = None
    is_countable = False
    width: int

    def __init__(self, features: int) -> None:
        self.width = require_int_in_range("D", features, 1, 4096)
        self.quick = self.width <= 64

    def evaluate(self, h: Stump, x: Features) -> int:
        return h[2] if x[h[0]] < h[1] else 1 - h[2]

    def read_point(self, x: Any) -> Features:
        if (features := coerce_floats(x, self.width)) is None:
            raise self.create_form_error("point", x, f"a list of {self.width} finite numbers")
        return features

    def read_hypothesis(self, h: Any) -> Stump:
        if parts := coerce_floats(h, 3):
            feature, side = coerce_index(parts[0], self.width), coerce_index(parts[2], 2)
            if feature is not None and side is not None:
                return feature, parts[1], side
        form = "[feature, threshold, the label below the threshold]"
        raise self.create_form_error("hypothesis", h, form)

    def random_point(self, rng: Random) -> Features:
        return tuple(rng.random() for _ in range(self.width))

    def random_hypothesis(self, rng: Random) -> Stump:
        return rng.randrange(self.width), rng.random(), rng.getrandbits(1)

    def version_space(self) -> VersionSpace:
        ranges = ((i, side, -math.inf, math.inf) for i in range(self.width) for side in (0, 1))
        return _StumpVersionSpace(tuple(ranges), self.width)

    def tally(self, loss: LossName = "absolute") -> Tally:
        return _StumpLossTracker(loss, self.width)

    def oracle(self, points: Sequence[Features]) -> Oracle:
        features = np.asarray(points.array if isinstance(points, ArrayPoints) else points, float).T
        order = features.argsort(axis=1)
        ordered = np.take_along_axis(features, order, axis=1)
        # Cut c is just below the value at index c, and cannot separate equal values.
        is_tied = np.diff(ordered, axis=1, prepend=-np.inf) == 0

        def minimize_cost(costs: Costs) -> tuple[Stump, float]:
            below = costs[order]
            below = below.cumsum(axis=1) - below
            below[is_tied] = 0  # Equal to cut 0, which argmin and argmax return first.
            low, high, total = int(below.argmin()), int(below.argmax()), float(costs.sum())
            cost, i, side = min((below.flat[low], low, 1), (total - below.flat[high], high, 0))
            return (i // len(costs), float(ordered.flat[i]), side), float(cost)

        return minimize_cost

    def compute_max_labelings(self, point_count: int) -> int:
        return 2 * self.width * point_count


def _create_stump(feature: int, threshold: float, side: int) -> Stump:
    """JSON has no infinity, so "always below" becomes "never below" with the other `side`."""
    if threshold == math.inf:
        return feature, -sys.float_info.max, 1 - side
    return feature, threshold, side


@dataclass(slots=True, unsafe_hash=True)
class _StumpVersionSpace(VersionSpace):
    """Each (feature, side, low, high) stands for the stumps with low < threshold <= high."""

    ranges: tuple[tuple[int, int, float, float], ...]
    width: int

    def restrict(self, x: Features, y: float) -> VersionSpace:
        ranges = tuple(
            (i, side, max(low, x[i]), high) if y == side else (i, side, low, min(high, x[i]))
            for i, side, low, high in self.ranges
            if (x[i] < high if y == side else low < x[i])
        )
        return _StumpVersionSpace(ranges, self.width) if ranges else EMPTY

    def hypothesis(self) -> Stump:
        feature, side, _, high = self.ranges[0]
        return _create_stump(feature, high, side)

    def splitter(self) -> Features | None:
        for _, _, low, high in sorted(self.ranges, key=lambda span: span[2] - span[3]):
            if math.isinf(low):
                middle = 0.0 if math.isinf(high) else high - 1
            else:
                middle = low + 1 if math.isinf(high) else low / 2 + high / 2
            if low < middle < high:
                return (middle,) * self.width
        return None


def _get_rank(number: float) -> int:
    """Maps the double `number` to an integer, so that consecutive doubles differ by 1."""
    (magnitude,) = struct.unpack("q", struct.pack("d", abs(number)))
    return int(2**63 + (magnitude if number > 0 else -magnitude))


def _get_float(rank: int) -> float:
    (magnitude,) = struct.unpack("d", struct.pack("q", abs(rank - 2**63)))
    return math.copysign(magnitude, rank - 2**63)


class _StumpLossTracker(PartitionedLossTracker):
    """A part is a feature. Its tree is updated lazily, when that feature is queried."""

    def __init__(self, loss: LossName, width: int) -> None:
        super().__init__(loss, width)
        self._trees = [PrefixSumTree(_get_rank(0)) for _ in range(width)]
        self._applied_counts = [0] * width
        self._changes: list[tuple[Features, float]] = []

    def add_cost(self, x: Features, change: float) -> None:
        self._changes.append((x, change))

    def _find_best_cut(self, feature: int) -> tuple[float, int, int]:
        tree = self._trees[feature]
        for x, change in self._changes[self._applied_counts[feature] :]:
            tree.add(_get_rank(x[feature]), change)
        self._applied_counts[feature], best = len(self._changes), tree.get_summary()
        cost_above = best.total - best.max_prefix
        return min((best.min_prefix, best.min_cut, 1), (cost_above, best.max_cut, 0))

    def compute_min_costs(self, parts: Any) -> Any:
        return [self._find_best_cut(feature)[0] for feature in parts.tolist()]

    def erm(self) -> tuple[Stump, float]:
        cost, cut, side = self._find_best_cut(feature := self.find_best_part())
        return _create_stump(feature, _get_float(cut), side), self.base_loss + cost
