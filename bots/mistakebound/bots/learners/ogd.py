import math
from typing import NamedTuple

import numpy as np

from ..game import Game
from ..kernels.bases import AdaptiveAggregator
from ..kernels.mixtures import WeightRule
from ..kernels.primitives import Array, compute_dot, compute_sum, each


class GradientDescent(AdaptiveAggregator):
    """Projected online gradient descent on the weights (Zinkevich, 2003).

    The step is 1/sqrt(NG), where G is the sum of the squared norms of the gradients so far.
    Plays: what hedge plays.
    Guarantee: regret at most (N + 1)·sqrt(G/N), where G ≤ Nt/4.
    """

    is_scale_free = True

    @classmethod
    def is_default(cls, game: Game) -> bool:
        return game.rules.dataset

    def create_rule(self, scale: float) -> WeightRule:
        return GradientRule(np.full(self.size, 1 / self.size), np.zeros(1))

    def compute_unit_bound(self, rounds: int) -> float:
        return (self.size + 1) * math.sqrt(rounds) / 2


class GradientRule(NamedTuple):
    """The `weights`, and the sum of the gradients' `squared_norms`."""

    weights: Array
    squared_norms: Array

    def update(self, regrets: Array) -> None:
        mean = compute_sum(regrets) / len(regrets)
        for i in each(regrets):  # The projection would cancel the mean.
            regrets[i] -= mean
        self.squared_norms[0] += compute_dot(regrets, regrets)
        if self.squared_norms[0]:
            step = 1 / math.sqrt(len(regrets) * self.squared_norms[0])
            for i in each(regrets):
                self.weights[i] += step * regrets[i]
            project_onto_simplex(self.weights, regrets)


def project_onto_simplex(weights: Array, is_positive: Array) -> None:
    """Moves `weights`, which sum to 1, to the nearest distribution. Overwrites `is_positive`."""
    previous_count = math.inf
    while True:
        for i in each(weights):
            is_positive[i] = weights[i] > 0
            weights[i] = np.fmax(weights[i], 0.0)
        count = compute_sum(is_positive)
        if count == previous_count:
            return
        previous_count, excess = count, (compute_sum(weights) - 1) / count
        for i in each(weights):
            weights[i] -= excess * is_positive[i]
