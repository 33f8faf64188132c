from functools import cached_property

import numpy as np

from mistakebound.classes import Point

from ..aggregators import Array
from ..game import Game
from ..strategies.transductive import OracleLearner


class Playout(OracleLearner):
    """Labels the future points at random, and calls ERM for the cost of each label now.

    Plays: agnostic games on an announced sequence, binary and absolute, with probabilities.
    Guarantee: the game's value on average, unless the adversary sees p first.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        rules = game.rules
        return rules.is_forecasting and rules.announce == "sequence" and super().supports(game)

    @cached_property
    def sequence_indices(self) -> Array:
        return np.array([self.index_by_point[x] for x in self.game.announced or ()])

    def draw_labels(self, count: int) -> Array:
        """Returns `count` independent, uniformly random labels."""
        return self.numpy_rng.random(count) < 0.5

    def predict(self, x: Point) -> float:
        future, index = self.sequence_indices[self.game.round :], self.index_by_point[x]
        signs = 1 - 2 * self.draw_labels(len(future))
        costs = self.costs + np.bincount(future, signs, len(self.costs))
        costs[index] += 1
        _, cost_after_zero = self.erm(costs)
        costs[index] -= 2
        cost_after_one = 1 + self.erm(costs)[1]
        return min(max((1 + cost_after_zero - cost_after_one) / 2, 0), 1)
