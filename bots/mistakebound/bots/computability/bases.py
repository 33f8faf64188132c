"""The base classes of the paper's bots."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from mistakebound.classes import Point
from mistakebound.classes.computability.blocks import Shape

from ..adversaries.optimal import Optimal
from ..base import Bot, Learner
from ..game import Game

FAMILIES = "h-prime", "h-halt", "h-halt-dr", "h-ext", "h-halting", "h-split", "h-init"


class FamilyRestrictedBot(Bot):
    """Plays the paper's game, on the class families in `families`."""

    families: ClassVar[Sequence[str]]

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.family in cls.families and game.rules.is_classic

    @property
    def hypothesis_class(self) -> Any:
        return self.game.hypothesis_class


class TwoMistakeLearner(FamilyRestrictedBot, Learner):
    """The paper's learners B: predict 0, then a guess after one mistake, then the target."""

    def guess_shape(self, e: int, tag: int) -> Shape:
        """Returns the shape to predict after a first mistake at the point [`e`, `tag`]."""
        raise NotImplementedError

    def list_target_shapes(self, e: int) -> Iterable[Shape]:
        """Returns the shapes that the target may have in the block of program `e`."""
        return list(self.hypothesis_class.shapes)

    def guarantee(self) -> float | None:
        return 2

    def start(self) -> None:
        self.mistakes: list[tuple[Point, float]] = []
        self.positive_points: list[Point] = []

    def predict(self, x: Point) -> float:
        return x in self.positive_points

    def update(self, x: Point, y: float) -> None:
        if self.predict(x) != y:
            self.mistakes = [*self.mistakes, (x, y)]
            e, tag = x
            shape = self.guess_shape(e, tag) if len(self.mistakes) == 1 else self._find_target(e)
            self.positive_points = [(e, tag) for tag in shape]

    def _find_target(self, e: int) -> Shape:
        shapes = self.list_target_shapes(e)
        return next(s for s in shapes if all((tag in s) == y for (_, tag), y in self.mistakes))


class ScriptedAdversary(FamilyRestrictedBot, Optimal):
    """Picks the points of a proof, and then plays optimally."""

    def list_scripted_points(self) -> Sequence[Point]:
        """Returns the points to pick first, in order."""
        raise NotImplementedError

    def guarantee(self) -> float | None:
        return None

    def start(self) -> None:
        self.points = list(self.list_scripted_points())[::-1]

    def pick(self) -> Point:
        return self.points.pop() if self.points else super().pick()
