"""Connects an `exec:` bot, in any language, to a websocket client through the bot's pipes."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from pydantic_core import to_json

from mistakebound.common.errors import BadInput
from mistakebound.protocol.messages import RequestRejectedError, parse_frame

from ..loading.specs import ProgramSpec
from .dispatcher import Message
from .pipes import encode_frame, get_spawn_options

_REPLY_TIMEOUT_SECONDS = 30


class ExternalBotProcess(AbstractContextManager["ExternalBotProcess"]):
    """The BotAdapter for the program in `spec`, which receives one message at a time.

    Raises BadInput if the program exits, times out or violates the protocol.
    """

    def __init__(self, spec: ProgramSpec) -> None:
        self._spec = spec
        self._start_process()

    def _start_process(self) -> None:
        spec, options = self._spec, get_spawn_options()
        try:
            self._process = subprocess.Popen(spec.command, cwd=spec.directory, **options)
        except OSError as error:
            raise BadInput(f"cannot run {spec.command[0]!r}: {error.strerror}") from None
        self._inbox: SimpleQueue[Any] = SimpleQueue()
        self._last_replies: dict[int, Message] = {}
        self._is_welcomed = False
        threading.Thread(target=_read_pipe, args=(self._process, self._inbox), daemon=True).start()
        try:
            self.hello = self._receive_message()
            if self.hello["type"] != "hello":
                raise BadInput(f"{spec.name} must send hello first")
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Kills the program, and waits for it to exit."""
        self._process.kill()
        self._process.wait()

    def enter_arenas(self, welcome: Message) -> list[str]:
        if self._is_welcomed:  # The protocol sends a process one welcome only.
            self.close()
            self._start_process()
        self._is_welcomed = True
        self._send_frame(welcome)
        if (names := self.hello.get("arenas", "all")) == "ask":
            names = self._receive_message().get("arenas", [])
        offered_names = (arena["name"] for arena in welcome["arenas"])
        return [name for name in offered_names if names == "all" or name in names]

    def generate_reply_frames(self, messages: list[Message], max_frame: int) -> Iterator[bytes]:
        return (to_json(reply) for reply in map(self._forward_message, messages) if reply)

    def _forward_message(self, message: Message) -> Message | None:
        """Returns the reply, if any. A message resent after a reconnection is not forwarded."""
        message_type, last = message["type"], self._last_replies.get(message.get("game", -1))
        if message_type in ("review", "goodbye") or (last and message_type == "start"):
            return None
        if last and (last["type"], last["round"]) == (message_type, message.get("round")):
            return last
        if message_type in ("clone", "end"):
            self._last_replies.pop(message["game"], None)
        self._send_frame([message] if self.hello.get("games", 1) > 1 else message)
        if "round" not in message:
            return None
        self._last_replies[message["game"]] = reply = self._receive_message()
        return reply

    def _send_frame(self, frame: Any) -> None:
        assert self._process.stdin
        with suppress(OSError):  # If the program has exited, the next read reports it.
            self._process.stdin.write(encode_frame(to_json(frame)))
            self._process.stdin.flush()

    def _receive_message(self) -> Message:
        name, timeout = self._spec.name, _REPLY_TIMEOUT_SECONDS
        try:
            message = self._inbox.get(timeout=timeout)
        except Empty:
            raise BadInput(f"{name} sent no message for {timeout} s") from None
        if isinstance(message, RequestRejectedError):
            raise BadInput(f"{name}: {message}")
        return dict(message)


def _read_pipe(process: subprocess.Popen[bytes], inbox: SimpleQueue[Any]) -> None:
    for line in process.stdout or ():
        for message in parse_frame(line):
            inbox.put(message)
    inbox.put(RequestRejectedError("closed", "its process has ended"))
