"""Runs jobs on a Dask cluster. This is the coordinator's side, and `dask_worker` is the other."""

import asyncio
import logging
import pickle
import secrets
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from mistakebound.bots.loading.specs import ClassSpec, ProgramSpec
from mistakebound.common.errors import BadInput, InternalError, format_error

from ..missing_modules import is_installed
from ..processes import count_cores
from .base import EventHandler, Executor, Job, ResultT
from .blob_transfer import JobPickler, JobResult
from .dask_client import DaskConnection
from .dask_worker import run_dask_task
from .process_executor import ProcessExecutor

_POLL_INTERVAL_SECONDS = 2
_MAX_SUBMITTED_JOBS = 4096
"""Further jobs wait here, and not in the scheduler's memory."""
_logger = logging.getLogger("mistakebound")


class DaskExecutor(Executor):
    """Submits jobs to the scheduler at `address`.

    Dask retries the job of a worker that dies. If the connection to the scheduler is lost, its jobs
    fail, and the executor reconnects.
    """

    local_executor: Executor
    _unsupported_specs = ClassSpec, ProgramSpec

    def __init__(self, address: str) -> None:
        self._topic = f"mistakebound-{secrets.token_hex(8)}"
        self._connection = DaskConnection(
            address, lambda client: client.subscribe_topic(self._topic, self._dispatch_event)
        )
        self.local_executor = ProcessExecutor(count_cores())
        self._warn_once = cache(partial(_logger.warning, "%s"))
        self._event_handlers: dict[str, EventHandler | None] = {}
        self._blob_names: dict[Path, str] = {}
        self._semaphore = asyncio.Semaphore(_MAX_SUBMITTED_JOBS)
        self._problems: list[str] = []
        self._poll_task: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        try:
            await self._connection.get_client()
            await self._refresh_status()
            while not self.is_available:
                await asyncio.sleep(_POLL_INTERVAL_SECONDS / 10)
                await self._refresh_status()
        except BaseException as error:
            await self.close()
            raise BadInput(str(error)) if isinstance(error, InternalError) else error from None
        self._poll_task = asyncio.create_task(self._poll_status())
        return self

    async def close(self) -> None:
        if self._poll_task:
            self._poll_task.cancel()
        await self.local_executor.close()
        await self._connection.close()

    async def run_job(
        self, job: Job[ResultT], *arguments: Any, on_event: EventHandler | None = None
    ) -> ResultT:
        """Retries `job` elsewhere if a bot could not import a module that this machine has."""
        excluded: set[str] = set()
        while True:
            address, result = await self._attempt_job((job, arguments), on_event, excluded)
            failures, is_sandboxed = result.failed_imports, result.is_sandboxed
            if not (missing := [f for f in failures if is_installed(f.module, is_sandboxed)]):
                value: ResultT = pickle.loads(result.pickled_value)
                if isinstance(value, InternalError):
                    raise value
                return value
            problem = f"{result.host} lacks a package that a bot needs: {missing[0].module}"
            self._warn_once(problem)
            excluded.add(address)
            if self._connection.thread_counts.keys() <= excluded:
                break
        if any(failure.at_startup for failure in missing):
            raise InternalError(problem)
        # Otherwise a bot could void a game that it is losing, by importing the module only then.
        return await self.local_executor.run_job(job, *arguments, on_event=on_event)

    async def _attempt_job(
        self, call: object, on_event: EventHandler | None, excluded: set[str]
    ) -> tuple[str, JobResult]:
        async with self._semaphore:
            pickler = await asyncio.to_thread(JobPickler, call, self._blob_names)
            job_id, readers = secrets.token_hex(12), pickler.blob_readers
            self._event_handlers[job_id] = on_event
            topic = self._topic if on_event else None
            task = partial(run_dask_task, job_id, topic, pickler.data, list(readers))
            try:
                reply: tuple[str, JobResult] = await self._submit_task(partial(task, {}), excluded)
                if reply is None:  # Send every blob, since another worker may get the task now.
                    blobs = {name: await asyncio.to_thread(read) for name, read in readers.items()}
                    reply = await self._submit_task(partial(task, blobs), excluded)
            finally:
                del self._event_handlers[job_id]
        return reply

    async def _submit_task(self, task: Callable[..., Any], excluded: set[str]) -> Any:
        """Restricts `task` to validated workers only while some are incompatible or `excluded`."""
        connection = self._connection
        while True:
            client = await connection.get_client()
            is_restricted = bool(connection.incompatible_workers or excluded)
            allowed = connection.thread_counts.keys() - excluded if is_restricted else set()
            if is_restricted and not allowed:
                await asyncio.sleep(_POLL_INTERVAL_SECONDS)
                continue
            key = f"mistakebound-{secrets.token_hex(12)}"
            future = client.submit(task, connection.build_id, key=key, workers=[*allowed] or None)
            reply = asyncio.ensure_future(future)
            try:
                while not is_restricted or connection.thread_counts.keys() & allowed:
                    await asyncio.wait([reply], timeout=_POLL_INTERVAL_SECONDS)
                    if reply.done():
                        return reply.result()
            except Exception as error:
                await connection.refresh_workers()
                if is_restricted or not connection.incompatible_workers:
                    raise InternalError(f"on the cluster: {format_error(error)}") from None
            finally:
                reply.cancel()
                future.release()

    async def _poll_status(self) -> None:
        while True:
            await asyncio.sleep(_POLL_INTERVAL_SECONDS)
            try:
                await self._refresh_status()
            except Exception as error:
                self._log_problems([format_error(error)])

    async def _refresh_status(self) -> None:
        try:
            await self._connection.refresh_workers()
        except InternalError as error:
            self.is_available = False
            self._log_problems([str(error)])
            return
        thread_count = sum(self._connection.thread_counts.values())
        self.worker_count, self.is_available = max(thread_count, 1), thread_count > 0
        reasons = self._connection.incompatible_workers.values()
        problems = [f"a worker is excluded: {reason}" for reason in reasons]
        if not thread_count:
            problems.append("waiting for a worker on the cluster")
        self._log_problems(problems)

    def _log_problems(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self._problems:
                _logger.warning("%s", problem)
        if self._problems and not problems:
            _logger.warning("the cluster has recovered")
        self._problems = problems

    def _dispatch_event(self, dask_event: tuple[float, tuple[str, bytes]]) -> None:
        _, (job_id, pickled_event) = dask_event
        if on_event := self._event_handlers.get(job_id):
            on_event(pickle.loads(pickled_event))
