"""Jobs in a pool of worker processes."""

import asyncio
import os
import signal

import pytest
from helpers.support import linux_only

from mistakebound.common.errors import InternalError
from mistakebound.engine.executors import ProcessExecutor, emit_event
from mistakebound.engine.executors.process_executor import call_parent


@linux_only
async def test_a_worker_that_died_while_idle_fails_no_job():
    async with ProcessExecutor(1) as executor:
        pid = await executor.run_job(asyncio.to_thread, os.getpid)
        os.kill(pid, signal.SIGKILL)
        await asyncio.sleep(0.3)
        assert await executor.run_job(asyncio.to_thread, os.getpid) != pid


async def test_events_calls_and_results_carry_large_binary_values():
    data, events = bytes(range(256)) * 2**14, []

    async def reverse_bytes(request):
        return request[::-1]

    async with ProcessExecutor(1) as executor:
        await executor.run_job(asyncio.to_thread, emit_event, data, on_event=events.append)
        job = asyncio.to_thread, call_parent, data
        assert await executor.run_job(*job, handle_call=reverse_bytes) == data[::-1]
        assert events == [data]

        with pytest.raises(InternalError, match=r"^ValueError: invalid literal"):
            await executor.run_job(asyncio.to_thread, int, "x")
        with pytest.raises(InternalError, match=r"^a worker exited with status 3$"):
            await executor.run_job(asyncio.to_thread, os._exit, 3)
