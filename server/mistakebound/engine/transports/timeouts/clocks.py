"""The two ways to time a bot: the deadline of its pending requests, and the charge for a reply."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from mistakebound.bots.client.dispatcher import Message
from mistakebound.game.rules import Clock
from mistakebound.protocol.messages import MAX_REPLY_DELAY_SECONDS

from ..pending_requests import RequestGroup

_SECOND_MOVE_FIELDS = {"label": "next", "pick": "y"}
_MAX_SILENT_ALLOWANCES = 4
"""A prompt bot may be silent for this many games' allowances, so one slow game forfeits alone."""


class BotClock(ABC):
    """Accounts for one bot's time under the limits of `clock`."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.reply_time = 0.0
        """The time of the latest reply, or of the latest request that was sent to an idle bot."""

    @abstractmethod
    def get_deadline(self, group: RequestGroup, groups: Collection[RequestGroup]) -> float:
        """Returns the time at which `group` times out, given all the pending `groups`."""

    @abstractmethod
    def charge_time(self, group: RequestGroup, request: Message, now: float) -> Collection[int]:
        """Charges a frame that arrived at `now`, whose last reply to `group` answered `request`.

        Returns the ids of the games that have exceeded their time bank.
        """

    def _get_allowance(self, request: Message, reply: Message | None = None) -> float:
        """Returns the seconds for `reply`, which may hold two moves, or for the longest reply."""
        if request["type"] == "load":
            return self.clock.startup
        second_move = _SECOND_MOVE_FIELDS.get(request["type"])
        return self.clock.move * (2 if second_move and (not reply or second_move in reply) else 1)


class PooledClock(BotClock):
    """For a bot that may answer in any order: the games of a group share one time bank."""

    def get_deadline(self, group: RequestGroup, groups: Collection[RequestGroup]) -> float:
        allowance = max(map(self._get_allowance, group.pending.values()))
        bank = self.clock.bank - group.bank.pooled_seconds
        return group.sent_time + group.extra_seconds + group.max_pending_count * allowance + bank

    def charge_time(self, group: RequestGroup, request: Message, now: float) -> Collection[int]:
        if group.pending:
            return ()
        allowance = self._get_allowance(request, group.replies[request["game"]])
        excess = now - group.sent_time - group.extra_seconds - group.max_pending_count * allowance
        if excess <= 0:
            return ()
        group.bank.pooled_seconds += excess
        return [*group.replies] if group.bank.pooled_seconds > self.clock.bank else ()


class PerGameClock(BotClock):
    """For a prompt bot: the time since its previous frame is charged to this frame's last move.

    A bot that `is_replaceable` times out after one game's allowance, whichever game is slow.
    """

    def __init__(self, clock: Clock, is_replaceable: bool) -> None:
        super().__init__(clock)
        self._max_allowances = 1 if is_replaceable else _MAX_SILENT_ALLOWANCES

    def get_deadline(self, group: RequestGroup, groups: Collection[RequestGroup]) -> float:
        remaining = [
            self._get_allowance(request) + self.clock.bank - other.bank.game_seconds.get(game, 0)
            for other in groups
            for game, request in other.pending.items()
        ]
        slack = self._get_slack(group) + max(other.extra_seconds for other in groups)
        max_silence = max(remaining) * min(len(remaining), self._max_allowances)
        max_reply_seconds = 2 * self.clock.move + self.clock.bank + self.clock.startup
        max_wait = group.max_pending_count * max_reply_seconds
        return slack + min(self.reply_time + max_silence, group.sent_time + max_wait)

    def charge_time(self, group: RequestGroup, request: Message, now: float) -> Collection[int]:
        game, used_seconds = request["game"], group.bank.game_seconds
        elapsed = now - max(self.reply_time, group.sent_time) - self._get_slack(group)
        excess = elapsed - group.extra_seconds - self._get_allowance(request, group.replies[game])
        group.extra_seconds = 0
        if excess <= 0:
            return ()
        used_seconds[game] = used_seconds.get(game, 0) + excess
        return [game] if used_seconds[game] > self.clock.bank else ()

    def _get_slack(self, group: RequestGroup) -> float:
        return MAX_REPLY_DELAY_SECONDS if group.max_pending_count > 1 else 0
