"""A pool of worker processes. A worker that dies fails only its own job, and is replaced.

Workers are spawned on every system, and never import the caller's script, so a script or a notebook
needs no main guard. A frame is a pickle in base64, and passes only between trusted processes.
"""

import asyncio
import pickle
import sys
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import Any, Literal

from mistakebound.bots.client.pipes import get_parent_connection
from mistakebound.common.errors import InternalError, format_error

from ..processes import ChildProcess, build_python_command, start_process
from .base import EventHandler, Executor, Job, ResultT, current_event_handler

CallHandler = Callable[[Any], Awaitable[Any]]


class ProcessExecutor(Executor):
    """Runs jobs in up to `worker_count + spare_count` processes, which it starts on demand."""

    def __init__(self, worker_count: int, spare_count: int = 0) -> None:
        self.worker_count, self.spare_count = worker_count, spare_count
        self._semaphore = asyncio.Semaphore(worker_count + spare_count)
        self._idle_workers: list[ChildProcess] = []
        self._exit_stacks: dict[ChildProcess, AsyncExitStack] = {}

    async def close(self) -> None:
        while self._exit_stacks:
            await self._exit_stacks.popitem()[1].aclose()

    async def run_job(
        self,
        job: Job[ResultT],
        *arguments: Any,
        on_event: EventHandler | None = None,
        handle_call: CallHandler | None = None,
    ) -> ResultT:
        """As in the base class. `handle_call` answers each `call_parent` of the job."""
        async with self._semaphore:
            worker = await self._acquire_worker()
            try:
                await worker.send_frame(_serialize((job, arguments)))
                message_type, value = await _receive_outcome(worker, on_event, handle_call)
            except BaseException:  # The worker is dead, or still runs a cancelled job.
                await self._exit_stacks.pop(worker, AsyncExitStack()).aclose()
                raise
            self._idle_workers.append(worker)
        if message_type == "error":
            raise InternalError(value)
        result: ResultT = value
        return result

    async def _acquire_worker(self) -> ChildProcess:
        while self._idle_workers:
            if (worker := self._idle_workers.pop()).get_exit_code() is None:
                return worker
            await self._exit_stacks.pop(worker).aclose()
        stack, command = AsyncExitStack(), build_python_command(__package__)
        worker = await stack.enter_async_context(start_process(command, sys.maxsize))
        self._exit_stacks[worker] = stack
        return worker


async def _receive_outcome(
    worker: ChildProcess, on_event: EventHandler | None, handle_call: CallHandler | None
) -> tuple[str, Any]:
    while (frame := await worker.receive_frame()).endswith(b"\n"):
        message_type, value = _deserialize(frame)
        if message_type == "call" and handle_call:
            await worker.send_frame(_serialize(await handle_call(value)))
        elif message_type != "event":
            return message_type, value
        elif on_event:
            on_event(value)
    raise InternalError(f"a worker {await worker.describe_exit()}")


def _serialize(value: object) -> bytes:
    return b64encode(pickle.dumps(value))


def _deserialize(frame: bytes) -> Any:
    return pickle.loads(b64decode(frame))


def _send_message(message_type: Literal["call", "event", "result", "error"], value: object) -> None:
    get_parent_connection().send_frame(_serialize((message_type, value)))


def call_parent(request: object) -> Any:
    """Sends `request` from a job to its `handle_call`, and blocks until that has answered."""
    _send_message("call", request)
    return _deserialize(get_parent_connection().receive_frame())


def run_worker() -> None:
    """Runs the parent's jobs, one at a time, until it closes the pipe."""
    current_event_handler.set(partial(_send_message, "event"))
    with asyncio.Runner() as runner:
        for frame in get_parent_connection():
            try:
                job, arguments = _deserialize(frame)
                _send_message("result", runner.run(job(*arguments)))
            except Exception as error:
                _send_message("error", format_error(error))
