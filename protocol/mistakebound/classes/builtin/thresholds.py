from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.errors import require_int_in_range
from mistakebound.losses import LossName

from ..base import IntegerPoints
from ..loss_trackers import Tally
from ..oracles import Costs, Oracle, PrefixCosts
from ..points import MAX_DOMAIN
from ..prefix_sum_tree import PrefixSumTracker
from ..version_spaces import EMPTY, VersionSpace


class Thresholds(IntegerPoints):
    """The N+1 functions [x < k] on the points 0..N-1. A hypothesis is k."""

    usage = "thresholds:N"
    closed_form = uniform = quick = True

    def __init__(self, points: int) -> None:
        self.domain = require_int_in_range("N", points, 1, MAX_DOMAIN)
        self.size = self.domain + 1

    def evaluate(self, h: int, x: int) -> int:
        return int(x < h)

    def column(self, x: int) -> NDArray[Any]:
        return (x < np.arange(len(self.listing))).view(np.uint8)

    def read_hypothesis(self, h: Any) -> int:
        return self.read_index("hypothesis", h, self.domain + 1)

    def random_hypothesis(self, rng: Random) -> int:
        return rng.randint(0, self.domain)

    def hypotheses(self) -> Iterable[int]:
        return range(self.domain + 1)

    def version_space(self) -> VersionSpace:
        return ThresholdVersionSpace(0, self.domain)

    def tally(self, loss: LossName = "absolute") -> Tally:
        return _ThresholdLossTracker(loss)

    def oracle(self, points: Sequence[int]) -> Oracle:
        prefixes = PrefixCosts(points)

        def minimize_cost(costs: Costs) -> tuple[int, float]:
            sums = prefixes.compute_sums(costs)
            cut = int(sums.argmin())
            return cut and int(prefixes.numbers[cut - 1]) + 1, float(sums[cut])

        return minimize_cost


@dataclass(slots=True, unsafe_hash=True)
class ThresholdVersionSpace(VersionSpace):
    """The thresholds from `low` to `high`, both included."""

    low: int
    high: int

    def restrict(self, x: int, y: float) -> VersionSpace:
        if x < self.low:
            return self if y else EMPTY
        if x >= self.high:
            return EMPTY if y else self
        return ThresholdVersionSpace(x + 1, self.high) if y else ThresholdVersionSpace(self.low, x)

    def hypothesis(self) -> int:
        return self.low

    def count(self) -> int:
        return self.high - self.low + 1

    def splitter(self) -> int | None:
        return (self.low + self.high - 1) // 2 if self.low < self.high else None


class _ThresholdLossTracker(PrefixSumTracker):
    def erm(self) -> tuple[int, float]:
        best = self.tree.get_summary()
        return best.min_cut, self.base_loss + best.min_prefix
