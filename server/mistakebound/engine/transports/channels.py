"""A channel carries text frames. The handshake is the same over pipes and websockets."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_core import to_json

from mistakebound.common.errors import MistakeboundError, format_suggestion
from mistakebound.game.arena import Arena, list_entrant_roles
from mistakebound.game.rules import Clock
from mistakebound.protocol import messages
from mistakebound.protocol.arena_serialization import (
    describe_withheld_arenas,
    find_withheld_arenas,
    serialize_arena,
)
from mistakebound.protocol.messages import Hello, RequestRejectedError, parse_frame


class ChannelClosedError(MistakeboundError):
    """The peer has closed the channel. The message says how."""


class Channel(ABC):
    """A connection to a bot that may enter any of `arenas`."""

    def __init__(self, arenas: Sequence[Arena]) -> None:
        self.arenas, self.max_frame_bytes = arenas, compute_max_frame_bytes(arenas)
        self.read_delay_seconds = 0.0
        """The delay between receiving each frame and parsing it."""
        self.on_pong: Callable[[], None] = lambda: None

    def send_ping(self) -> bool:
        """Has `on_pong` called when the peer answers. Returns False if the channel has no pings."""
        return False

    @abstractmethod
    async def send_frame(self, frame: bytes) -> None:
        """Sends `frame`, or raises ChannelClosedError."""

    @abstractmethod
    async def receive_frame(self) -> str | bytes:
        """Returns the next frame, or raises ChannelClosedError."""

    async def receive_messages(self) -> list[Any]:
        """Returns the next frame's messages, with a RequestRejectedError for each invalid one."""
        frame = await self.receive_frame()
        if self.read_delay_seconds:
            await asyncio.sleep(self.read_delay_seconds)
        if len(frame) > (limit := self.max_frame_bytes):
            return [RequestRejectedError("too_large", f"a frame holds at most {limit} bytes")]
        return parse_frame(frame)

    async def receive_hello(self) -> Hello:
        """Returns the bot's `hello`, or raises RequestRejectedError."""
        hello: Hello = await self._receive_expected("hello")
        if hello["protocol"] != (version := messages.VERSION):
            raise RequestRejectedError("protocol", f"this server speaks protocol {version} only")
        return hello

    async def send_welcome(
        self, hello: Hello, name: str, session: str, clock: Clock
    ) -> frozenset[str]:
        """Answers `hello` with `name`, `session` and `clock`. Returns the entered arenas' names.

        An arena whose rules need an extension that `hello` does not list is withheld.
        """
        requested, withheld = hello.get("arenas", "all"), find_withheld_arenas(self.arenas, hello)
        offered = [a for a in self.arenas if hello["role"] in list_entrant_roles(a.rules)]
        if isinstance(requested, list):
            arenas = _find_arenas(offered, requested, withheld)
        elif (
            not (arenas := [arena for arena in offered if arena.name not in withheld]) and withheld
        ):
            raise RequestRejectedError("arena", describe_withheld_arenas(withheld))
        welcome: messages.Welcome = {
            "type": "welcome",
            "name": name,
            "session": session,
            "max_frame": self.max_frame_bytes,
            "clock": clock,
            "arenas": [serialize_arena(arena, hello.get("tables", False)) for arena in arenas],
        }
        if withheld:
            welcome["withheld"] = withheld
        await self.send_frame(to_json(welcome))
        if requested == "ask":
            names = (await self._receive_expected("enter"))["arenas"]
            arenas = _find_arenas(offered, names, withheld)
        return frozenset(arena.name for arena in arenas)

    async def _receive_expected(self, message_type: str) -> Any:
        match await self.receive_messages():
            case [RequestRejectedError() as error, *_]:
                raise error
            case [message] if message["type"] == message_type:
                return message
        raise RequestRejectedError("out_of_turn", f"send one {message_type} message first")


def _find_arenas(
    offered: list[Arena], names: list[str], withheld: dict[str, list[str]]
) -> list[Arena]:
    arenas = {arena.name: arena for arena in offered}
    for name in names:
        if name in withheld:
            message = describe_withheld_arenas({name: withheld[name]})
            raise RequestRejectedError("arena", message)
        if name not in arenas:
            hint = format_suggestion(name[:64], arenas)
            raise RequestRejectedError("arena", f"no arena is called {name[:64]!r}; {hint}")
    return [arenas[name] for name in dict.fromkeys(names)]


def compute_max_frame_bytes(arenas: Sequence[Arena]) -> int:
    """Returns 1 MiB plus an upper bound on the size of a legal move in `arenas`."""
    return 2**20 + 32 * max(arena.max_move_size for arena in arenas)
