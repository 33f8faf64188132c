from mistakebound.classes.computability.blocks import Shape

from ..bases import TwoMistakeLearner


class DecidableHaltB(TwoMistakeLearner):
    """Theorem 39's B. It runs no program.

    Plays: the paper's game on h-halt-dr.
    Guarantee: at most 2 mistakes.
    """

    families = ("h-halt-dr",)

    def guess_shape(self, e: int, tag: int) -> Shape:
        return (1, 3) if tag == 3 else (1, 5, tag)
