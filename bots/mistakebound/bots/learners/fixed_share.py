import math
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from ..kernels.bases import KernelAggregator, can_use_gradient
from ..kernels.mixtures import Mixture
from ..kernels.primitives import Array, compute_sum, each, find_max, find_min
from ..strategies.weights import Eta, compute_hedge_bound


class FixedShare(KernelAggregator):
    """Hedge that shares out alpha = s/(T-1) of its weight each round (Herbster and Warmuth, 1998).

    On data it tunes eta and alpha to the rounds so far, unless they are given.
    Plays: what hedge plays.
    Guarantee: regret at most sqrt(T((s+1) ln N + (T-1)·H(alpha))/2), even against the best
    sequence of hypotheses with s switches.
    """

    def __init__(
        self,
        switches: Annotated[int, Field(ge=1)] = 4,
        eta: Eta = None,
        alpha: Annotated[float | None, Field(ge=0, lt=1)] = None,
        gradient: bool | None = None,
    ) -> None:
        rules, self.complexity = self.game.rules, math.inf
        gradient = (rules.dataset and eta is None) if gradient is None else gradient
        gradient = gradient and can_use_gradient(self.game)
        self.max_regret = rules.loss_function.lipschitz if gradient else rules.max_loss
        if not rules.dataset:
            switches = min(switches, rules.rounds - 1)
            alpha = switches / max(rules.rounds - 1, 1) if alpha is None else alpha
        if alpha is not None and (eta or not rules.dataset):
            self.complexity = _compute_complexity(self.size, rules.rounds, switches, alpha)
            eta = eta or math.sqrt(8 * self.complexity / rules.rounds)
        self.eta = eta or 0.0
        parameters = self.eta, -1.0 if alpha is None else alpha, switches if alpha != 0 else 0
        rule = FixedShareRule(np.ones(self.size), np.zeros(1), np.zeros(1), *parameters)
        self.kernel = Mixture(rule, gradient)

    def regret_bound(self, rounds: int) -> float | None:
        if math.isinf(self.complexity) or self.game.rules.labels == "unbounded":
            return None
        return compute_hedge_bound(self.complexity, self.eta, rounds, self.max_regret)


def _compute_complexity(size: int, rounds: int, switches: int, alpha: float) -> float:
    """Returns minus the logarithm of the prior of a sequence with at most `switches` switches."""
    count = min(switches, rounds - 1) if alpha else 0
    factors = (count + 1, 1 / size), (count, alpha), (rounds - 1 - count, 1 - alpha)
    return -sum(power * math.log(probability) for power, probability in factors if power)


class FixedShareRule(NamedTuple):
    """Fixed-Share with `eta` and `alpha`, which are tuned to `switches` if 0 and if negative."""

    weights: Array
    round_count: Array
    squared_ranges: Array
    """The sum over the rounds of the squared range of the losses."""
    eta: float
    alpha: float
    switches: int

    def update(self, regrets: Array) -> None:
        weights, largest, s = self.weights, find_max(regrets), self.switches
        self.round_count[0] += 1
        self.squared_ranges[0] += (largest - find_min(regrets)) ** 2
        eta, t = self.eta, self.round_count[0]
        if not eta and self.squared_ranges[0]:
            complexity = (s + 1) * math.log(len(weights)) + s * (1 + math.log(1 + t / max(s, 1)))
            eta = math.sqrt(8 * complexity / self.squared_ranges[0])
        alpha = s / (t + s) if self.alpha < 0 else self.alpha
        for i in each(weights):
            weights[i] *= np.exp(eta * (regrets[i] - largest))
        factor, share = (1 - alpha) / compute_sum(weights), max(alpha / len(weights), 1e-290)
        for i in each(weights):
            weights[i] = factor * weights[i] + share
