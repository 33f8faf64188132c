from mistakebound.classes import EMPTY, HypothesisClass, Point, VersionSpace
from mistakebound.solver import compute_class_ldim, compute_house_ldim

from ..base import Learner
from ..game import Game


class StandardOptimal(Learner):
    """Predicts the label that leaves the larger Littlestone dimension (Littlestone, 1988).

    Plays: realizable games that are not proper.
    Guarantee: at most Ldim mistakes. Beyond the solver's reach it plays as halving does.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.realizable and super().supports(game)

    @classmethod
    def is_heuristic(cls, game: Game) -> bool:
        return compute_class_ldim(game.hypothesis_class).value is None

    def guarantee(self) -> float | None:
        return compute_class_ldim(self.game.hypothesis_class).value

    def predict(self, x: Point) -> float:
        return predict_soa_label(self.game.hypothesis_class, self.game.version_space, x)


def predict_soa_label(hypothesis_class: HypothesisClass, space: VersionSpace, x: Point) -> int:
    """Returns the label of `x` that leaves more Ldim in `space`, a subset of `hypothesis_class`."""
    sides = space.split(x)
    if sides[0] is EMPTY or sides[1] is EMPTY:
        return int(sides[0] is EMPTY)
    zeros, ones = sides[0].count(), sides[1].count()
    minority = int((ones or 0) < (zeros or 0))
    # The larger side is searched only as deep as it takes to win. Label 1 wins a tie.
    if (depth := compute_house_ldim(sides[minority]).value) is not None:
        required_depth = int(depth) + minority
        other_depth = compute_house_ldim(sides[1 - minority], required_depth).value
        if other_depth is not None:
            return minority if other_depth < required_depth else 1 - minority
    return 1 - minority if zeros and ones else int(hypothesis_class.evaluate(space.hypothesis(), x))
