"""Decides that a remote bot has timed out: when a reply arrives late, or when none arrives."""

from collections.abc import Callable

from mistakebound.bots.client.dispatcher import Message
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.game.rules import Clock

from ..channels import Channel
from ..pending_requests import PendingRequests, RequestGroup
from .clocks import BotClock, PerGameClock, PooledClock
from .move_timer import MoveTimer
from .outages import MAX_OUTAGES_PER_GAME, OutageMeter


class TimeoutEnforcer:
    """Enforces `clock` on a bot's pending `requests`, and resigns the games that exceed it.

    It charges neither outages of the channel that `get_channel` returns, nor the time that
    `get_cpu_wait_seconds` reports. With `on_timeout`, the first missed deadline is final, and is
    passed to it.
    """

    def __init__(
        self,
        clock: Clock,
        requests: PendingRequests,
        get_channel: Callable[[], Channel | None],
        get_cpu_wait_seconds: Callable[[], float],
        on_timeout: Callable[[BotFailure], None] | None,
    ) -> None:
        self._clock, self._requests, self._groups = clock, requests, requests.groups
        self._get_channel, self._on_timeout = get_channel, on_timeout
        self._timer = MoveTimer(self._handle_tick, get_cpu_wait_seconds)
        self._outages = OutageMeter(clock)
        self._outage_seconds = self._updates_end_time = 0.0

    def reset_clock(self, is_prompt: bool) -> None:
        """Call this for each `hello`. A bot that `is_prompt` is timed game by game."""
        self._bot_clock: BotClock = PooledClock(self._clock)
        if is_prompt:
            self._bot_clock = PerGameClock(self._clock, is_replaceable=bool(self._on_timeout))

    def get_elapsed_seconds(self) -> float:
        """Returns a reading of the timer, less all outages."""
        return self._timer.get_time() - self._outage_seconds

    def start_timing(self, group: RequestGroup) -> None:
        """Starts the clock for `group`, which has just been added to the pending requests."""
        group.sent_time = now = self._timer.get_time()
        group.extra_seconds, self._updates_end_time = max(self._updates_end_time - now, 0), 0
        if len(self._groups) == 1:
            self._bot_clock.reply_time = now
            self._outages.record_activity(now)
        self._timer.start()
        pending_count = len(self._requests.group_by_game)
        for other in self._groups:
            other.max_pending_count = max(other.max_pending_count, pending_count)

    def allow_final_update(self) -> None:
        """Gives the next requests extra time, since a finished game's last `update` delays them."""
        now = self._timer.get_time()
        end_time = max(self._updates_end_time, now) + self._clock.move
        self._updates_end_time = min(end_time, now + self._clock.startup)

    def charge_replies(self, last_requests: dict[RequestGroup, Message]) -> None:
        """Charges one frame, whose `last_requests` come from `PendingRequests.match_replies`."""
        now, bot_clock = self._timer.get_time(), self._bot_clock
        if self._outages.is_silent:
            self._excuse_outage(now)
        for group, request in last_requests.items():
            exceeds_move_time = now > group.sent_time + self._clock.move  # Rarely true.
            if exceeds_move_time and (late_games := bot_clock.charge_time(group, request, now)):
                group.resign_games(late_games, self._create_failure())
            bot_clock.reply_time = now
        self._outages.record_activity(now)

    def end_outage(self) -> None:
        """Records a pong or a new connection."""
        now = self._timer.get_time()
        if self._outages.is_silent:
            self._excuse_outage(now)
        self._outages.record_contact(now)

    def enforce_deadlines(self) -> None:
        """Fails each group whose deadline has passed."""
        now, groups = self._timer.get_time(), self._groups
        if not groups or now <= groups[0].sent_time + self._clock.move:  # No deadline is earlier.
            return
        if overdue := [g for g in groups if now > self._bot_clock.get_deadline(g, groups)]:
            self._requests.fail_groups(overdue, failure := self._create_failure())
            if self._on_timeout:
                self._on_timeout(failure)

    def _handle_tick(self) -> None:
        if not self._groups:
            self._timer.stop()
        elif self._excuse_outage(self._timer.get_time()):
            self.enforce_deadlines()

    def _excuse_outage(self, now: float) -> bool:
        """Extends the deadlines by any outage. Returns False while a ping may still be answered."""
        seconds = self._outages.measure_outage(now, self._get_channel())
        if seconds:
            limit, max_excused = MAX_OUTAGES_PER_GAME * self._clock.reconnect, 0.0
            for group in self._groups:
                excused = min(seconds, limit - group.bank.outage_seconds, now - group.sent_time)
                group.sent_time += excused
                group.bank.outage_seconds += excused
                max_excused = max(max_excused, excused)
            self._bot_clock.reply_time += max_excused
            self._outage_seconds += max_excused
        return seconds is not None

    def _create_failure(self) -> BotFailure:
        move, bank = self._clock.move, self._clock.bank
        suffix = "; its connection was silent" if self._outages.is_silent else ""
        reason = f"ran out of time ({move:g} s a move, {bank:g} s in the bank){suffix}"
        return BotFailure(FailureKind.TIMEOUT, reason, {"move": move, "bank": bank})
