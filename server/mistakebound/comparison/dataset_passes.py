"""Runs a learner's passes over a dataset, in whichever process can load the learner."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

import numpy as np

from mistakebound.bots.data.blocks import plays_blocks
from mistakebound.bots.data.prequential import (
    PrequentialResult,
    load_first_rows,
    run_prequential,
)
from mistakebound.bots.kernels.passes import is_compiled
from mistakebound.bots.loading.factory import load_factory
from mistakebound.bots.loading.house import load_house_bot
from mistakebound.common.errors import InternalError
from mistakebound.datasets.dataset import Dataset
from mistakebound.engine.batches import MAX_ATTEMPTS
from mistakebound.engine.executors import Executor, InlineExecutor, ThreadExecutor, emit_event
from mistakebound.engine.runnable_bots import (
    InProcessBot,
    RunnableBot,
    SubprocessBot,
    get_house_spec,
)
from mistakebound.engine.subprocess_jobs import ChildExitedError, run_subprocess_job
from mistakebound.game.arena import Arena


class PassRequest(NamedTuple):
    """One pass of `learner` with `seed` over the first `row_count` rows, played in `arena`."""

    learner: RunnableBot
    arena: Arena
    row_count: int
    seed: int
    record_weights: bool = False


class PassRunner:
    """An async context that runs passes over `data` on `executor`, and calls `on_progress`.

    If `thread_count` is above 1, so many threads run the passes that release the GIL.
    """

    def __init__(
        self,
        data: Dataset,
        executor: Executor,
        on_progress: Callable[[str], None],
        thread_count: int = 1,
    ) -> None:
        self._threads = ThreadExecutor(thread_count) if thread_count > 1 else None
        self._arrays, self._executor = (data.points, data.labels), executor
        self._on_progress, self._cleanup = on_progress, AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self._cleanup.enter_async_context(self._executor)
        if self._threads:
            await self._cleanup.enter_async_context(self._threads)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    async def run_pass(self, request: PassRequest) -> PrequentialResult:
        """Returns the result of `request`. It is retried if its worker fails."""

        def report_progress(text: str) -> None:
            self._on_progress(f"{request.learner.entry.name}: {text}")

        executor = self._executor.select_executor(request.learner)
        if self._threads and _releases_gil(
            request
        ):  # A process would load Numba and the data anew.
            executor = self._threads
        is_local = isinstance(executor, InlineExecutor | ThreadExecutor)
        is_inline = is_local and isinstance(request.learner, InProcessBot)
        job = partial(_run_job, request, self._arrays if is_inline else self._array_files)
        for _ in range(MAX_ATTEMPTS - 1):
            with suppress(InternalError):  # For example, a worker process was killed.
                return await executor.run_job(job, emit_event, on_event=report_progress)
        return await executor.run_job(job, emit_event, on_event=report_progress)

    @cached_property
    def _array_files(self) -> list[Path]:
        """Other processes memory-map these files, so they share one copy of the data."""
        directory = self._cleanup.enter_context(TemporaryDirectory(prefix="mistakebound-"))
        files = [Path(directory, "points.npy"), Path(directory, "labels.npy")]
        for file, array in zip(files, self._arrays, strict=True):
            np.save(file, array)
        return files


def _releases_gil(request: PassRequest) -> bool:
    spec = get_house_spec(request.learner)
    return bool(
        spec and plays_blocks(load_house_bot(spec.house)) and is_compiled(request.row_count)
    )


async def _run_job(
    request: PassRequest, data: Sequence[Any], on_progress: Callable[[str], None]
) -> PrequentialResult:
    """Runs in the executor. `data` holds the points and the labels, as arrays or as files."""
    learner, arena, row_count, seed, record_weights = request
    if isinstance(learner, InProcessBot):
        points, labels = (load_first_rows(part, row_count) for part in data)
        factory = load_factory(learner.spec)
        return run_prequential(factory, arena, points, labels, seed, on_progress, record_weights)
    assert isinstance(learner, SubprocessBot)
    job = {"files": list(map(str, data)), "rows": row_count, "seed": seed}
    try:
        fields = await run_subprocess_job(
            learner, arena, on_progress, job="data", weights=record_weights, **job
        )
    except ChildExitedError as error:
        return PrequentialResult([], f"its pass over the data: its {error}")
    return PrequentialResult(*fields)
