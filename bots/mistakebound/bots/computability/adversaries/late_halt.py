from collections.abc import Sequence

from mistakebound.classes import Point
from mistakebound.classes.computability.machine import run_program
from mistakebound.common.errors import BadInput

from ...learners.soa import predict_soa_label
from ..bases import ScriptedAdversary


class LateHalt(ScriptedAdversary):
    """Theorems 23, 29 and 39, and section 5.3: labels a program's first point 1, asks the question
    that decides how the program ends, gives the forced label, and plays on perfectly. The default
    `program` is the last to halt on itself; on h-ext, the last of those that return 1.

    Plays: the paper's game on h-halt, h-halt-dr, h-ext and h-halting.
    Guarantee: none.
    """

    families = "h-halt", "h-halt-dr", "h-ext", "h-halting"

    def __init__(self, program: int | None = None) -> None:
        blocks = self.hypothesis_class
        present = [e for e in range(blocks.programs) if blocks.compute_block(e, blocks.steps)]
        if program is not None and program not in present:
            raise BadInput(f"{blocks.spec} has no hypothesis for program {program}")
        self.program = max(present, key=self._rank_program) if program is None else program

    def _rank_program(self, e: int) -> tuple[bool, bool, int]:
        result = run_program(e, e, self.hypothesis_class.steps)
        return result.halted, result.output == 1 and self.game.family == "h-ext", result.steps

    def list_scripted_points(self) -> Sequence[Point]:
        return [(self.program, tag) for tag in self.hypothesis_class.tags[:2]]

    def label(self, x: Point, p: float | None) -> float:
        if self.game.round > 2:
            return super().label(x, p)
        space = self.game.version_space
        return self.game.round == 1 or predict_soa_label(self.hypothesis_class, space, x)
