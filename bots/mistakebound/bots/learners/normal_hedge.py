import math
from typing import NamedTuple

import numpy as np

from ..game import Game
from ..kernels.bases import AdaptiveAggregator
from ..kernels.mixtures import TIE_TOLERANCE, WeightRule, update_scale
from ..kernels.primitives import Array, compute_dot, compute_sum, each, find_max


class NormalHedge(AdaptiveAggregator):
    """Weighs a hypothesis by R·exp(R²/2c), where R > 0 (Chaudhuri, Freund and Hsu, 2009).

    R is the regret against it, and c makes the mean of the exponentials equal to e.
    Plays: what hedge plays.
    Guarantee: regret at most about sqrt(3t(1 + ln N)), once t is far above (ln N)³.
    """

    is_scale_free = True

    @classmethod
    def is_default(cls, game: Game) -> bool:
        return game.rules.dataset

    def create_rule(self, scale: float) -> WeightRule:
        return NormalHedgeRule(np.ones(self.size), np.zeros(self.size), np.zeros(1), np.ones(1))

    def compute_unit_bound(self, rounds: int) -> float:
        delta, log_size = 0.5 ** np.arange(1, 8), self.log_size
        constant = 16 * log_size**2 / delta * (10.2 / delta**2 + log_size)
        return math.sqrt((1 + log_size) * min(3 * (1 + 50 * delta) * rounds + constant))


class NormalHedgeRule(NamedTuple):
    """The `sums` of the regrets, their largest step `scale`, and the leader's `exponent` R²/2c."""

    weights: Array
    sums: Array
    scale: Array
    exponent: Array

    def update(self, regrets: Array) -> None:
        weights, tolerance = self.weights, TIE_TOLERANCE * update_scale(self.scale, regrets)
        for i in each(regrets):
            self.sums[i] += regrets[i]
            weights[i] = self.sums[i] * (self.sums[i] > tolerance)
        largest = find_max(weights)
        if not largest:
            return
        squares = regrets
        for i in each(squares):
            squares[i] = np.square(weights[i] / largest)
        # Newton's method on the logarithm of the mean, which is convex in the exponent.
        exponent, step, limit = self.exponent[0], math.inf, 1 + math.log(len(weights))
        while abs(step) > 1e-11:
            for i in each(weights):
                weights[i] = np.exp(exponent * squares[i])
            total = compute_sum(weights)
            step = (math.log(total) - limit) * total / compute_dot(weights, squares)
            exponent = min(exponent - step, limit)
        self.exponent[0] = exponent
        for i in each(weights):
            weights[i] *= np.sqrt(squares[i])
