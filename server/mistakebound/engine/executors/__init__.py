"""Executors run jobs: in this process, in threads, in worker processes, or on a cluster."""

from mistakebound.common.errors import create_missing_extra_error

from .base import Executor, InlineExecutor, emit_event
from .process_executor import ProcessExecutor
from .thread_executor import ThreadExecutor

__all__ = [
    "Executor",
    "InlineExecutor",
    "ProcessExecutor",
    "ThreadExecutor",
    "create_executor",
    "emit_event",
]


def create_executor(
    worker_count: int, cluster: str | None = None, spare_count: int = 0
) -> Executor:
    """Returns the executor for the Dask scheduler at `cluster`, or else a local one.

    A local one has `worker_count` workers and `spare_count` spares. A sole worker is this process.
    """
    if cluster is None:
        return ProcessExecutor(worker_count, spare_count) if worker_count > 1 else InlineExecutor()
    try:
        from .dask_executor import DaskExecutor
    except ModuleNotFoundError:
        raise create_missing_extra_error("a cluster", "cluster") from None
    return DaskExecutor(cluster)
