from collections import deque
from typing import Annotated

from pydantic import Field

from mistakebound.classes import Point

from .herm import Herm


class HermWindow(Herm):
    """Herm on the last T^(2/3) rounds: this project's variant for low regret on every window.

    Plays: what herm plays.
    Guarantee: none.
    """

    def __init__(self, window: Annotated[int | None, Field(ge=1)] = None) -> None:
        self.window = window or round(self.game.rules.rounds ** (2 / 3))
        self.recent_examples: deque[tuple[Point, float]] = deque()

    @property
    def window_length(self) -> int:
        return min(self.window, self.game.rules.rounds)

    def regret_bound(self, rounds: int) -> float | None:
        return None

    def update(self, x: Point, y: float) -> None:
        super().update(x, y)
        self.recent_examples.append((x, y))
        if len(self.recent_examples) > self.window:
            x, y = self.recent_examples.popleft()
            super().update(x, 1 - y)  # An example with the other label cancels it.
