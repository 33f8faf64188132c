"""Runs the trial of each upload, and finds the arenas that each accepted upload enters."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from mistakebound.bots.loading.archives import MAX_BYTES
from mistakebound.engine.async_utils import run_to_completion
from mistakebound.engine.executors import Executor
from mistakebound.engine.runnable_bots import RunnableBot
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.submissions import Submission, Submissions
from mistakebound.leaderboard.tournaments.participants import Participants
from mistakebound.leaderboard.tournaments.snapshot import StoredArena
from mistakebound.tournament.config_file import TournamentConfig
from mistakebound.tournament.trials import TrialRunner

from .job_queue import QueuedJob

_MAX_EXPANSION_RATIO = 16
"""A zip may unpack to this multiple of `limits.upload_bytes`."""


class SubmissionValidator:
    """Checks the uploads in `store` on `executor`, against the house bots of `configured_bots`.

    `tournament` gives the arenas and the limits. `on_stored` is awaited after each result.
    """

    def __init__(
        self,
        tournament: TournamentConfig,
        configured_bots: Sequence[RunnableBot],
        store: Store,
        executor: Executor,
        on_stored: Callable[[], Awaitable[None]],
    ) -> None:
        self._tournament, self._submissions = tournament, Submissions(store)
        self._executor, self._on_stored = executor, on_stored
        house_bots = [bot for bot in configured_bots if bot.entry.house]
        arenas, clock = tournament.open_arenas, tournament.clock
        self._runner = TrialRunner(arenas, house_bots, clock, tournament.sandbox_config)
        self._max_bytes = min(_MAX_EXPANSION_RATIO * tournament.limits.upload_bytes, MAX_BYTES)

    def iter_jobs(self, participants: Participants) -> Iterator[QueuedJob]:
        """Yields the jobs that the uploads of `participants` need: arena checks, then trials."""
        for upload, arenas in participants.unchecked_arenas.items():
            run = partial(self._check_arena_support, upload, arenas)
            yield QueuedJob(upload, 0, frozenset([upload.account]), run)
        for upload in participants.pending_submissions:
            run = partial(self.validate_upload, upload)
            yield QueuedJob(upload, 1, frozenset([upload.account]), run)

    async def validate_upload(self, upload: Submission) -> None:
        """Runs the trial of `upload` and stores its result."""
        source = await asyncio.to_thread(self._submissions.get_source, upload.id)
        arguments, result = (upload.name, source, self._max_bytes), None
        # An upload must load with the server's own packages, whatever a cluster worker has.
        if local_executor := self._executor.local_executor:
            load_only_runner = replace(self._runner, house_bots=[])
            result = await local_executor.run_job(load_only_runner.run_upload_trial, *arguments)
        if result is None or result["passed"]:
            result = await self._executor.run_job(self._runner.run_upload_trial, *arguments)
        await self._commit_write(partial(self._submissions.set_trial_result, upload.id, result))

    async def _check_arena_support(self, upload: Submission, arenas: Sequence[StoredArena]) -> None:
        source = await asyncio.to_thread(self._submissions.get_source, upload.id)
        support: dict[int, bool] = {}
        # In separate processes, or a bot could leak a final through the open arenas that it enters.
        for is_final in sorted({arena.final for arena in arenas}):
            ids = {arena.name: arena.id for arena in arenas if arena.final == is_final}
            group = list(map(self._tournament.get_arena, ids))
            runner = replace(self._runner, arenas=group, house_bots=[])
            entered_names = await self._executor.run_job(runner.find_entered_arenas, source)
            support |= {arena_id: name in entered_names for name, arena_id in ids.items()}
        await self._commit_write(partial(self._submissions.set_arena_support, upload.id, support))

    async def _commit_write(self, write: Callable[[], object]) -> None:
        """Completes even if the job is preempted, so that memory agrees with the store."""

        async def write_and_notify() -> None:
            await asyncio.to_thread(write)
            await self._on_stored()

        await run_to_completion(write_and_notify())
