from operator import mul

from mistakebound.classes import Point
from mistakebound.classes.builtin.disjunctions import Disjunctions

from ..base import Learner
from ..game import Game


class Perceptron(Learner):
    """Keeps a halfspace, and adds or subtracts each point that it gets wrong (Rosenblatt, 1958).

    Plays: games that are not proper, with binary labels, where a point is a list of numbers.
    Guarantee: at most (D + 1)(4K + 1) mistakes on realizable disjunctions of K of D bits.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        has_vectors = game.hypothesis_class.width is not None
        return has_vectors and game.rules.labels == "binary" and super().supports(game)

    def guarantee(self) -> float | None:
        hypothesis_class = self.game.hypothesis_class
        if not (self.game.rules.realizable and type(hypothesis_class) is Disjunctions):
            return None
        # Novikoff's bound: weights of 2 on the K variables and a bias of -1 have margin 1.
        return (hypothesis_class.width + 1) * (4 * hypothesis_class.max_set_size + 1)

    def start(self) -> None:
        self.weights = [0.0] * (self.game.hypothesis_class.width or 0)
        self.bias = 0.0

    def predict(self, x: Point) -> float:
        self.prediction = int(sum(map(mul, self.weights, _get_features(x))) + self.bias > 0)
        return self.prediction

    def update(self, x: Point, y: float) -> None:
        if step := y - self.prediction:
            pairs = zip(self.weights, _get_features(x), strict=True)
            self.weights = [w + step * value for w, value in pairs]
            self.bias += step


def _get_features(x: Point) -> Point:
    """Returns `x` with 0 for the advice of an expert that is asleep."""
    return [value or 0 for value in x] if None in x else x
