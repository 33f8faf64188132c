"""Pickles the state of a bot. Two bots with equal snapshots behave identically."""

import io
import pickle
from contextvars import ContextVar
from functools import cache
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakValueDictionary

from mistakebound.classes import HypothesisClass
from mistakebound.common.errors import MistakeboundError
from mistakebound.game.arena import Arena

from ..base import Bot
from ..game import Game

_shared_objects: WeakValueDictionary[int, Any] = WeakValueDictionary()
_restored_bot = ContextVar[Any]("restored_bot")


class SnapshotError(MistakeboundError):
    """The state of a bot cannot be copied."""


def _get_shared(object_id: int) -> Any:
    return _shared_objects[object_id]


def _get_restored_bot() -> Any:
    return _restored_bot.get()


def _get_restored_game() -> Any:
    return _restored_bot.get().game


@cache
def _is_shared(value_type: Any) -> bool:
    return issubclass(value_type, (type, FunctionType, ModuleType, Arena, HypothesisClass))


class SnapshotPickler(pickle.Pickler):
    """Pickles code, arenas and hypothesis classes by reference, and everything else by value."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self._references: dict[int, Any] = {}
        """Keeps the objects that snapshots refer to alive."""
        self._bot: Bot | None = None
        super().__init__(self._buffer, pickle.HIGHEST_PROTOCOL)

    def reducer_override(self, obj: Any) -> Any:
        if not _is_shared(obj.__class__):
            if obj is self._bot:
                return _get_restored_bot, ()
            return (_get_restored_game, ()) if isinstance(obj, Game) else NotImplemented
        if obj is _get_shared:
            return NotImplemented
        if id(obj) not in self._references:
            if isinstance(obj, FunctionType) and obj.__closure__:  # Its cells are mutable state.
                raise SnapshotError(f"it holds the closure {obj.__qualname__}")
            self._references[id(obj)] = _shared_objects[id(obj)] = obj
        return _get_shared, (id(obj),)

    def serialize(self, value: Any) -> bytes:
        """Returns `value` as a pickle. Raises SnapshotError."""
        self._buffer.seek(0)
        self._buffer.truncate()
        self.clear_memo()
        try:
            self.dump(value)
        except Exception as error:  # A `__reduce__` method may raise anything.
            raise SnapshotError(f"the bot's state cannot be copied ({error})") from None
        return self._buffer.getvalue()

    def take_snapshot(self, bot: Bot, extra: Any = None) -> bytes:
        """Returns the attributes of `bot`, without its game, as a pickle. Raises SnapshotError.

        `extra` is pickled with them, and may share objects with them.
        """
        state: Any = object.__getstate__(bot)
        attributes, slots = state if isinstance(state, tuple) else (state, None)
        self._bot = bot
        return self.serialize(({**attributes, "game": None}, slots, extra))


def restore_snapshot(snapshot: bytes, bot_class: type[Bot], game: Game) -> tuple[Any, Any]:
    """Returns a new `bot_class` instance in `game`, and the `extra` value, from `snapshot`."""
    bot = object.__new__(bot_class)
    object.__setattr__(bot, "game", game)
    _restored_bot.set(bot)
    attributes, slots, extra = pickle.loads(snapshot)
    vars(bot).update(attributes, game=game)
    for name, value in slots.items() if slots else ():
        object.__setattr__(bot, name, value)
    return bot, extra
