"""The adversary of a data arena. It is no house bot, since it runs only beside the referee."""

from mistakebound.bots import Adversary
from mistakebound.bots.loading.factory import BotFactory
from mistakebound.classes import Point
from mistakebound.classes.points import ArrayPoints
from mistakebound.game.data_arena import DataArena
from mistakebound.leaderboard.ranking.entries import DATA_ADVERSARY


class _DataAdversary(Adversary):
    def __init__(self, arena: DataArena) -> None:
        self._points, self._labels = ArrayPoints(arena.points), arena.labels

    def pick(self) -> Point:
        return self._points[self.game.round - 1]

    def label(self, x: Point, p: float | None) -> float:
        return float(self._labels[self.game.round - 1])


def create_data_factory(arena: DataArena) -> BotFactory:
    """Returns a factory of adversaries that play the rows of `arena` in order."""
    return BotFactory(DATA_ADVERSARY, _DataAdversary, {"arena": arena})
