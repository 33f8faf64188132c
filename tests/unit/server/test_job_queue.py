"""Fair sharing, preemption and backoff in the job queue."""

import asyncio
import time

import pytest

from mistakebound.server.scheduling import job_queue
from mistakebound.server.scheduling.job_queue import FairShareQueue, QueuedJob


async def get_start_order(job_specs, slot_count, seconds_by_key):
    """Runs a job for each (key, priority, *accounts), and returns the keys in order of start."""
    started_keys, finished = [], asyncio.Semaphore(0)

    def make_job(key, priority, *accounts):
        async def run():
            started_keys.append(key)
            await asyncio.sleep(seconds_by_key.get(key, 0.001))

        return QueuedJob(key, priority, frozenset(accounts), run)

    queue = FairShareQueue(finished.release, slot_count, max_jobs_per_account=1)
    queue.set_pending_jobs(make_job(*spec) for spec in job_specs)
    for _ in job_specs:
        await finished.acquire()
    return started_keys


async def test_a_long_backlog_of_one_account_does_not_delay_another():
    specs = [(f"a{n}", 0, "ada") for n in range(20)] + [("b0", 0, "bob"), ("b1", 0, "bob")]
    assert (await get_start_order(specs, 1, {"a0": 0.2}))[:3] == ["a0", "b0", "b1"]


async def test_a_slow_account_keeps_to_its_share_even_as_a_rival():
    specs = [(name, 1, name, "slow") for name in "abc"] + [("d", 2, "d"), ("house", 0, "e")]
    assert await get_start_order(specs, 2, {"a": 0.3}) == ["house", "a", "d", "b", "c"]


async def test_a_failed_job_is_blocked_until_its_backoff_ends(monkeypatch, caplog):
    monkeypatch.setattr(job_queue, "RETRY_SECONDS", 0.05)
    attempts, done = [], asyncio.Semaphore(0)

    async def fail():
        attempts.append(time.monotonic())
        raise OSError("disk full")

    queue, job = FairShareQueue(done.release), QueuedJob("key", 0, frozenset(["ada"]), fail)
    queue.set_pending_jobs([job])
    await done.acquire()
    queue.set_pending_jobs([job])
    assert queue.is_blocked("key") and "disk full" in caplog.text
    await done.acquire()
    assert (len(attempts), queue.is_blocked("key")) == (1, False)


class Workload:
    """Queues its jobs again until they finish, as the scheduler does."""

    def __init__(self, slot_count, max_idle_jobs=0):
        self.queue = FairShareQueue(self.queue_jobs, slot_count, max_jobs_per_account=2)
        self.queue.max_idle_jobs = max_idle_jobs
        self.due_jobs, self.events = {}, []

    def add_job(self, account, seconds):
        async def run():
            self.events.append(f"start {account}")
            await asyncio.sleep(seconds)
            self.events.append(f"end {account}")
            del self.due_jobs[account]

        accounts = frozenset([account])
        self.due_jobs[account] = QueuedJob(account, 0, accounts, run, bots=accounts)
        self.queue_jobs()

    def queue_jobs(self):
        self.queue.set_pending_jobs(self.due_jobs.values())

    async def run_until_empty(self, is_idle):
        while self.due_jobs:
            await asyncio.sleep(0.01)
            self.queue.rebalance(time.monotonic() if is_idle else None)
        return self.events


@pytest.fixture
def fast_preemption(monkeypatch):
    monkeypatch.setattr(job_queue, "MIN_PREEMPTED_SECONDS", 0.1)


async def test_jobs_that_leave_a_core_idle_occupy_no_slot():
    workload = Workload(slot_count=1, max_idle_jobs=2)
    for account, seconds in [("a", 0.4), ("b", 0.5), ("short", 0)]:
        workload.add_job(account, seconds)
    expected = ["start a", "start b", "start short", "end short", "end a", "end b"]
    assert await workload.run_until_empty(is_idle=True) == expected


@pytest.mark.usefixtures("fast_preemption")
async def test_a_short_job_preempts_the_newer_long_job():
    workload = Workload(slot_count=2)
    for account, seconds in [("a", 0.6), ("b", 0.6), ("short", 0)]:
        workload.add_job(account, seconds)
    expected = ["start a", "start b", "start short", "end short", "start b", "end a", "end b"]
    assert await workload.run_until_empty(is_idle=False) == expected


@pytest.mark.usefixtures("fast_preemption")
async def test_long_jobs_that_preempt_each_other_all_finish():
    workload = Workload(slot_count=1)
    for account in "abc":
        workload.add_job(account, 0.25)
    events = await asyncio.wait_for(workload.run_until_empty(is_idle=False), 30)
    assert sorted(event for event in events if "end" in event) == ["end a", "end b", "end c"]


@pytest.mark.usefixtures("fast_preemption")
async def test_a_sole_long_job_finishes_while_short_jobs_keep_arriving():
    workload = Workload(slot_count=1)
    workload.add_job("long", 0.3)
    for index in range(200):
        await asyncio.sleep(0.05)
        if "end long" in workload.events:
            break
        workload.add_job(f"short{index}", 0)
        workload.queue.rebalance(None)
    assert "end long" in workload.events
    await workload.run_until_empty(is_idle=False)
