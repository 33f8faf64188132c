from collections.abc import Sequence
from functools import cached_property

from mistakebound.classes import Point
from mistakebound.solver import OutOfReach, compute_arena_value, find_announcement

from ..base import Adversary
from ..game import Game
from ..strategies.even_splits import EvenSplits
from ..strategies.positions import find_start_position
from .anti_leader import AntiLeader
from .pressure import Pressure


class Optimal(Adversary):
    """Picks the point and the label of highest value, as the solver computes them.

    Plays: every game.
    Guarantee: at least the game's value; where predictions are hidden, on average. Beyond the
    solver's reach it is a heuristic: it splits the version space evenly, or plays as pressure does.
    """

    @classmethod
    def is_heuristic(cls, game: Game) -> bool:
        return find_start_position(game) is None or compute_arena_value(game.arena).value is None

    def guarantee(self) -> float | None:
        position = find_start_position(Game(self.game.arena))
        return None if position is None else position.value()

    def announce(self) -> Sequence[Point]:
        return find_announcement(self.game.arena)

    def pick(self) -> Point:
        try:
            x = self.game.position.best_point()
        except OutOfReach:
            return self.heuristic.pick()
        return self.game.random_point(self.rng) if x is None else x

    def label(self, x: Point, p: float | None) -> float:
        try:
            a, b = self.game.position.stakes(x)
        except OutOfReach:
            return self.heuristic.label(x, p)
        if p is None:  # Against a fair coin, every prediction has an expected loss of 1/2.
            return self.rng.getrandbits(1) if abs(a - b) < 1 else int(b > a)
        return int((1 - p + b, 1 - p) > (p + a, p))

    @cached_property
    def heuristic(self) -> Adversary:
        adversary: Adversary = self.create_fallback_bot(EvenSplits, Pressure, AntiLeader)
        return adversary
