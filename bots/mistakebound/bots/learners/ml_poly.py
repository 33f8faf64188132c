import math
from typing import NamedTuple, Self

import numpy as np

from ..kernels.bases import AdaptiveAggregator
from ..kernels.mixtures import TIE_TOLERANCE, WeightRule, update_scale
from ..kernels.primitives import Array, each


class MLPoly(AdaptiveAggregator):
    """Weighs a hypothesis by max(R, 0)/(B² + V) (Gaillard, Stoltz and van Erven, 2014).

    R is the regret against it, V the sum of its squared steps, and B the largest step.
    Plays: what hedge plays.
    Guarantee: regret at most sqrt(N(1 + ln(1 + t))(1 + V)), where V ≤ t.
    """

    def create_rule(self, scale: float) -> WeightRule:
        return MLPolyRule.create(self.size, scale)

    def compute_unit_bound(self, rounds: int) -> float:
        return compute_ml_poly_bound(self.size, rounds)


def compute_ml_poly_bound(size: int, rounds: int) -> float:
    """Returns the regret bound after `rounds` for `size` experts with losses in [0, 1]."""
    return math.sqrt(size * (1 + math.log(1 + rounds)) * (1 + rounds))


class MLPolyRule(NamedTuple):
    """The `sums` and the `squares` of the regrets, and their largest magnitude `scale`."""

    weights: Array
    sums: Array
    squares: Array
    scale: Array

    @classmethod
    def create(cls, size: int, scale: float) -> Self:
        """Returns the initial state for `size` experts and the prior `scale`."""
        return cls(np.ones(size), np.zeros(size), np.zeros(size), np.full(1, scale))

    def update(self, regrets: Array) -> None:
        scale = update_scale(self.scale, regrets)
        if scale:
            for i in each(regrets):
                self.sums[i] += regrets[i]
                self.squares[i] += regrets[i] * regrets[i]
                positive_part = self.sums[i] * (self.sums[i] > TIE_TOLERANCE * scale)
                self.weights[i] = np.abs(positive_part) / (scale * scale + self.squares[i])
