from functools import cache

from pydantic import PositiveInt

from mistakebound.classes import EMPTY, HypothesisClass, Point, Table, load_class
from mistakebound.classes.computability.blocks import Shape

from ...base import Learner
from ...learners.soa import predict_soa_label
from ..bases import FamilyRestrictedBot


class BudgetSoa(FamilyRestrictedBot, Learner):
    """SOA on the class as it looks when each program runs for only `steps`. Once the sample
    refutes that class, it is SOA on all that the block of the 1s might hold.

    Plays: the paper's game on h-halt, h-halt-dr, h-ext and h-halting.
    Guarantee: at most Ldim mistakes with all of the class's steps; none with fewer.
    """

    families = "h-halt", "h-halt-dr", "h-ext", "h-halting"

    def __init__(self, steps: PositiveInt = 10) -> None:
        blocks, family = self.hypothesis_class, self.game.family
        self.truncated_class = load_class(f"{family}:{blocks.programs},{min(steps, blocks.steps)}")
        self.space = self.truncated_class.version_space()
        self.block: int | None = None
        self.block_class: HypothesisClass = _create_block_class(blocks.tags, blocks.shapes)
        self.block_space = self.block_class.version_space()

    def predict(self, x: Point) -> float:
        if self.space is not EMPTY:
            return predict_soa_label(self.truncated_class, self.space, x)
        if x[0] != self.block:
            return 0
        return predict_soa_label(self.block_class, self.block_space, self._get_tag_index(x))

    def update(self, x: Point, y: float) -> None:
        self.space = self.space.restrict(x, y)
        if y or x[0] == self.block:
            self.block = x[0]
            self.block_space = self.block_space.restrict(self._get_tag_index(x), y)

    def _get_tag_index(self, x: Point) -> int:
        return int(self.hypothesis_class.tags.index(x[1]))


@cache
def _create_block_class(tags: Shape, shapes: tuple[Shape, ...]) -> Table:
    return Table([[tag in shape for tag in tags] for shape in shapes])
