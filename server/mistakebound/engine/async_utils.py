"""Helpers over asyncio that leave no task running when they return."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from .interrupts import run_interruptibly

ResultT = TypeVar("ResultT")
_Job = Coroutine[Any, Any, ResultT]


async def gather_or_cancel(jobs: Iterable[_Job[ResultT]]) -> list[ResultT]:
    """Runs `jobs` in a TaskGroup. Returns their results, or raises the first error unwrapped."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as errors:
        first_error = errors.exceptions[0]
    else:
        return [task.result() for task in tasks]
    raise first_error


async def run_with_concurrency(jobs: Iterator[_Job[object]], concurrency: int) -> None:
    """Runs at most `concurrency` of `jobs` at a time, and advances the iterator lazily."""

    async def consume_jobs() -> None:
        for job in jobs:
            await job

    await gather_or_cancel(consume_jobs() for _ in range(concurrency))


async def wait_for_first(*jobs: _Job[object]) -> None:
    """Runs `jobs` until one of them returns or raises, and cancels the others."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    done.pop().result()


async def run_to_completion(job: _Job[object]) -> None:
    """Defers a cancellation until `job` has finished. A second cancellation does not wait."""
    task = asyncio.create_task(job)
    try:
        await asyncio.shield(task)
    finally:
        await asyncio.wait([task])


def run_blocking(
    create_job: Callable[[], _Job[ResultT]],
    loop_factory: Callable[[], asyncio.AbstractEventLoop] | None = None,
) -> ResultT:
    """Runs the coroutine that `create_job` returns, on a new event loop from `loop_factory`.

    If this thread already runs a loop, as in a notebook, it runs in another thread.
    """
    running_loop = None
    with suppress(RuntimeError):
        running_loop = asyncio.get_running_loop()
    if running_loop:
        from anyio.from_thread import start_blocking_portal

        with start_blocking_portal() as portal:
            result: ResultT = portal.call(create_job)
        return result
    with asyncio.Runner(loop_factory=loop_factory) as runner:
        return run_interruptibly(runner.get_loop().create_task(create_job()))
