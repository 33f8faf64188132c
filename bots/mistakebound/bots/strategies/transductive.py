"""The base class of learners that know their points in advance and call an ERM oracle."""

from functools import cached_property

import numpy as np

from mistakebound.classes import Point
from mistakebound.classes.oracles import Oracle

from ..aggregators import Array
from ..base import Learner
from ..game import Game


class OracleLearner(Learner):
    """Keeps the sample as `costs`: for each distinct point, the cost of predicting 1 over 0."""

    @classmethod
    def supports(cls, game: Game) -> bool:
        rules, has_erm = game.rules, game.hypothesis_class.erm_limit is None
        is_supported = rules.labels == "binary" and rules.loss_function.is_mistake_probability
        return is_supported and has_erm and super().supports(game)

    @cached_property
    def index_by_point(self) -> dict[Point, int]:
        """The index of each point that the adversary may pick."""
        points = self.game.announced or self.game.hypothesis_class.point_listing
        return {x: index for index, x in enumerate(dict.fromkeys(points))}

    @cached_property
    def costs(self) -> Array:
        return np.zeros(len(self.index_by_point))

    @cached_property
    def erm(self) -> Oracle:
        return self.game.hypothesis_class.oracle(list(self.index_by_point))

    def update(self, x: Point, y: float) -> None:
        self.costs[self.index_by_point[x]] += 1 - 2 * y
