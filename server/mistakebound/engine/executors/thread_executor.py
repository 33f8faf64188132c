"""An executor for jobs that release the GIL, so that they can share this process's memory."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .base import EventHandler, Executor, Job, ResultT, current_event_handler


class ThreadExecutor(Executor):
    """Runs jobs in `worker_count` threads. After `close`, a running job stops at its next event."""

    _unsupported_specs = ()

    def __init__(self, worker_count: int) -> None:
        self.worker_count, self._pool = worker_count, ThreadPoolExecutor(worker_count)
        self._is_closed = False

    async def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    async def run_job(
        self, job: Job[ResultT], *arguments: Any, on_event: EventHandler | None = None
    ) -> ResultT:
        loop = asyncio.get_running_loop()

        def forward_event(event: object) -> None:
            if self._is_closed:
                raise asyncio.CancelledError
            if on_event:
                loop.call_soon_threadsafe(on_event, event)

        async def run_with_events() -> ResultT:
            current_event_handler.set(forward_event)
            return await job(*arguments)

        return await loop.run_in_executor(self._pool, lambda: asyncio.run(run_with_events()))
