"""Plays a bot over a websocket, and reconnects after a lost connection or a server restart."""

import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn, Protocol

from pydantic_core import from_json, to_json
from websockets.exceptions import WebSocketException

from mistakebound.classes import HypothesisClass
from mistakebound.common.errors import BadInput, format_suggestion
from mistakebound.protocol.arena_serialization import describe_withheld_arenas, deserialize_arena

from ..loading.factory import BotFactory
from .connection import Connection
from .dispatcher import Message, MessageDispatcher, create_hello
from .urls import get_websocket_url, require_secure_url

_logger = logging.getLogger("mistakebound")
_RETRY_SECONDS, _FIRST_TIMEOUT_SECONDS = 0.25, 30
_CONNECTION_ERRORS = OSError, WebSocketException, ValueError
_FrameHandler = Callable[[list[Message], int], Iterator[bytes]]


class BotAdapter(Protocol):
    """The interface between the client and a bot, whose first message is `hello`."""

    hello: Message

    def enter_arenas(self, welcome: Message) -> list[str]:
        """Discards all games, and returns the names of the arenas in `welcome` that it plays."""

    def generate_reply_frames(self, messages: list[Message], max_frame: int) -> Iterator[bytes]:
        """Yields the replies to `messages` in frames of at most `max_frame` bytes."""


class PythonBotAdapter:
    """The BotAdapter that plays bots from `factory` in this process, `max_games` at once.

    `classes` are local copies of class files, which replace the server's tables.
    """

    def __init__(self, factory: BotFactory, max_games: int, classes: Sequence[HypothesisClass]):
        self.hello = create_hello(factory.name, factory.bot_class.role, max_games, factory.copies)
        self._factory, self._classes = factory, classes

    def enter_arenas(self, welcome: Message) -> list[str]:
        arenas = [deserialize_arena(info, self._classes) for info in welcome["arenas"]]
        self._dispatcher = MessageDispatcher(lambda _: self._factory, {a.name: a for a in arenas})
        return self._factory.list_supported_arenas(arenas)

    def generate_reply_frames(self, messages: list[Message], max_frame: int) -> Iterator[bytes]:
        return self._dispatcher.generate_reply_frames(messages, max_frame)


@dataclass
class WebSocketClient:
    """Plays `bot` at `server_url` under `name` and `version`, authenticated by any `token`."""

    bot: BotAdapter
    server_url: str
    name: str
    version: str
    token: str | None = None
    arenas: Sequence[str] = ()
    """The arenas to enter; by default all that the bot supports."""
    practice: str | None = None
    """The house bot to play unranked games against."""
    on_event: Callable[[Message], None] = lambda message: None
    """Receives each `enter`, `end`, `review`, `goodbye` and `error`, and `lost` after a drop."""
    is_leaving: bool = False
    """Set it to stop after the games in progress. A signal handler may set it."""

    _handshake_count: int = 0
    _session: str | None = None
    _arena_names: Sequence[str] = ()
    _reconnect_seconds: float = 0
    _timeout: float = _FIRST_TIMEOUT_SECONDS

    @property
    def has_entered(self) -> bool:
        """Whether any connection has completed the handshake."""
        return self._handshake_count > 0

    def run(self) -> None:
        """Plays until the bot has left or its practice ends. Raises BadInput if it is refused."""
        if self.token:
            require_secure_url(self.server_url)
        disconnect_time = 0.0
        while True:
            previous_count = self._handshake_count
            try:
                return self._connect_and_play(self.bot.generate_reply_frames)
            except BadInput:  # It is a ValueError too.
                raise
            except _CONNECTION_ERRORS as error:
                if self.practice or not self.has_entered:
                    hint = "is `mistakebound serve` running there?"
                    raise BadInput(f"cannot reach {self.server_url} ({error}); {hint}") from None
                if was_connected := self._handshake_count > previous_count:
                    disconnect_time = time.monotonic()
                    self.on_event({"type": "lost"})
                has_expired = time.monotonic() > disconnect_time + self._reconnect_seconds
                if self.is_leaving and (has_expired or isinstance(error, ConnectionRefusedError)):
                    return None
            time.sleep(_RETRY_SECONDS / 10 if was_connected else _RETRY_SECONDS)

    def resign(self) -> None:
        """Resigns the games that an interrupted `run` left, and receives their results."""
        self.is_leaving = True
        with suppress(*_CONNECTION_ERRORS):
            self._connect_and_play(_resign_games)

    def _connect_and_play(self, handle_frame: _FrameHandler) -> None:
        with Connection(get_websocket_url(self.server_url), self._timeout) as connection:
            self._play_session(connection, handle_frame)

    def _play_session(self, connection: Connection, handle_frame: _FrameHandler) -> None:
        texts = connection.receive_texts()
        name = re.sub(r"[^\w .:=,+-]|^\W", "_", self.name)[:64]
        hello = self.bot.hello | {"name": name, "version": self.version, "arenas": "ask"}
        options = {"token": self.token, "session": self._session, "practice": self.practice}
        connection.send(to_json(hello | {key: value for key, value in options.items() if value}))
        welcome = from_json(next(filter(None, texts)))
        if self.is_leaving and welcome.get("session") != self._session:
            return
        self._enter_arenas(connection, welcome)
        has_sent_leave = False
        for text in texts:
            if self.is_leaving and not has_sent_leave:
                connection.send(to_json({"type": "leave"}))
                has_sent_leave = True
            content = from_json(text) if text else []
            messages = content if isinstance(content, list) else [content]
            for frame in handle_frame(messages, welcome["max_frame"]):
                connection.send(frame)
            for message in messages:
                if message["type"] == "error" and message["code"] in ("arena", "limit", "name"):
                    self._raise_refusal(message)
                if message["type"] in ("end", "review", "error", "goodbye"):
                    self.on_event(message)
                    if message.get("last") or message["type"] == "goodbye":
                        return

    def _raise_refusal(self, error: Message) -> NoReturn:
        raise BadInput(f"the server refused {self.name}: {error['message']}")

    def _enter_arenas(self, connection: Connection, welcome: Message) -> None:
        if welcome["type"] == "error":
            self._raise_refusal(welcome)
        offered = {info["name"]: info for info in welcome["arenas"]}
        withheld = welcome.get("withheld", {})
        for name in self.arenas:
            if name in withheld:
                raise BadInput(describe_withheld_arenas({name: withheld[name]}))
            if name not in offered:
                hint = format_suggestion(name, offered)
                raise BadInput(f"the server has no arena {name!r}; {hint}")
        requested = self.arenas or offered
        if welcome["session"] != self._session:
            arenas = [offered[name] for name in requested]
            self._arena_names = self.bot.enter_arenas(welcome | {"arenas": arenas})
            self._session = welcome["session"]
            if withheld and not self.arenas:
                _logger.warning(
                    "%s skips arenas: %s", self.name, describe_withheld_arenas(withheld)
                )
        if not requested:
            raise BadInput(f"the server has no arena for the role of {self.name}")
        if not self._arena_names:
            raise BadInput(f"{self.name} supports none of the arenas {', '.join(requested)}")
        connection.send(to_json({"type": "enter", "arenas": self._arena_names}))
        self._handshake_count += 1
        if not self.practice:  # A practice session cannot resume, so it keeps the long timeout.
            self._reconnect_seconds = welcome["clock"]["reconnect"]
            connection.timeout = self._timeout = _compute_timeout(self._reconnect_seconds)
        names = {"name": welcome["name"], "arenas": self._arena_names, "session": self._session}
        self.on_event({"type": "enter", **names})


def _compute_timeout(reconnect_seconds: float) -> float:
    """Returns a timeout that allows two more attempts within the server's `reconnect_seconds`."""
    return min(reconnect_seconds / 3, 5) if reconnect_seconds >= 1 else _FIRST_TIMEOUT_SECONDS


def _resign_games(messages: list[Message], max_frame: int) -> Iterator[bytes]:
    resignation = {"type": "resign", "reason": "was stopped by its owner"}
    if requests := [message for message in messages if "round" in message]:
        yield to_json([resignation | {"game": r["game"], "round": r["round"]} for r in requests])
