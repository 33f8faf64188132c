"""Keeps each search's result in the store, so that later batches and runs play the same policy."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from mistakebound.engine.async_utils import run_to_completion
from mistakebound.engine.batches import Batch
from mistakebound.leaderboard.ranking.entries import get_searched_entry
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.games import StoredSearch
from mistakebound.leaderboard.store.group_commit import GroupCommitter
from mistakebound.leaderboard.tournaments.snapshot import StoredArena

from .jobs import SearchJob, attach_policy
from .policy import Policy
from .result import BestResponse


class SearchResultStore:
    """Reads search results from `store`, and writes new ones through `committer`."""

    def __init__(self, store: Store, committer: GroupCommitter) -> None:
        self._store, self._committer = store, committer

    async def prepare_batch(
        self,
        arena: StoredArena,
        batch: Batch,
        seed: int,
        run_job: Callable[[SearchJob], Awaitable[BestResponse]],
    ) -> Batch:
        """Returns `batch` with the policy of its best response attached, if it has one.

        If no result is stored for `arena`, `run_job` runs a search with `seed`.
        """
        pair = batch.learner.entry, batch.adversary.entry
        if not (arena.search and get_searched_entry(pair)):
            return batch
        if stored := await asyncio.to_thread(self._store.find_search, arena.id, pair):
            return attach_policy(batch, Policy.deserialize(stored.policy))
        result = await run_job(SearchJob.create(batch, arena.search, seed))
        stored = StoredSearch(result.summary, result.policy.serialize())
        write = partial(self._store.add_search, arena.id, pair, stored)
        await run_to_completion(self._committer.commit_write(write))
        return attach_policy(batch, result.policy)
