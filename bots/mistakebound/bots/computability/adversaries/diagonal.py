from collections.abc import Sequence

from mistakebound.classes import Point
from mistakebound.classes.computability.partition import count_points_before, get_point_range
from mistakebound.common.errors import BadInput

from ..bases import ScriptedAdversary


class Diagonal(ScriptedAdversary):
    """Theorem 30: picks the range of points that was built against one learner. `against` is
    that learner's index in the spec, from 0.

    Plays: the paper's game on h-split.
    Guarantee: M+1 mistakes from that learner, given the rounds; none from any other.
    """

    families = ("h-split",)

    def __init__(self, against: int = 0) -> None:
        spec = self.hypothesis_class.spec
        mistakes = int(spec.partition(":")[2].partition(",")[0])
        if against < 0 or count_points_before(against + mistakes) >= self.hypothesis_class.domain:
            raise BadInput(f"{spec} names no learner {against}; the first is 0")
        self.point_range = get_point_range(against, mistakes)

    def list_scripted_points(self) -> Sequence[Point]:
        return self.point_range

    def label(self, x: Point, p: float | None) -> float:
        # Only the range's own hypothesis labels any of its points 1.
        if self.game.round <= len(self.point_range):
            return int(self.hypothesis_class.column(x).any())
        return super().label(x, p)
