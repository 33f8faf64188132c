import math
from typing import NamedTuple

import numpy as np

from ..game import Game
from ..kernels.bases import AdaptiveAggregator
from ..kernels.mixtures import WeightRule, update_scale
from ..kernels.primitives import Array, add_outer, combine_rows, each, find_max


class Squint(AdaptiveAggregator):
    """Weighs a hypothesis by the mean of eta·exp(eta·R - eta²·V) (Koolen and van Erven, 2015).

    R is the regret against it, V the sum of its squared steps, and eta runs over the G powers of
    1/2 down to about 1/sqrt(T).
    Plays: what hedge plays.
    Guarantee: regret at most eta·V + ln(NG)/eta for each of them, where V ≤ t.
    """

    @classmethod
    def is_default(cls, game: Game) -> bool:
        return not game.rules.dataset  # Its rates depend on the number of rows.

    def create_rule(self, scale: float) -> WeightRule:
        etas, size = self._list_etas(), self.size
        state = np.ones(size), np.zeros(size), np.zeros(size), np.full(1, scale)
        return SquintRule(*state, etas, etas**2, np.zeros((len(etas), size)))

    def compute_unit_bound(self, rounds: int) -> float:
        etas = self._list_etas()
        return float(np.min(etas * rounds + math.log(self.size * len(etas)) / etas))

    def _list_etas(self) -> Array:
        return 0.5 ** np.arange(1, 2 + self.game.rules.rounds.bit_length() // 2)


class SquintRule(NamedTuple):
    """The `sums` and the `squares` of the regrets, which are measured in units of `scale`."""

    weights: Array
    sums: Array
    squares: Array
    scale: Array
    etas: Array
    squared_etas: Array
    terms: Array
    """Working memory, with a row for each eta."""

    def update(self, regrets: Array) -> None:
        scale = update_scale(self.scale, regrets)
        if not scale:
            return
        for i in each(regrets):
            self.sums[i] += regrets[i]
            self.squares[i] += regrets[i] * regrets[i]
        add_outer(self.terms, 0.0, 1 / scale, self.etas, self.sums)
        add_outer(self.terms, 1.0, -1 / scale**2, self.squared_etas, self.squares)
        terms = self.terms.reshape(-1)
        largest = find_max(terms)
        for i in each(terms):
            terms[i] = np.exp(terms[i] - largest)
        combine_rows(self.etas, self.terms, self.weights)
