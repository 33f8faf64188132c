from mistakebound.classes import Point

from ...base import Learner
from ...learners.soa import predict_soa_label
from ..bases import FamilyRestrictedBot


class LearnerA(FamilyRestrictedBot, Learner):
    """Section 3.1's A: SOA, unless the first example is a point of E labelled 1. Then it predicts
    1 only where it has seen a 1. As printed, it predicts 0 once no threshold is left.

    Plays: the paper's game on h-prime.
    Guarantee: at most D mistakes, but not anytime optimal. As printed, none.
    """

    families = ("h-prime",)

    def __init__(self, printed: bool = False) -> None:
        self.printed, self.is_first_round = printed, True
        self.positive_points: list[Point] = []

    def guarantee(self) -> float | None:
        return None if self.printed else self.hypothesis_class.depth

    def predict(self, x: Point) -> float:
        space = self.game.version_space
        if self.printed and space.hypothesis() == "E":  # It is listed last.
            return 0
        if self.positive_points:
            return x in self.positive_points
        return predict_soa_label(self.hypothesis_class, space, x)

    def update(self, x: Point, y: float) -> None:
        if y and x in self.hypothesis_class.set_e and (self.is_first_round or self.positive_points):
            self.positive_points = sorted({*self.positive_points, x})
        self.is_first_round = False
