from typing import NamedTuple

import numpy as np

from ..game import Game
from ..kernels.bases import AdaptiveAggregator
from ..kernels.mixtures import WeightRule
from ..kernels.primitives import Array, each
from ..strategies.second_order import Rates, compute_second_order_bound


class MLProd(AdaptiveAggregator):
    """Multiplies a weight by 1 + eta·r, with its own eta (Gaillard, Stoltz and van Erven, 2014).

    r is the regret against the hypothesis in a round. This is their Adapt-ML-Prod.
    Plays: what hedge plays.
    Guarantee: that of boa.
    """

    @classmethod
    def is_default(cls, game: Game) -> bool:
        return game.rules.dataset

    def create_rule(self, scale: float) -> WeightRule:
        return MLProdRule(np.ones(self.size), np.zeros(self.size), Rates.create(self.size, scale))

    def compute_unit_bound(self, rounds: int) -> float:
        return compute_second_order_bound(self.size, rounds)


class MLProdRule(NamedTuple):
    """The `sums` of ln(1 + eta·r)/eta, so that a change of eta raises the product to a power."""

    weights: Array
    sums: Array
    rates: Rates

    def update(self, regrets: Array) -> None:
        if self.rates.update(regrets):
            for i in each(regrets):
                eta = self.rates.previous[i]
                self.sums[i] += np.log(1 + eta * regrets[i]) / eta
            self.rates.set_weights(self.sums, self.weights)
