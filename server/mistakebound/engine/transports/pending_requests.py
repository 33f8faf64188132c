"""Matches a remote bot's replies to the requests that it has not yet answered."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from mistakebound.bots.client.dispatcher import Message
from mistakebound.game.failures import BotFailure
from mistakebound.protocol.messages import RequestRejectedError
from mistakebound.protocol.resignations import create_resignation

from .endpoint import TimeBankUsage


@dataclass(eq=False, slots=True)
class RequestGroup:
    """Requests that were sent together. `pending` and `replies` are keyed by game id."""

    starts: list[Message]
    pending: dict[int, Message]
    bank: TimeBankUsage
    sent_time: float = 0
    extra_seconds: float = 0
    """The allowance for the last `update` of games that ended just before."""
    max_pending_count: int = 0
    """The peak number of the bot's pending requests, in all groups, since these were sent."""
    replies: dict[int, Message] = field(default_factory=dict)
    done: asyncio.Future[None] = field(default_factory=asyncio.Future)

    def resign_games(self, game_ids: Iterable[int], failure: BotFailure) -> None:
        """Sets the reply of each of `game_ids` to a resignation for `failure`."""
        self.replies |= dict.fromkeys(game_ids, create_resignation(failure))


class PendingRequests:
    """One bot's unfinished `groups`, oldest first."""

    def __init__(self) -> None:
        self.groups: list[RequestGroup] = []
        self.group_by_game: dict[int | None, RequestGroup] = {}

    def add_group(self, group: RequestGroup) -> None:
        """Starts to wait for the replies to `group`."""
        self.groups.append(group)
        self.group_by_game.update(dict.fromkeys(group.pending, group))

    def match_replies(
        self, messages: list[Any], on_unsolicited: Callable[[Any], None]
    ) -> dict[RequestGroup, Message]:
        """Stores the replies among `messages`, and passes every other one to `on_unsolicited`.

        Returns the last request that was answered in each group. The group of the very last reply
        comes first.
        """
        last_requests: dict[RequestGroup, Message] = {}
        for message in messages:
            game: Any = None if isinstance(message, RequestRejectedError) else message.get("game")
            if (group := self.group_by_game.get(game)) and _is_reply(message, group.pending[game]):
                group.replies[game] = message
                last_requests[last_group := group] = group.pending.pop(game)
                del self.group_by_game[game]
            else:
                on_unsolicited(message)
        return last_requests and {last_group: last_requests[last_group]} | last_requests

    def fail_groups(self, groups: Iterable[RequestGroup], failure: BotFailure) -> None:
        """Finishes `groups`, with a resignation for `failure` in place of each missing reply."""
        for group in list(groups):
            group.resign_games(group.pending, failure)
            for game in group.pending:
                del self.group_by_game[game]
            self.finish_group(group)

    def finish_group(self, group: RequestGroup) -> None:
        """Removes `group`, and wakes the task that waits for it."""
        self.groups.remove(group)
        if not group.done.done():
            group.done.set_result(None)


def _is_reply(message: Message, request: Message) -> bool:
    return message["round"] == request["round"] and message["type"] in (request["type"], "resign")
