import math
from typing import NamedTuple

import numpy as np

from ..kernels.bases import AdaptiveAggregator
from ..kernels.mixtures import TIE_TOLERANCE, WeightRule
from ..kernels.primitives import Array, each
from .adahedge import AdaHedgeRule

_PHI, _ALPHA = 2.37, 1.243


class FlipFlop(AdaptiveAggregator):
    """Alternates between following the leaders and AdaHedge, by their gaps (de Rooij et al., 2014).

    Plays: what hedge plays.
    Guarantee: regret at most 2.82·sqrt(t ln N) + 35.53 ln N + 7.78·sqrt(ln N) + 7.54, and at most
    5.64 times that of following the leaders, plus 3.73.
    """

    is_scale_free = True

    def create_rule(self, scale: float) -> WeightRule:
        hedge = AdaHedgeRule.create(self.size)
        return FlipFlopRule(np.ones(self.size), hedge, np.zeros(1), np.ones(1))

    def compute_unit_bound(self, rounds: int) -> float:
        root = math.sqrt(self.log_size)
        return 2.82 * math.sqrt(rounds) * root + 35.53 * self.log_size + 7.78 * root + 7.54


class FlipFlopRule(NamedTuple):
    """`hedge` has the gap of the rounds that AdaHedge played, and `leader_gap` of the others."""

    weights: Array
    hedge: AdaHedgeRule
    leader_gap: Array
    is_following_leader: Array

    def update(self, regrets: Array) -> None:
        hedge, gap, leader_gap = self.hedge, self.hedge.gap, self.leader_gap
        if self.is_following_leader[0]:
            leader_gap[0] += hedge.add_regrets(regrets, 0.0)
            limit = _PHI / _ALPHA * gap[0] + TIE_TOLERANCE * hedge.scale[0]
            self.is_following_leader[0] = leader_gap[0] <= limit
        else:
            gap[0] += hedge.add_regrets(regrets, gap[0])
            self.is_following_leader[0] = gap[0] > _ALPHA * leader_gap[0]
        hedge.weigh(0.0 if self.is_following_leader[0] else gap[0])
        for i in each(self.weights):
            self.weights[i] = hedge.weights[i]
