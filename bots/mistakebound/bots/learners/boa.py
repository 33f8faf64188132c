from typing import NamedTuple, Self

import numpy as np

from ..game import Game
from ..kernels.bases import AdaptiveAggregator
from ..kernels.mixtures import WeightRule
from ..kernels.primitives import Array, each
from ..strategies.second_order import Rates, compute_second_order_bound


class BernsteinAggregation(AdaptiveAggregator):
    """Weighs a hypothesis by eta·exp(eta·Σ(r - eta·r²)), with its own eta (Wintenberger, 2017).

    r is the regret against it in a round.
    Plays: what hedge plays.
    Guarantee: regret at most about 3·sqrt(t ln N), plus a term in sqrt(t / ln N)·ln ln t.
    """

    @classmethod
    def is_default(cls, game: Game) -> bool:
        return game.rules.dataset

    def create_rule(self, scale: float) -> WeightRule:
        return BernsteinRule.create(self.size, scale)

    def compute_unit_bound(self, rounds: int) -> float:
        return compute_second_order_bound(self.size, rounds)


class BernsteinRule(NamedTuple):
    """The `sums` of the regrets, each minus its second-order term."""

    weights: Array
    sums: Array
    rates: Rates

    @classmethod
    def create(cls, size: int, scale: float) -> Self:
        """Returns the initial state for `size` experts and the prior `scale`."""
        return cls(np.ones(size), np.zeros(size), Rates.create(size, scale))

    def update(self, regrets: Array) -> None:
        if self.rates.update(regrets):
            for i in each(regrets):
                self.sums[i] += regrets[i] * (1 - self.rates.previous[i] * regrets[i])
            self.rates.set_weights(self.sums, self.weights)
