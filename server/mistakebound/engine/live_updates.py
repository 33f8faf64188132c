"""Updates for spectators of a game in progress. They contain finished rounds only."""

from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

from mistakebound.game.record import Moves
from mistakebound.game.referee import Referee


class LiveUpdate(NamedTuple):
    """The `moves` of the rounds from `start_index` on. An index of 0 starts a new game."""

    start_index: int
    moves: Moves


class LiveUpdateEmitter:
    """Calls `on_update` every `interval_seconds`, for one game of a batch at a time.

    A batch that ends within the first interval emits nothing.
    """

    def __init__(
        self, on_update: Callable[[LiveUpdate], None], interval_seconds: float = 0.5
    ) -> None:
        self._on_update, self._interval_seconds = on_update, interval_seconds
        self._next_time, self._emitted_count = monotonic() + interval_seconds, 0
        self._referee: Referee | None = None

    def poll_game(self, referee: Referee) -> None:
        """Emits an update if one is due. Switches to `referee` once the current game is over."""
        if monotonic() < self._next_time:
            return
        if self._referee is None or self._referee.next_move is None:
            self._referee, self._emitted_count = referee, 0
        game = self._referee
        new = slice(self._emitted_count, len(game.labels))
        announced = None if self._emitted_count else game.announced
        moves = Moves(announced, game.points[new], game.predictions[new], game.labels[new], [])
        self._on_update(LiveUpdate(self._emitted_count, moves))
        if moves.labels:  # Waiting after an empty update would keep a slow game one round behind.
            self._emitted_count, self._next_time = new.stop, monotonic() + self._interval_seconds
