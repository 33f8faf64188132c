"""Base classes for learners that predict a weighted mean of a listed class's hypotheses."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes import Hypothesis, Point
from mistakebound.common.coercion import coerce_floats
from mistakebound.common.errors import IllegalMove
from mistakebound.common.formatting import format_value

from .base import Learner
from .game import Game

Array = NDArray[Any]


class Aggregator(Learner):
    """A learner that treats each hypothesis in the class's `listing` as an expert.

    Define `weights`, and also `learn` if the weights depend on more than the cumulative losses.
    If predictions are proper and the class accepts no weights, it samples a hypothesis by weight.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.predictions != "label" and game.hypothesis_class.is_listed

    @cached_property
    def size(self) -> int:
        """The number of hypotheses."""
        return len(self.game.hypothesis_class.listing)

    @cached_property
    def log_size(self) -> float:
        """The natural logarithm of `size`."""
        return math.log(self.size)

    def weights(self) -> Array:
        """Returns one weight for each hypothesis, on any scale. It may be an attribute instead."""
        raise NotImplementedError("this aggregator must define weights(), or set self.weights")

    def learn(self, losses: Array) -> None:
        """Called after each round, with the `losses` of the hypotheses in that round."""

    def predict(self, x: Point) -> float:
        if math.isnan(p := self.game.hypothesis_class.vote(read_weights(self), x)):
            raise IllegalMove("its weights are all 0, or not finite; scale the largest to 1")
        return p

    def propose(self) -> Hypothesis:
        hypothesis_class, weights = self.game.hypothesis_class, read_weights(self)
        if hypothesis_class.accepts_weights:
            return weights
        cumulative_weights = weights.cumsum()
        threshold = cumulative_weights[-1] * (1 - self.rng.random())
        return hypothesis_class.listing[int(cumulative_weights.searchsorted(threshold))]

    def update(self, x: Point, y: float) -> None:
        advice = self.game.hypothesis_class.column(x)
        self.learn(self.game.rules.loss_function.compute_losses(advice, y))


class ByLosses(Aggregator):
    """An aggregator whose weights depend only on the cumulative losses and the round.

    Define `weigh`. It must be vectorized, because a dataset is evaluated in blocks of rounds.
    """

    def weigh(self, losses: Array, round: Any) -> Array:
        """Returns weights with the shape of `losses`.

        Args:
            losses: Each hypothesis's cumulative loss before the round. A block has one row for
                each round.
            round: The round number, from 1. For a block, a column of round numbers.
        """
        raise NotImplementedError("this aggregator must define weigh(losses, round)")

    def weights(self) -> Array:
        return self.weigh(self.game.losses, self.game.round)

    update = Learner.update


def read_weights(bot: Aggregator) -> Array:
    """Returns the weights of `bot`, from its method or its attribute. Raises IllegalMove."""
    weights: Any = bot.weights
    weights = weights() if callable(weights) else weights
    size = len(bot.game.hypothesis_class.listing)
    if type(weights) is np.ndarray and weights.shape == (size,):
        return weights
    if (numbers := coerce_floats(weights, size)) is None:
        value = format_value(weights)
        raise IllegalMove(f"its weights are {value}; they must be {size} finite numbers")
    return np.array(numbers)
