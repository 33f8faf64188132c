"""Turns an algorithm for weighting losses into one that combines forecasts."""

from typing import Any, NamedTuple, Protocol

from .primitives import Array, compute_dot, each, find_max, find_min
from .rounds import Round, vote

TIE_TOLERANCE = 1e-9
"""Cumulative regrets are tied within this fraction of the largest regret of a round.

Otherwise rounding errors, and so the units of the data, would decide a tie.
"""
_MIN_REGRET = 1e-140
"""The square of a smaller regret could underflow."""


class WeightRule(Protocol):
    """The state of an algorithm that weights experts by its regrets against them."""

    @property
    def weights(self) -> Array:
        """The weights for the next round. None is negative, and they may have any sum."""

    def update(self, regrets: Array) -> None:
        """Updates the weights with the `regrets` of a round, which it may overwrite."""


class Mixture(NamedTuple):
    """The kernel that predicts the mean forecast under the weights of `rule`.

    If it `uses_gradient`, an expert's loss is replaced by the loss's tangent at the prediction. The
    rule then competes with every convex combination of the experts, not only with each expert.
    """

    rule: WeightRule
    uses_gradient: bool

    def predict(self, current: Round) -> float:
        return vote(current, self.rule.weights)

    def learn(self, current: Round, p: float, y: float, loss: Any) -> None:
        forecasts, regrets, awake = current.forecasts, current.regrets, current.awake
        if self.uses_gradient:
            # A rounding error must not choose the slope at a kink, nor tell equal forecasts apart.
            low, high, tolerance = current.limits[0], current.limits[1], current.limits[2]
            slope = loss.differentiate(y if abs(p - y) <= tolerance else p, y)
            slope *= high - low > tolerance and abs(slope) * (high - low) > _MIN_REGRET
            for i in each(regrets):
                regrets[i] = slope * (p - forecasts[i]) * awake[i]
        else:
            for i in each(regrets):
                regrets[i] = loss.evaluate(forecasts[i], y)
            mean_loss = compute_dot(current.weights, regrets)
            for i in each(regrets):
                regrets[i] = (mean_loss - regrets[i]) * awake[i]
        self.rule.update(regrets)


def update_scale(scale: Array, regrets: Array) -> float:
    """Raises `scale[0]` to the largest magnitude among `regrets`, and returns it."""
    result = scale[0] = max(scale[0], find_max(regrets), -find_min(regrets))
    return float(result)
