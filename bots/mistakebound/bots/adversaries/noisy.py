from typing import Annotated

from pydantic import Field

from mistakebound.classes import Point

from ..game import Game
from ..strategies.random_points import RandomPoints

Probability = Annotated[float, Field(ge=0, le=1)]


class Noisy(RandomPoints):
    """Labels random points by one random hypothesis, and flips each label with some probability.

    Plays: agnostic games.
    Guarantee: none.
    """

    def __init__(self, noise: Probability = 0.1) -> None:
        self.noise = noise
        self.target = self.game.hypothesis_class.random_hypothesis(self.rng)

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.agnostic

    def label(self, x: Point, p: float | None) -> float:
        y = self.game.hypothesis_class.evaluate(self.target, x)
        return 1 - y if self.rng.random() < self.noise else y
