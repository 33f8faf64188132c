"""Relays a worker process's requests to a connected bot, so no search runs on the event loop."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from mistakebound.bots.client.dispatcher import Message
from mistakebound.common.errors import MistakeboundError
from mistakebound.engine.executors import ProcessExecutor
from mistakebound.engine.executors.base import EventHandler, ResultT
from mistakebound.engine.executors.process_executor import call_parent
from mistakebound.engine.lockstep_loop import create_void_end
from mistakebound.engine.transports.endpoint import BotEndpoint, TimeBankUsage

MAX_RELAYED_GAMES = 64
_MIRRORED_FIELDS = "needs_legal_labels", "can_clone", "needs_load", "is_sequential", "restart_count"


class BotLeftError(MistakeboundError):
    """The bot disconnected or left during its search, which is due again when it returns."""


class _RelayRequest(NamedTuple):
    ends: list[Message]
    starts: list[Message]
    requests: list[Message]
    bank: TimeBankUsage


class _RelayResponse(NamedTuple):
    replies: list[Message]
    bank: TimeBankUsage
    elapsed_seconds: float
    restart_count: int


class _RelayedEndpoint(BotEndpoint):
    """The worker's proxy for the connected bot's endpoint, whose fields are in `options`."""

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__()
        vars(self).update(options)
        self._ends: list[Message] = []
        self._elapsed_seconds = 0.0

    async def send_requests(
        self, starts: list[Message], requests: list[Message], bank: TimeBankUsage
    ) -> list[Message]:
        ends, self._ends = self._ends, []
        response: _RelayResponse = call_parent(_RelayRequest(ends, starts, requests, bank))
        vars(bank).update(vars(response.bank))
        self.restart_count = response.restart_count
        self._elapsed_seconds += response.elapsed_seconds
        return response.replies

    def send_message(self, message: Message) -> None:
        self._ends.append(message)

    def get_elapsed_seconds(self) -> float:
        return self._elapsed_seconds


async def _run_in_worker(
    job: Callable[[BotEndpoint], Awaitable[ResultT]], options: dict[str, Any]
) -> ResultT:
    endpoint = _RelayedEndpoint(options)
    result = await job(endpoint)
    await endpoint.send_requests([], [], TimeBankUsage())  # Delivers the last `end` messages.
    return result


async def run_relayed(
    executor: ProcessExecutor,
    job: Callable[[BotEndpoint], Awaitable[ResultT]],
    endpoint: BotEndpoint,
    is_scored: bool,
    on_event: EventHandler | None = None,
) -> ResultT:
    """Runs `job` on `executor`, with a proxy for `endpoint`. Its events go to `on_event`.

    A bot that leaves forfeits its games if `is_scored`. Otherwise BotLeftError is raised.
    """
    options = {name: getattr(endpoint, name) for name in _MIRRORED_FIELDS}
    options["max_games"] = min(endpoint.max_games, MAX_RELAYED_GAMES)
    game_ids: defaultdict[int, int] = defaultdict(lambda: next(endpoint.game_ids))
    """Maps the worker's id of each game in progress to the endpoint's."""

    def map_ids(message: Message) -> Message:
        keys = message.keys() & ("game", "source")
        return message | {key: game_ids[message[key]] for key in sorted(keys)}

    def check_connection() -> None:
        has_restarted = endpoint.restart_count > options["restart_count"]
        if not is_scored and (endpoint.failure or endpoint.is_leaving or has_restarted):
            raise BotLeftError

    async def handle_call(call: _RelayRequest) -> _RelayResponse:
        check_connection()
        for end in call.ends:
            if end["game"] in game_ids:
                endpoint.send_message(end | {"game": game_ids.pop(end["game"])})
        start_seconds, replies = endpoint.get_elapsed_seconds(), []
        if call.requests:
            starts, requests = [*map(map_ids, call.starts)], [*map(map_ids, call.requests)]
            replies = await endpoint.send_requests(starts, requests, call.bank)
        check_connection()
        elapsed_seconds = endpoint.get_elapsed_seconds() - start_seconds
        return _RelayResponse(replies, call.bank, elapsed_seconds, endpoint.restart_count)

    try:
        return await executor.run_job(
            _run_in_worker, job, options, on_event=on_event, handle_call=handle_call
        )
    finally:
        for game_id in game_ids.values():
            endpoint.send_message(create_void_end(game_id))
