from mistakebound.classes import Point

from ..game import Game
from ..strategies.random_points import RandomPoints


class Coin(RandomPoints):
    """Labels random points by a fair coin, so that no learner can beat chance.

    Plays: agnostic games.
    Guarantee: an expected regret of at least 0 under absolute loss.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.agnostic

    def guarantee(self) -> float | None:
        return 0 if self.game.rules.loss_function.is_mistake_probability else None

    def label(self, x: Point, p: float | None) -> float:
        return self.rng.getrandbits(1)
