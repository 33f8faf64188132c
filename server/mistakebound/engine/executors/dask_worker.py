"""Runs on a Dask worker, where each thread passes its jobs to a pool process of its own."""

import asyncio
import pickle
import threading
from collections.abc import Awaitable
from typing import Any

from cachetools import cached
from distributed import get_worker

from mistakebound.common.errors import InternalError

from .blob_transfer import BlobStore, JobResult, run_pickled_job
from .dask_client import compute_build_id, require_compatible_node
from .process_executor import ProcessExecutor

_thread_state = threading.local()
_get_blob_store = cached({}, lock=threading.Lock())(BlobStore.create)


def run_dask_task(
    job_id: str,
    topic: str | None,
    data: bytes,
    blob_names: list[str],
    blobs: dict[str, bytes],
    build_id: str,
) -> tuple[str, JobResult] | None:
    """Runs the job in `data`, if this worker has `build_id`. Returns its address and the result.

    Returns None if one of `blob_names` is neither stored here nor in `blobs`. The job's events are
    published under `topic` with `job_id`.
    """
    worker: Any = get_worker()
    if getattr(_thread_state, "build_id", None) != build_id:
        require_compatible_node(worker.address, compute_build_id(), build_id)
        if hasattr(_thread_state, "executor"):  # Its process has imported an earlier build.
            _thread_state.loop.run_until_complete(_thread_state.executor.close())
        _thread_state.loop = getattr(_thread_state, "loop", None) or asyncio.new_event_loop()
        _thread_state.executor, _thread_state.build_id = ProcessExecutor(1), build_id
    store = _get_blob_store(worker.local_directory)
    for name in (name for name in blob_names if not store.get_path(name).exists()):
        if name not in blobs:
            return None
        store.add_blob(name, blobs[name])

    def publish_event(event: object) -> None:
        if topic:
            worker.log_event(topic, (job_id, pickle.dumps(event)))

    job = _thread_state.executor.run_job(run_pickled_job, data, store, on_event=publish_event)
    dask_task = worker.state.tasks[worker.get_current_task()]
    return worker.address, _thread_state.loop.run_until_complete(_supervise_job(job, dask_task))


async def _supervise_job(job: Awaitable[JobResult], dask_task: Any) -> JobResult:
    """Cancels `job` when `dask_task` is cancelled, since Dask cannot stop a thread."""
    task = asyncio.ensure_future(job)
    while not (await asyncio.wait([task], timeout=0.25))[0]:
        if dask_task.state == "cancelled":
            task.cancel()
            await asyncio.wait([task])
            raise InternalError("the coordinator cancelled the job")
    return task.result()
