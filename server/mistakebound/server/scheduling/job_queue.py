"""A job queue that shares its slots fairly between accounts, with preemption."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

RETRY_SECONDS = 30
MIN_PREEMPTED_SECONDS = 6
"""Longer than a typical job on a busy machine, so that only a slow bot's work is discarded."""
_MAX_PREEMPTIONS = 2
_logger = logging.getLogger("mistakebound")


class QueuedJob(NamedTuple):
    """A call of `run`. A queue runs at most one job with a given `key` at a time."""

    key: Hashable
    priority: int
    """The lowest value starts first."""
    accounts: frozenset[str]
    """The accounts that are charged for its time."""
    run: Callable[[], Awaitable[None]]
    bots: frozenset[Hashable] = frozenset()
    """The entrants that play in it. Their earlier jobs predict its duration."""


@dataclass(eq=False)
class _RunningJob:
    job: QueuedJob
    start_time: float = field(default_factory=monotonic)
    is_idle: bool = False
    """Whether a core was idle while it ran. It then occupies no slot."""
    task: asyncio.Task[None] = field(init=False)

    @property
    def elapsed_seconds(self) -> float:
        return monotonic() - self.start_time


class FairShareQueue:
    """Runs `slot_count` jobs at once, and `max_jobs_per_account` for any one account.

    Among jobs of equal priority, the next is from the account with the fewest running jobs, and
    then the least time used. `on_done` is called when a job ends or can be retried.

    A job that has run for over twice the estimated duration of a pending one is preempted in its
    favour. Its games are then due again, with the same seeds. The older half of the running jobs
    is never preempted, nor a sole one more than twice, so every job finishes.
    """

    def __init__(
        self, on_done: Callable[[], None], slot_count: int = 1, max_jobs_per_account: int = 1
    ) -> None:
        self.slot_count, self.max_jobs_per_account = slot_count, max_jobs_per_account
        self.max_idle_jobs = 0
        """How many idle jobs may run beyond `slot_count`."""
        self.backoff_keys: set[Hashable] = set()
        """The keys of the jobs that failed in the last RETRY_SECONDS."""
        self._on_done = on_done
        self._pending: dict[str, dict[Hashable, QueuedJob]] = {}
        self._running: dict[Hashable, _RunningJob] = {}
        self._preempted: dict[Hashable, asyncio.Task[None]] = {}
        self._running_counts, self._preemption_counts = Counter[str](), Counter[Hashable]()
        self._used_seconds: defaultdict[str, float] = defaultdict(float)
        self._longest_seconds: dict[Hashable, float] = {}
        """The longest run of each bot, and of each job that was preempted."""

    @property
    def has_free_slot(self) -> bool:
        """Whether another job can start."""
        if len(self._running) < self.slot_count:
            return True
        idle_count = sum(running.is_idle for running in self._running.values())
        return len(self._running) < self.slot_count + min(idle_count, self.max_idle_jobs)

    def is_blocked(self, key: Hashable) -> bool:
        """Returns whether the job with `key` is running, being cancelled or in backoff."""
        return key in self._running or key in self.backoff_keys or key in self._preempted

    def set_pending_jobs(self, jobs: Iterable[QueuedJob]) -> None:
        """Replaces the pending jobs with `jobs`, and starts as many as there are slots for."""
        self._pending = {}
        for job in sorted(jobs, key=self._get_rank):
            for account in () if self.is_blocked(job.key) else job.accounts:
                self._pending.setdefault(account, {})[job.key] = job
        self._fill_slots()

    def start_job(self, job: QueuedJob) -> None:
        """Starts `job` immediately, whether or not a slot is free."""
        for account in job.accounts:
            self._pending.get(account, {}).pop(job.key, None)
        self._running_counts.update(job.accounts)
        self._running[job.key] = running = _RunningJob(job)
        running.task = asyncio.create_task(self._run_job(running))

    def rebalance(self, idle_since: float | None) -> None:
        """Marks the jobs that started before `idle_since` as idle, and preempts at most one job.

        Call it a few times a second, with the result of IdleMonitor.poll.
        """
        for running in self._running.values():
            running.is_idle |= idle_since is not None and running.start_time < idle_since
        self._fill_slots()
        if any(map(self._is_overdue, self._running.values())):
            for job in map(self._get_first_job, self._sort_accounts(set())):
                if victim := self._find_victim(job):
                    self._preempt_job(victim)
                    self.start_job(job)
                    return

    async def close(self) -> None:
        """Discards the pending jobs and cancels the running ones."""
        self._pending = {}
        tasks = [*(running.task for running in self._running.values()), *self._preempted.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _estimate_seconds(self, job: QueuedJob) -> float:
        return max(self._longest_seconds.get(key, 0) for key in (job.key, *job.bots))

    def _is_overdue(self, running: _RunningJob, threshold: float = 0) -> bool:
        """An idle job is overdue sooner, since the machine's load cannot be what slows it."""
        seconds = max(running.elapsed_seconds, self._longest_seconds.get(running.job.key, 0))
        return seconds > max(threshold, MIN_PREEMPTED_SECONDS / (3 if running.is_idle else 1))

    def _get_rank(self, job: QueuedJob) -> tuple[bool, int]:
        return self._estimate_seconds(job) > 2 * MIN_PREEMPTED_SECONDS, job.priority

    def _get_first_job(self, account: str) -> QueuedJob:
        return next(iter(self._pending[account].values()))

    def _get_full_accounts(self) -> set[str]:
        counts = self._running_counts.items()
        return {account for account, count in counts if count >= self.max_jobs_per_account}

    def _fill_slots(self) -> None:
        while self.has_free_slot and (job := self._select_next_job()):
            self.start_job(job)

    def _select_next_job(self) -> QueuedJob | None:
        full_accounts = self._get_full_accounts()
        accounts = self._sort_accounts(full_accounts)
        jobs = (job for account in accounts for job in self._pending[account].values())
        return next((job for job in jobs if not job.accounts & full_accounts), None)

    def _sort_accounts(self, excluded: set[str]) -> list[str]:
        """Returns the accounts with pending jobs, in the order in which they are served."""

        def get_sort_key(account: str) -> tuple[float, ...]:
            rank = self._get_rank(self._get_first_job(account))
            return *rank, self._running_counts[account], self._used_seconds[account]

        accounts = (name for name, jobs in self._pending.items() if jobs and name not in excluded)
        return sorted(accounts, key=get_sort_key)

    def _find_victim(self, job: QueuedJob) -> _RunningJob | None:
        """Returns a running job whose preemption would let `job` start."""
        full_accounts = job.accounts & self._get_full_accounts()
        blockers = [run for run in self._running.values() if full_accounts <= run.job.accounts]
        if not full_accounts and len(blockers) < self.slot_count + self.max_idle_jobs:
            blockers = [running for running in blockers if not running.is_idle]
        if len(blockers) == 1 and self._preemption_counts[blockers[0].job.key] >= _MAX_PREEMPTIONS:
            return None
        threshold = 2 * self._estimate_seconds(job)
        for running in reversed(blockers[len(blockers) // 2 :]):  # The newer half, newest first.
            if self._is_overdue(running, threshold) and not running.job.bots & job.bots:
                return running
        return None

    def _preempt_job(self, running: _RunningJob) -> None:
        def unblock_key(_: object) -> None:
            del self._preempted[key]
            self._on_done()

        key = running.job.key
        self._release_slot(running)
        self._record_duration(key, running.elapsed_seconds)
        self._preempted[key] = running.task
        self._preemption_counts[key] += 1
        running.task.cancel()
        running.task.add_done_callback(unblock_key)

    async def _run_job(self, running: _RunningJob) -> None:
        key = running.job.key
        try:
            await running.job.run()
        except Exception as error:
            _logger.error("%s; trying again in %d s", error, RETRY_SECONDS)
            self.backoff_keys.add(key)
            asyncio.get_running_loop().call_later(RETRY_SECONDS, self._end_backoff, key)
        if self._running.get(key) is running:
            self._longest_seconds.pop(key, None)
            self._preemption_counts.pop(key, None)
            self._release_slot(running)
            self._fill_slots()
            self._on_done()

    def _release_slot(self, running: _RunningJob) -> None:
        job = running.job
        del self._running[job.key]
        self._running_counts -= Counter(job.accounts)
        for account in job.accounts:
            self._used_seconds[account] += running.elapsed_seconds
        if len(job.bots) == 1:  # With two bots, either may have been the slow one.
            self._record_duration(next(iter(job.bots)), running.elapsed_seconds)

    def _record_duration(self, key: Hashable, seconds: float) -> None:
        self._longest_seconds[key] = max(self._longest_seconds.get(key, 0), seconds)

    def _end_backoff(self, key: Hashable) -> None:
        self.backoff_keys.discard(key)
        self._on_done()
