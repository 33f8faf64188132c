"""The server's background loops, which turn changes of its state into running jobs."""

import asyncio
import logging
import math
import time
from contextlib import AsyncExitStack

from mistakebound.engine.async_utils import gather_or_cancel
from mistakebound.leaderboard.store.accounts import Accounts
from mistakebound.leaderboard.store.database import StoreError, get_utc_now

from ..sessions.session_manager import MAX_CONNECTIONS
from ..tournament_state import TournamentState
from .batch_runner import BatchRunner
from .idle_cores import IdleMonitor
from .job_queue import FairShareQueue
from .matchmaker import BatchQueues, Matchmaker
from .submission_validator import SubmissionValidator

SLOTS_PER_CORE = 4
"""One for trials, one for searches and two for batches, whose bots and referee alternate."""
_POLL_INTERVAL_SECONDS = 0.25
_STORE_RETRY_SECONDS = 10
_logger = logging.getLogger("mistakebound")


class Scheduler:
    """Owns the job queues, and keeps them filled with the trials and batches due in `state`."""

    def __init__(self, state: TournamentState) -> None:
        self._state, self._batch_runner = state, BatchRunner(state)
        self._validator = SubmissionValidator(
            state.tournament,
            state.configured_bots,
            state.store,
            state.executor,
            state.reload_participants,
        )
        on_done = state.needs_scheduling.set
        self._trials = FairShareQueue(on_done)
        self._queues = BatchQueues(
            worker_batches=FairShareQueue(on_done),
            worker_searches=FairShareQueue(on_done),
            connected_batches=FairShareQueue(on_done, MAX_CONNECTIONS, MAX_CONNECTIONS),
            relayed_searches=FairShareQueue(on_done, self._batch_runner.relay_slot_count),
        )
        # Immediately, so that the trial queue never acts on the previous participants.
        state.on_reload = self._queue_trials

    async def run(self) -> None:
        """Runs until cancelled. Games that are then unfinished are void, and due at next start."""
        async with AsyncExitStack() as stack:
            services = self._state.analysis_service, self._state.session_manager, self._batch_runner
            for service in (*services, self._trials, *self._queues):
                stack.push_async_callback(service.close)
            loops = self._schedule_on_change(), self._poll_store(), self._rebalance_queues()
            await gather_or_cancel(loops)

    async def _poll_store(self) -> None:
        """Reloads the participants when a command edits the store, or a deadline passes."""
        state, last_version = self._state, self._state.data_version
        while True:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            try:
                version = await asyncio.to_thread(state.store.get_data_version)
                deadline = state.participants.next_deadline
                if version != last_version or (deadline and deadline <= get_utc_now()):
                    await state.reload_participants()
                    last_version = version
            except StoreError as error:
                _logger.error("%s", error)
                await asyncio.sleep(_STORE_RETRY_SECONDS)

    async def _rebalance_queues(self) -> None:
        monitor = IdleMonitor()
        while True:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            idle_since = monitor.poll()
            for queue in (self._trials, self._queues.worker_batches, self._queues.worker_searches):
                queue.rebalance(idle_since)

    async def _schedule_on_change(self) -> None:
        state, accounts = self._state, Accounts(self._state.store)
        while True:
            state.needs_scheduling.clear()
            start_time = time.monotonic()
            state.session_manager.end_ineligible_sessions(state.participants, accounts)
            self._resize_queues()
            Matchmaker(state, self._queues, self._batch_runner.run_batch).schedule_batches()
            self._queue_trials()
            # Scheduling takes at most a fifth of the event loop's time.
            await asyncio.sleep(4 * (time.monotonic() - start_time))
            await state.needs_scheduling.wait()

    def _resize_queues(self) -> None:
        """Follows the size of the executor, since a cluster can grow."""
        batches, searches = self._queues.worker_batches, self._queues.worker_searches
        share = math.ceil(self._state.executor.worker_count / SLOTS_PER_CORE)
        spare_share = self._state.executor.spare_count // SLOTS_PER_CORE
        self._trials.slot_count, batches.slot_count = share, 2 * share
        batches.max_jobs_per_account = searches.max_jobs_per_account = share
        self._trials.max_idle_jobs = searches.max_idle_jobs = spare_share
        batches.max_idle_jobs = 2 * spare_share

    def _queue_trials(self) -> None:
        if not self._state.submission_service.no_uploads_reason:
            self._trials.set_pending_jobs(self._validator.iter_jobs(self._state.participants))
