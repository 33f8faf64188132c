import math
from itertools import compress

from mistakebound.classes import Point

from ..base import Learner
from ..game import Game


class Winnow(Learner):
    """Doubles or halves the weights of the active variables after a mistake (Littlestone, 1988).

    Plays: disjunctions, conjunctions and experts, unless agnostic or proper.
    Guarantee: at most 2 + 3K(1 + log2 D) mistakes for K relevant variables of D, if realizable.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        is_supported = game.family in ("disjunctions", "conjunctions", "experts")
        return is_supported and not game.rules.agnostic and super().supports(game)

    def guarantee(self) -> float | None:
        k = getattr(self.game.hypothesis_class, "max_set_size", 1)
        bound = 2 + 3 * k * (1 + math.log2(len(self.weights)))
        return bound if self.game.rules.realizable else None

    def start(self) -> None:
        self.weights = [1.0] * (self.game.hypothesis_class.width or 0)
        # A conjunction is a disjunction with every bit and every label flipped.
        self.flip = int(self.game.family == "conjunctions")

    def predict(self, x: Point) -> float:
        self.active = [1 - bit for bit in x] if self.flip else x
        self.reaches_threshold = sum(compress(self.weights, self.active)) >= len(self.weights)
        return self.reaches_threshold ^ self.flip

    def update(self, x: Point, y: float) -> None:
        if self.reaches_threshold ^ self.flip != y:
            for i in compress(range(len(self.weights)), self.active):
                self.weights[i] *= 0.5 if self.reaches_threshold else 2
