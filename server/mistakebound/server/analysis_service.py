"""Computes slips, replays and score curves on demand, in dedicated processes, and caches them."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from cachetools import LRUCache
from pydantic_core import to_json

from mistakebound.engine.executors import ProcessExecutor
from mistakebound.game.arena import Arena
from mistakebound.game.data_arena import DataArena
from mistakebound.game.record import Moves, Record
from mistakebound.game.rules import ROLES
from mistakebound.leaderboard.json_types import serialize_bounds
from mistakebound.leaderboard.site import replays
from mistakebound.leaderboard.site.pages import to_embeddable_json
from mistakebound.protocol.messages import RequestRejectedError
from mistakebound.solver import Bounds, review_game

MAX_PENDING_JOBS, MAX_CACHE_ENTRIES, MAX_CACHE_BYTES = 256, 2048, 2**27


class AnalysisService:
    """Runs solver jobs on `arenas`, off the event loop."""

    def __init__(self, arenas: Sequence[Arena]) -> None:
        self._arenas, self._executor = {arena.name: arena for arena in arenas}, ProcessExecutor(2)
        self._pending: dict[Hashable, asyncio.Future[Any]] = {}
        self._cache = LRUCache[Hashable, asyncio.Future[Any]](MAX_CACHE_BYTES, _get_cache_size)

    async def close(self) -> None:
        """Cancels the pending jobs and stops the processes."""
        for future in self._pending.values():
            future.cancel()
        await asyncio.gather(*self._pending.values(), return_exceptions=True)
        await self._executor.close()

    async def run_job(self, job: Callable[..., Awaitable[Any]], arena: str, *arguments: Any) -> Any:
        """Calls `job` in a worker process, with the arena called `arena` and then `arguments`."""
        return await self._executor.run_job(job, self._arenas[arena], *arguments)

    def get_or_compute(
        self, key: Hashable, compute: Callable[[], Awaitable[Any]]
    ) -> asyncio.Future[Any]:
        """Returns the result for `key`. Concurrent callers share one call of `compute`."""
        future = self._cache.get(key) or self._pending.get(key)
        if future is None:
            if len(self._pending) >= MAX_PENDING_JOBS:
                message = "too many games are waiting for their review; try again soon"
                raise RequestRejectedError("limit", message)
            future = self._pending[key] = asyncio.ensure_future(compute())
            future.add_done_callback(partial(self._cache_result, key))
        return asyncio.shield(future)

    def _cache_result(self, key: Hashable, future: asyncio.Future[Any]) -> None:
        del self._pending[key]
        if not future.cancelled() and not future.exception():
            with suppress(ValueError):  # The result is larger than the whole cache.
                self._cache[key] = future


def _get_cache_size(future: asyncio.Future[Any]) -> int:
    """Returns a result's size in bytes, with a minimum that also bounds the number of entries."""
    size = len(result) if isinstance(result := future.result(), bytes) else 0
    return max(size, MAX_CACHE_BYTES // MAX_CACHE_ENTRIES)


async def serialize_record(arena: Arena, record: Record, game_id: int) -> bytes:
    """Returns the JSON of game `game_id`: its `record`, with the slips in `arena`."""
    if isinstance(arena, DataArena):
        game, no_slips = record.as_json(), {"learner_slip": None, "adversary_slip": None}
        rounds = [row | no_slips for row in game["rounds"]]
        return to_json({"id": game_id, **game, **serialize_bounds(None), "rounds": rounds})
    return to_json({"id": game_id, **review_game(arena, record).as_json(record)})


async def serialize_replay(arena: Arena, record: Record, game_id: int) -> bytes:
    """Returns the replay of game `game_id`, from its `record` in `arena`, as embeddable JSON."""
    return to_embeddable_json({"id": game_id, **replays.review_and_replay(arena, record)})


async def serialize_live_game(arena: Arena, moves: Moves, value: Bounds) -> bytes:
    """Returns the JSON replay of an unfinished game's `moves`. `value` is that of `arena`."""
    return to_json({"game": replays.create_live_replay(arena, moves, value)})


async def compute_curves(arena: Arena, records: Sequence[Record]) -> replays.ScoreCurves:
    """Returns the score curves of `records` in `arena`."""
    return replays.compute_score_curves(arena, records)


async def review_practice_game(arena: Arena, record: Record, by_hand: bool) -> dict[str, Any]:
    """Returns the fields of the `review` message for `record` in `arena`, without the seeds.

    A game played `by_hand` also gets a replay, and the slips of its rounds even if it ended early.
    """
    reviewed = replace(record, outcome=replace(record.outcome, forfeit=None)) if by_hand else record
    review = review_game(arena, reviewed)
    fields: dict[str, Any] = {"record": review.as_json(record)}
    for role in ROLES:
        del fields["record"][role]["seed"]
    if by_hand:
        fields["replay"] = replays.create_replay(arena, reviewed, review)
    return fields
