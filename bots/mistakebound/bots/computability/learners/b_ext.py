from collections.abc import Iterable

from pydantic import PositiveInt

from mistakebound.classes.computability.blocks import Shape
from mistakebound.classes.computability.machine import run_program

from ..bases import TwoMistakeLearner


class ExtB(TwoMistakeLearner):
    """Appendix B.1's B. It must know what a program returns on itself, so it runs the program for
    `steps`: by default, all of the class's.

    Plays: the paper's game on h-ext.
    Guarantee: at most 2 mistakes; none with fewer steps, or as printed.
    """

    families = ("h-ext",)

    def __init__(self, steps: PositiveInt | None = None, printed: bool = False) -> None:
        max_steps = self.hypothesis_class.steps
        self.steps, self.printed = min(steps or max_steps, max_steps), printed

    def guarantee(self) -> float | None:
        return None if self.printed or self.steps < self.hypothesis_class.steps else 2

    def guess_shape(self, e: int, tag: int) -> Shape:
        if tag != 1:
            return 1, tag
        match run_program(e, e, self.steps).output:
            case 1:
                return 1, 5
            case 0:
                return (1, 13) if self.printed else (1, 3, 13)
        return 1, 3

    def list_target_shapes(self, e: int) -> Iterable[Shape]:
        return *self.hypothesis_class.compute_block(e, self.steps), *super().list_target_shapes(e)
