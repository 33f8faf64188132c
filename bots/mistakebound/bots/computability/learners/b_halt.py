from mistakebound.classes.computability.blocks import Shape

from ..bases import TwoMistakeLearner


class HaltB(TwoMistakeLearner):
    """Theorem 23's B. It runs no program.

    Plays: the paper's game on h-halt.
    Guarantee: at most 2 mistakes.
    """

    families = ("h-halt",)

    def guess_shape(self, e: int, tag: int) -> Shape:
        return 0, 1, tag
