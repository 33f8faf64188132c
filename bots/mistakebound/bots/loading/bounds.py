"""Reads the bounds that a bot declares in `guarantee` and `regret_bound`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena

from ..game import Game
from .factory import BOT_EXCEPTIONS, BotFactory


class DeclaredBounds(NamedTuple):
    """A bot's declared bounds. None means that it declares no finite bound."""

    guarantee: float | None = None
    """The bound on the score of a whole game."""
    regret_bounds: Sequence[float | None] = ()
    """A learner's regret bound after each queried round."""


def query_declared_bounds(factory: BotFactory, arena: Arena, rounds: list[int]) -> DeclaredBounds:
    """Returns the bounds that a bot from `factory` declares in `arena`, after each of `rounds`.

    A bot that fails to start declares none. Raises BadInput if one of the two hooks raises.
    """
    with factory.isolate_game(0) as copy:
        try:
            bot = factory.create_bot(Game(arena), 0, copy)
        except BOT_EXCEPTIONS:
            return DeclaredBounds()
        try:
            regret_bounds = map(bot.regret_bound, rounds) if bot.role == "learner" else ()
            return DeclaredBounds(_read_bound(bot.guarantee()), [*map(_read_bound, regret_bounds)])
        except BOT_EXCEPTIONS as error:
            cause = factory.create_failure(error).reason
            raise BadInput(f"{factory.name}: guarantee() or regret_bound() {cause}") from None


def _read_bound(bound: Any) -> float | None:
    return float(bound) if bound is not None and math.isfinite(bound) else None
