"""The games in progress that spectators can watch."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mistakebound.engine.live_updates import LiveUpdate
from mistakebound.game.record import Moves


@dataclass
class LiveGame:
    """The `moves` so far of a game in `arena`, which spectators look up by `key`."""

    arena: str
    learner: str | None = None
    adversary: str | None = None
    """A name is None where a connected bot could otherwise look up its opponent."""
    is_listed: bool = True
    key: str = field(default_factory=lambda: secrets.token_hex(12))
    moves: Moves = field(default_factory=lambda: Moves(None, [], [], [], []))
    update_count: int = 0


class LiveGameRegistry:
    """Holds the live games by key, and calls `on_change` when one is added or removed."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.games: dict[str, LiveGame] = {}
        self._on_change = on_change

    @contextmanager
    def track_game(self, game: LiveGame) -> Iterator[Callable[[LiveUpdate], None]]:
        """Yields the handler for updates of `game`, which is visible from its first update."""

        def apply_update(update: LiveUpdate) -> None:
            old, new = game.moves, update.moves
            game.update_count += 1
            game.moves = new
            if update.start_index:
                points, labels = [*old.points, *new.points], [*old.labels, *new.labels]
                predictions = [*old.predictions, *new.predictions]
                game.moves = Moves(old.announced, points, predictions, labels, [])
            if game.key not in self.games:
                self.games[game.key] = game
                self._on_change()

        try:
            yield apply_update
        finally:
            if self.games.pop(game.key, None):
                self._on_change()
