"""The base class of adversaries that pick random points."""

from collections.abc import Sequence

from mistakebound.classes import Point

from ..base import Adversary


class RandomPoints(Adversary):
    """Announces and picks random points. A subclass defines `label`, and may override `pick`."""

    def announce(self) -> Sequence[Point]:
        return self.game.random_announcement(self.rng)

    def pick(self) -> Point:
        return self.game.random_point(self.rng)
