"""The executor interface, and the executor that runs jobs in this process."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cached_property
from typing import Any, Self, TypeVar

from mistakebound.bots.loading.specs import ClassSpec

from ..runnable_bots import InProcessBot, RunnableBot, SubprocessBot

ResultT = TypeVar("ResultT")
Job = Callable[..., Awaitable[ResultT]]
EventHandler = Callable[[Any], None]
current_event_handler = ContextVar[EventHandler]("current_event_handler")


def emit_event(event: object) -> None:
    """Passes `event` from the running job to the `on_event` of its `run_job` call."""
    current_event_handler.get()(event)


class Executor(ABC):
    """Runs coroutine functions as jobs. Use it as an async context manager."""

    worker_count = 1
    """The number of jobs that run at once."""
    spare_count = 0
    """The number of further jobs that may run while others sleep."""
    is_available = True
    """False while jobs must wait, as when a cluster is down."""
    local_executor: "Executor | None" = None
    """An executor on this machine, if this one runs its jobs on others."""
    _unsupported_specs: tuple[type, ...] = (ClassSpec,)
    """The kinds of bot that its workers cannot load."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:  # noqa: B027 (not every executor holds resources)
        """Stops the workers."""

    @abstractmethod
    async def run_job(
        self, job: Job[ResultT], *arguments: Any, on_event: EventHandler | None = None
    ) -> ResultT:
        """Awaits `job(*arguments)` on a worker. `on_event` receives each event that it emits."""

    def select_executor(self, *bots: RunnableBot) -> "Executor":
        """Returns this executor, or an inline one if its workers cannot load one of `bots`."""
        specs = (bot.spec for bot in bots if isinstance(bot, InProcessBot | SubprocessBot))
        is_unsupported = any(isinstance(spec, self._unsupported_specs) for spec in specs)
        return self._inline_executor if is_unsupported else self

    @cached_property
    def _inline_executor(self) -> "Executor":
        return InlineExecutor()


class InlineExecutor(Executor):
    """Runs one job at a time, on the caller's event loop."""

    _unsupported_specs = ()

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def run_job(
        self, job: Job[ResultT], *arguments: Any, on_event: EventHandler | None = None
    ) -> ResultT:
        async with self._lock:
            await asyncio.sleep(0)  # Lets a cancellation take effect between jobs.
            current_event_handler.set(on_event or (lambda event: None))
            return await job(*arguments)
