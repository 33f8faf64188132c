"""Translates the server's messages into calls of a bot's hooks. It does no I/O."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from time import monotonic
from typing import Any

from pydantic_core import to_json

from mistakebound.classes import Point
from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena
from mistakebound.game.extensions import list_known_extensions
from mistakebound.protocol.messages import MAX_REPLY_DELAY_SECONDS, VERSION
from mistakebound.protocol.resignations import create_resignation

from ..driver import BotDriver
from ..game import Game
from ..isolation.copies import BotCopy, CopyProvider
from ..isolation.scopes import HOST_SCOPE
from ..loading.factory import BOT_EXCEPTIONS, BotFactory
from ..loading.snapshots import SnapshotError
from .cloning import SuspendedGame, TrackedGame

Message = dict[str, Any]
_REQUEST_TYPES = frozenset({"announce", "propose", "predict", "pick", "label", "state"})


def create_hello(name: str, role: str, max_games: int, copies: CopyProvider | None) -> Message:
    """Returns the `hello` of a bot with this `name` and `role` that plays `max_games` at once.

    It opts into `load` requests if the bot's `copies` are slow to import.
    """
    identity = {"name": name, "version": "0", "role": role}
    options = {"arenas": "ask", "games": max_games, "prompt": True, "clone": True}
    options |= {"extensions": list_known_extensions()}
    options |= {"load": True} if copies and copies.has_slow_import else {}
    return {"type": "hello", "protocol": VERSION, **identity, **options}


class MessageDispatcher:
    """Plays any number of concurrent games in `arenas`.

    `get_factory` returns the factory for the bot name in a `start` or `load` message.
    """

    def __init__(self, get_factory: Callable[[str], BotFactory], arenas: Mapping[str, Arena]):
        self._get_factory, self._arenas = get_factory, arenas
        self._sessions: dict[int, _GameSession] = {}
        self._loaded_copies: dict[int, BotCopy] = {}

    def dispatch_messages(self, messages: Iterable[Message]) -> list[Message]:
        """Handles `messages` in order, and returns the replies."""
        with HOST_SCOPE:
            return list(filter(None, map(self._dispatch_message, messages)))

    def generate_reply_frames(self, messages: list[Message], max_frame: int) -> Iterator[bytes]:
        """Yields the replies to `messages` in frames of at most `max_frame` bytes.

        A frame ends after a slow move, so that the server can attribute the delay to that move.
        """
        remaining_messages = iter(messages)
        while replies := self._dispatch_until_deadline(remaining_messages):
            yield from _encode_replies(replies, max_frame)

    def _dispatch_until_deadline(self, messages: Iterator[Message]) -> list[Message]:
        replies, deadline = [], monotonic() + MAX_REPLY_DELAY_SECONDS / 2
        with HOST_SCOPE:
            for message in messages:
                if reply := self._dispatch_message(message):
                    replies.append(reply)
                if replies and monotonic() > deadline:
                    break
        return replies

    def _dispatch_message(self, message: Message) -> Message | None:
        """Leaves the scope of the message's game active."""
        message_type, sessions = message["type"], self._sessions
        if message_type in _REQUEST_TYPES:
            return sessions[message["game"]].handle_request(message)
        if message_type == "load":
            return self._load_copy(message)
        if message_type == "clone":
            sessions[message["game"]] = sessions[message["source"]].clone()
        elif message_type == "start" and message["game"] not in sessions:
            game = Game(self._arenas[message["arena"]], [], [])
            if "announced" in message:
                game.announced = tuple(map(_parse_point, message["announced"]))
            factory, seed = self._get_factory(message["bot"]), int(message["seed"], 16)
            copy = self._loaded_copies.pop(message["game"], None)
            sessions[message["game"]] = _GameSession(factory, game, seed, copy)
        elif message_type == "end":
            self._loaded_copies.pop(message["game"], None)
            if session := sessions.pop(message["game"], None):
                session.end_game(message)
        return None

    def _load_copy(self, request: Message) -> Message:
        copies, game_id = self._get_factory(request["bot"]).copies, request["game"]
        if copies and game_id not in self._loaded_copies:
            with suppress(BadInput):  # The game's first move retries the import, and resigns.
                self._loaded_copies[game_id] = copies.acquire(int(request["seed"], 16))
        return {"type": "load", "game": game_id, "round": request["round"]}


def _encode_replies(replies: list[Message], max_frame: int) -> Iterator[bytes]:
    if len(frame := to_json(replies)) <= max_frame or len(replies) == 1:
        yield frame
    else:
        yield from _encode_replies(replies[: len(replies) // 2], max_frame)
        yield from _encode_replies(replies[len(replies) // 2 :], max_frame)


def _parse_point(x: Any) -> Point:
    return tuple(x) if type(x) is list else x


class _GameSession:
    """One bot's side of one game. The bot is created by the first request."""

    def __init__(self, factory: BotFactory, game: Game, seed: int, copy: BotCopy | None) -> None:
        self._factory, self._driver, self._seed, self._copy = factory, BotDriver(game), seed, copy
        self._is_copy_shared = False
        self._suspended: SuspendedGame | None = None
        """Set by a `state` request, and inherited by each clone."""
        self._x: Point = None
        self._y: float = 0
        self._last_reply: Message = {"type": None}
        self._deferred_error: BaseException | None = None
        """Raised by a move that was made ahead of its request, and reported at that request."""

    def handle_request(self, request: Message) -> Message:
        """Returns the reply to `request`, which is a resignation if the bot fails."""
        request_type, round_number, reply = request["type"], request["round"], self._last_reply
        if reply["type"] in (request_type, "resign") and reply["round"] == round_number:
            return reply  # The server resent the request after a reconnection.
        reply = {"type": request_type, "game": request["game"], "round": round_number}
        self._last_reply = reply
        try:
            if self._deferred_error:
                raise self._deferred_error
            if self._factory.copies:
                self._activate_copy(self._factory.copies)
            if self._driver.bot is None:
                self._create_bot(is_tracked=request_type == "state")
            if "last_y" in request or "last_p" in request:
                self._finish_round(request)
            self._fill_reply(request, reply)
        except BOT_EXCEPTIONS as error:
            reply.update(create_resignation(self._factory.create_failure(error)))
        return reply

    def clone(self) -> "_GameSession":
        """Returns a session that resumes from the last `state` request."""
        clone = _GameSession(self._factory, self._driver.game, self._seed, self._copy)
        self._is_copy_shared = clone._is_copy_shared = True
        clone._suspended, clone._deferred_error = self._suspended, self._deferred_error
        clone._x, clone._y = self._x, self._y
        return clone

    def end_game(self, message: Message) -> None:
        """Passes the last round in the `end` `message` to the bot, and releases its copy."""
        if message["forfeit"] is None and message["score"] is not None and "last_y" in message:
            if self._copy:
                self._copy.scope.activate()
            self._factory.call_final_hook(self._finish_round, message)
        if self._factory.copies and self._copy and not self._is_copy_shared:
            self._factory.copies.release(self._copy)

    def _activate_copy(self, copies: CopyProvider) -> None:
        # A slow import has its own `load` request, except in a search's unverified probes.
        self._copy = self._copy or copies.acquire_shared(self._seed)
        self._copy.scope.activate()
        if isinstance(self._driver.game, TrackedGame):
            self._driver.game.activate()

    def _create_bot(self, is_tracked: bool) -> None:
        driver = self._driver
        if self._suspended:
            driver.game, driver.bot = self._suspended.resume()
            return
        if is_tracked:
            variables = self._copy.get_variables() if self._copy else None
            driver.game = TrackedGame.create(driver.game, variables)
        driver.bot = self._factory.create_bot(driver.game, self._seed, self._copy)

    def _finish_round(self, message: Message) -> None:
        x = _parse_point(message["last_x"]) if "last_x" in message else self._x
        self._driver.finish_round(x, message.get("last_y", self._y), message.get("last_p"))

    def _fill_reply(self, request: Message, reply: Message) -> None:
        """To save a round trip, an adversary adds its next move if that needs no new input."""
        driver = self._driver
        match request["type"]:
            case "predict":
                self._x = x = _parse_point(request["x"])
                reply["p"] = driver.predict(x)
            case "label":
                reply["y"] = self._y = driver.label(self._x, request["p"])
                if request["round"] < driver.arena.rules.rounds:
                    try:
                        driver.finish_round(self._x, self._y, request["p"])
                        reply["next"] = self._x = driver.pick()
                    except BOT_EXCEPTIONS as error:
                        self._deferred_error = error
            case "pick":
                reply["x"] = self._x = driver.pick()
                if not driver.arena.rules.has_open_predictions:
                    try:
                        reply["y"] = self._y = driver.label(self._x, None)
                    except BOT_EXCEPTIONS as error:
                        self._deferred_error = error
            case "state":
                self._suspend_game(reply)
            case "propose":
                reply["hypothesis"] = driver.propose()
            case "announce":
                reply["points"] = driver.announce()

    def _suspend_game(self, reply: Message) -> None:
        driver, game = self._driver, self._driver.game
        assert isinstance(game, TrackedGame)
        try:
            self._suspended = SuspendedGame(game, driver.bot)
            reply["state"], reply["size"] = self._suspended.digest, self._suspended.size_bytes
            # A search holds thousands of games, so each retains only its snapshot.
            driver.game, driver.bot = Game(driver.arena), None
        except SnapshotError:
            reply["state"] = None
        if reply["round"] == 1:
            reply["reads"] = game.list_reads()
