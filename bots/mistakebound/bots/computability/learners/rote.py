from typing import Literal

from mistakebound.classes import Point

from ...base import Learner
from ..bases import FAMILIES, FamilyRestrictedBot


class Rote(FamilyRestrictedBot, Learner):
    """Section 6's learner: it remembers labels, and predicts `guess` at a new point.

    Plays: the paper's game, on all of its classes.
    Guarantee: none but, with guess 0, a mistake at most for each 1 of the target.
    """

    families = FAMILIES

    def __init__(self, guess: Literal[0, 1] = 0) -> None:
        self.guess = guess
        self.exceptions: set[Point] = set()

    def predict(self, x: Point) -> float:
        return self.guess ^ (x in self.exceptions)

    def update(self, x: Point, y: float) -> None:
        if y != self.guess:
            self.exceptions.add(x)
