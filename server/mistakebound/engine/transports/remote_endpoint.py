"""The endpoint of a bot in another process: queues messages, resends them, and limits the rate."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic_core import to_json

from mistakebound.bots.client.dispatcher import Message
from mistakebound.common.errors import InternalError
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.game.rules import Clock
from mistakebound.protocol.messages import Hello, RequestRejectedError

from .channels import Channel, ChannelClosedError
from .endpoint import BotEndpoint, TimeBankUsage
from .pending_requests import PendingRequests, RequestGroup
from .timeouts.timeout_enforcer import TimeoutEnforcer

_MAX_QUEUED_ERRORS = 100
_BURST_SECONDS = 30  # One timeout can make a thousand replies unsolicited at once.
_MESSAGES_PER_FRAME = 128  # Amortises a frame's cost, yet lets the bot start on the first frame.
_RECENT_CONTACT_SECONDS = 1
_RESTART_REASON = "its process was restarted, and did not repeat its moves"
_RESTART_FAILURE = BotFailure(FailureKind.RESTART, _RESTART_REASON)


class RemoteEndpoint(BotEndpoint):
    """The bot that sent `hello`. It outlives its channel, so a bot can reconnect and resume.

    `clock` is None for a bot with no time limit. With `fail_on_timeout`, one missed deadline fails
    the endpoint, since the bot may hang forever. The time that `get_cpu_wait_seconds` reports is
    not charged. `max_unsolicited_rate` limits the messages a second that answer no request.
    """

    def __init__(
        self,
        hello: Hello,
        clock: Clock | None,
        fail_on_timeout: bool = False,
        get_cpu_wait_seconds: Callable[[], float] = lambda: 0,
        max_unsolicited_rate: float = 100,
    ) -> None:
        super().__init__()
        self.channel: Channel | None = None
        self.on_leave: Callable[[], None] = lambda: None
        self._requests = PendingRequests()
        on_timeout = self.mark_failed if fail_on_timeout else None
        self._enforcer = clock and TimeoutEnforcer(
            clock, self._requests, lambda: self.channel, get_cpu_wait_seconds, on_timeout
        )
        self._has_output, self._has_contact = asyncio.Event(), asyncio.Event()
        self._max_rate, self._contact_time, self._first_valid_game = max_unsolicited_rate, 0.0, 0
        self._bucket_empty_time = 0.0
        """When the leaky bucket of unsolicited messages will have drained."""
        self._internal_error: InternalError | None = None
        self._reset_process_state(hello)

    def _reset_process_state(self, hello: Hello) -> None:
        self.max_games, self.needs_legal_labels = hello.get("games", 1), hello.get("legal", False)
        self.can_clone, self._role = hello.get("clone", False), hello["role"]
        self.needs_load = self.is_sequential = hello.get("load", False)
        self.is_leaving, self._outbox = False, list[Any]()
        self.game_count = self.forfeit_count = 0
        """These count the scored games whose `end` was sent to the bot's current process."""
        if self._enforcer:
            self._enforcer.reset_clock(hello.get("prompt", False))

    @property
    def is_idle(self) -> bool:
        return not self._requests.groups

    async def send_requests(
        self, starts: list[Message], requests: list[Message], bank: TimeBankUsage
    ) -> list[Message]:
        group = RequestGroup(starts, {request["game"]: request for request in requests}, bank)
        self._requests.add_group(group)
        if self.failure or requests[0]["game"] < self._first_valid_game:
            self._requests.fail_groups([group], self.failure or _RESTART_FAILURE)
        else:
            if self._enforcer:
                self._enforcer.start_timing(group)
            self._enqueue(starts + requests)
        await group.done
        if self._internal_error:
            raise self._internal_error
        return [group.replies[request["game"]] for request in requests]

    def send_message(self, message: Message) -> None:
        if "game" in message and message["game"] < self._first_valid_game:
            return
        if message.get("score") is not None:
            self.game_count += 1
            if (forfeit := message["forfeit"]) and forfeit["by"] == self._role:
                self.forfeit_count += 1
            if self._enforcer and self.max_games > 1:
                self._enforcer.allow_final_update()
        self._enqueue([message])

    def get_elapsed_seconds(self) -> float:
        return self._enforcer.get_elapsed_seconds() if self._enforcer else 0

    def mark_failed(self, failure: BotFailure) -> None:
        """Resigns all pending and future requests with `failure`, or with an earlier one."""
        self.failure = self.failure or failure
        self._requests.fail_groups(self._requests.groups, self.failure)

    def abort_games(self, error: InternalError) -> None:
        """Makes all pending and future requests raise `error`, so that their games are void."""
        self._internal_error = error
        self.mark_failed(BotFailure(FailureKind.DISCONNECTION, str(error)))

    def handle_restart(self, hello: Hello) -> None:
        """Switches to the new process that sent `hello`, and fails the games in progress."""
        self._reset_process_state(hello)
        self.restart_count += 1
        self._first_valid_game = next(self.game_ids)
        self._requests.fail_groups(self._requests.groups, _RESTART_FAILURE)

    async def confirm_contact(self, timeout: float) -> bool:
        """Returns whether the bot has just responded, or does so within `timeout` seconds."""
        if time.monotonic() > self._contact_time + _RECENT_CONTACT_SECONDS:
            self._has_contact.clear()
            if self.channel:
                self.channel.send_ping()
            with suppress(TimeoutError):
                async with asyncio.timeout(max(timeout, _RECENT_CONTACT_SECONDS)):
                    await self._has_contact.wait()
        return self._has_contact.is_set() and not self.failure

    async def serve_channel(self, channel: Channel) -> BotFailure:
        """Exchanges frames until `channel` closes or is replaced, and returns the cause."""
        if self._enforcer:
            self._enforcer.end_outage()
        self._record_contact()
        self.channel, channel.on_pong = channel, self._handle_pong
        self._requeue_requests()
        writer = asyncio.create_task(self._write_frames(channel))
        try:
            while True:
                messages = await channel.receive_messages()
                if self.channel is not channel:
                    return BotFailure(FailureKind.DISCONNECTION, "the bot connected again")
                self._handle_frame(messages)
                if self._bucket_empty_time > time.monotonic() + _BURST_SECONDS:
                    text = f"sent more than {self._max_rate:g} messages a second that were not due"
                    self.mark_failed(failure := BotFailure(FailureKind.DISCONNECTION, text))
                    await channel.send_frame(to_json(RequestRejectedError("limit", text).error))
                    return failure
        except ChannelClosedError as error:
            return BotFailure(FailureKind.DISCONNECTION, str(error))
        finally:
            writer.cancel()
            channel.on_pong = lambda: None
            if self.channel is channel:
                self.channel = None

    def _handle_pong(self) -> None:
        self._record_contact()
        if self._enforcer:
            self._enforcer.end_outage()
            self._enforcer.enforce_deadlines()

    def _record_contact(self) -> None:
        self._contact_time = time.monotonic()
        self._has_contact.set()

    def _requeue_requests(self) -> None:
        self._outbox = [message for message in self._outbox if message["type"] == "end"]
        for group in self._requests.groups:
            self._outbox += [start for start in group.starts if start["game"] in group.pending]
            self._outbox += group.pending.values()
        self._has_output.set()

    def _enqueue(self, messages: list[Any]) -> None:
        if not self.failure:
            self._outbox += messages
            self._has_output.set()

    async def _write_frames(self, channel: Channel) -> None:
        with suppress(ChannelClosedError):
            while await self._has_output.wait() and self.channel is channel:
                self._has_output.clear()
                frames, self._outbox = self._outbox, []
                if self.max_games > 1:  # Otherwise each message is a frame, with no array.
                    offsets = range(0, len(frames), _MESSAGES_PER_FRAME)
                    frames = [frames[offset : offset + _MESSAGES_PER_FRAME] for offset in offsets]
                for frame in frames:
                    await channel.send_frame(to_json(frame))

    def _handle_frame(self, messages: list[Any]) -> None:
        messages = messages or [RequestRejectedError("malformed", "the frame is empty")]
        if last_requests := self._requests.match_replies(messages, self._handle_unsolicited):
            if self._enforcer:
                self._enforcer.charge_replies(last_requests)
            for group in last_requests:
                if not group.pending:
                    self._requests.finish_group(group)
            self._record_contact()

    def _handle_unsolicited(self, message: Message | RequestRejectedError) -> None:
        start_time = max(self._bucket_empty_time, time.monotonic())
        self._bucket_empty_time = start_time + 1 / self._max_rate
        if not isinstance(message, RequestRejectedError):
            if message["type"] == "leave":
                self.is_leaving = True
                self.on_leave()
                return
            text = f"no {message['type']} message is due"
            if "game" in message:
                text += f" for game {message['game']}, round {message['round']}"
            message = RequestRejectedError("out_of_turn", text[:300])
        if len(self._outbox) < _MAX_QUEUED_ERRORS + 3 * self.max_games:
            self._enqueue([message.error])
