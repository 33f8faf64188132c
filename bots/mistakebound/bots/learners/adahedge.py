import math
from typing import NamedTuple, Self

import numpy as np

from ..kernels.bases import AdaptiveAggregator
from ..kernels.mixtures import TIE_TOLERANCE, WeightRule, update_scale
from ..kernels.primitives import Array, compute_sum, each, find_max


class AdaHedge(AdaptiveAggregator):
    """Hedge with eta = ln N over the mixability gap so far (de Rooij et al., 2014).

    Plays: what hedge plays.
    Guarantee: regret at most sqrt(t ln N) + (4/3) ln N + 2 after every round t.
    """

    is_scale_free = True

    def create_rule(self, scale: float) -> WeightRule:
        return AdaHedgeRule.create(self.size)

    def compute_unit_bound(self, rounds: int) -> float:
        return math.sqrt(rounds * self.log_size) + 4 / 3 * self.log_size + 2


class AdaHedgeRule(NamedTuple):
    """Exponential weights, whose rate is ln N over a mixability `gap`."""

    weights: Array
    sums: Array
    """The regret against each hypothesis, minus that against a leader."""
    gap: Array
    potential: Array
    """The soft maximum of `sums` at the current rate."""
    scale: Array

    @classmethod
    def create(cls, size: int) -> Self:
        """Returns the initial state for `size` experts."""
        return cls(np.ones(size), np.zeros(size), np.zeros(1), np.zeros(1), np.zeros(1))

    def update(self, regrets: Array) -> None:
        self.gap[0] += self.add_regrets(regrets, self.gap[0])
        self.weigh(self.gap[0])

    def add_regrets(self, regrets: Array, gap: float) -> float:
        """Adds `regrets`, and returns their mixability gap under the weights for `gap`."""
        update_scale(self.scale, regrets)
        for i in each(regrets):
            self.sums[i] += regrets[i]
        largest, potential = find_max(self.sums), self.potential[0]
        for i in each(regrets):
            self.sums[i] -= largest
        self.weigh(gap)
        return float(max(0.0, largest + self.potential[0] - potential))

    def weigh(self, gap: float) -> None:
        """Sets the weights and the potential for the rate ln N / `gap`."""
        tolerance = TIE_TOLERANCE * self.scale[0]
        if gap <= tolerance:  # The rate is infinite.
            for i in each(self.sums):
                self.weights[i] = self.sums[i] >= -tolerance
            self.potential[0] = 0
        else:
            eta = math.log(len(self.sums)) / gap
            for i in each(self.sums):
                self.weights[i] = np.exp(eta * self.sums[i])
            self.potential[0] = math.log(compute_sum(self.weights)) / eta
