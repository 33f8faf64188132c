from mistakebound.classes import Point

from ..base import Learner
from ..game import Game


class Halving(Learner):
    """Predicts the majority vote of the version space (Barzdin and Freivalds, 1972).

    Plays: realizable games that are not proper, on classes that can be counted.
    Guarantee: at most floor(log2 N) mistakes, for N hypotheses.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        is_supported = game.rules.realizable and game.hypothesis_class.is_countable
        return is_supported and super().supports(game)

    def guarantee(self) -> float | None:
        return (self.game.hypothesis_class.size or 1).bit_length() - 1

    def predict(self, x: Point) -> float:
        zeros, ones = (side.count() or 0 for side in self.game.version_space.split(x))
        return int(ones >= zeros)
