from contextlib import suppress
from typing import Annotated

from pydantic import Field

from mistakebound.classes import Point
from mistakebound.classes.computability.enumerated import Enumerated, Enumeration
from mistakebound.solver import Budget, OutOfReach

from ...base import Learner
from ...game import Game
from ..dovetailing import MAX_STEPS, find_deeper_label


class Dovetail(Learner):
    """Corollary 28: the predictor of Theorem 26, which is shown the class only as an enumeration.
    Where a search exceeds its `steps`, it follows the first consistent hypothesis.

    Plays: the paper's game on h-halting, h-split and enumerated classes of Ldim 1.
    Guarantee: at most 1 mistake where Ldim is 1, if its steps cover each search that ends.
    """

    def __init__(self, steps: Annotated[int, Field(ge=1, le=MAX_STEPS)] = 1_000_000) -> None:
        self.steps, self.dimension = steps, 1
        self.sample: dict[Point, float] = {}
        self.refuted: set[int] = set()

    @classmethod
    def supports(cls, game: Game) -> bool:
        hypotheses = game.hypothesis_class
        is_enumerated = isinstance(hypotheses, Enumerated) and hypotheses.ldim == 1
        return (is_enumerated or game.family in ("h-halting", "h-split")) and game.rules.is_classic

    def predict(self, x: Point) -> float:
        self.prediction = self.sample[x] if x in self.sample else self._search_label(x)
        return self.prediction

    def update(self, x: Point, y: float) -> None:
        # Sorting the sample and deleting the prediction lets an audit merge more states.
        self.sample = dict(sorted({**self.sample, x: y}.items()))
        self.dimension &= vars(self).pop("prediction") == y

    def _search_label(self, x: Point) -> int:
        enumeration = Enumeration.from_class(self.game.hypothesis_class)
        for depth in range(self.dimension, -1, -1):
            sample, budget = list(self.sample.items()), Budget(self.steps)
            with suppress(OutOfReach):
                return find_deeper_label(enumeration, sample, x, depth, budget, self.refuted)
        return 0
