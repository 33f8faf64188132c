from collections.abc import Sequence

from mistakebound.classes import Point

from ..bases import ScriptedAdversary


class PointsOfE(ScriptedAdversary):
    """Section 3.1: picks each point of E, with the label 1. The first determines the target.

    Plays: the paper's game on h-prime.
    Guarantee: none.
    """

    families = ("h-prime",)

    def list_scripted_points(self) -> Sequence[Point]:
        return list(self.hypothesis_class.set_e)

    def label(self, x: Point, p: float | None) -> float:
        return x in self.hypothesis_class.set_e
