"""Base classes for the house learners whose step is a kernel."""

import math
from typing import Any

import numpy as np

from mistakebound.classes import Point

from ..aggregators import Aggregator, Array
from ..game import Game
from .mixtures import Mixture, WeightRule
from .rounds import Kernel, Round, load_forecasts


class KernelAggregator(Aggregator):
    """An aggregator that keeps all of its state in `kernel`."""

    kernel: Kernel

    @classmethod
    def is_default(cls, game: Game) -> bool:
        return True

    def weights(self) -> Array:
        return self._play_round(np.zeros(self.size))[0].weights

    def predict(self, x: Point) -> float:
        current, p = self._play_round(self.game.hypothesis_class.get_advice(x))
        self._last_round = x, current, p
        low, high = self.game.rules.limits
        return min(max(p, low), high)

    def update(self, x: Point, y: float) -> None:
        last_x, current, p = vars(self).pop("_last_round", (None, None, None))
        if last_x is not x:
            current, p = self._play_round(self.game.hypothesis_class.get_advice(x))
        self.kernel.learn(current, p, y, self.game.rules.loss_function)

    def _play_round(self, forecasts: Array) -> tuple[Round, float]:
        vars(self).pop("_last_round", None)  # The kernel may overwrite its working memory.
        load_forecasts(current := Round.create(self.size), np.asarray(forecasts, float))
        return current, self.kernel.predict(current)


def can_use_gradient(game: Game) -> bool:
    """Whether a weighted mean is played in `game`, and not one hypothesis sampled by weight."""
    return game.rules.predictions != "proper" or game.hypothesis_class.accepts_weights


class AdaptiveAggregator(KernelAggregator):
    """An aggregator that predicts a weighted mean, under the weights of the rule that it creates.

    `gradient` selects the gradient trick. By default it is used wherever the loss is curved.
    """

    is_scale_free = False
    """Whether the rule ignores its `scale`, so that its bound holds on a dataset too."""

    def __init__(self, gradient: bool | None = None) -> None:
        rules, loss = self.game.rules, self.game.rules.loss_function
        if gradient is None:
            is_linear = loss.is_linear_on_binary_labels and rules.labels == "binary"
            gradient = rules.dataset or (not is_linear and math.isfinite(loss.lipschitz))
        gradient = gradient and can_use_gradient(self.game)
        self.max_regret = loss.lipschitz if gradient else loss.max_value
        """The most that the rule's regret can change in a round."""
        if rules.labels == "unbounded" or (rules.dataset and not self.is_scale_free):
            self.max_regret = math.inf  # Real data seldom spans its whole range.
        scale = self.max_regret if math.isfinite(self.max_regret) else 0
        self.kernel = Mixture(self.create_rule(float(scale)), gradient)

    def create_rule(self, scale: float) -> WeightRule:
        """Returns the rule for regrets of at most `scale`. If that is 0, the rule estimates it."""
        raise NotImplementedError

    def compute_unit_bound(self, rounds: int) -> Any:
        """Returns the regret bound after `rounds` for losses in [0, 1]."""
        raise NotImplementedError

    def regret_bound(self, rounds: int) -> float | None:
        if math.isinf(self.max_regret):
            return None
        return float(self.max_regret * self.compute_unit_bound(rounds))
