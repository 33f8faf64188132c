"""Measures time without the host's own delays, so that no bot is charged for them."""

import asyncio
import math
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from time import monotonic

TICK_SECONDS = 0.05
CpuWaitReader = Callable[[], float]


class MoveTimer:
    """Calls `on_tick` periodically while it runs.

    It excludes the delay of each tick, which is a stall of the event loop, and any increase in
    `get_cpu_wait_seconds`.
    """

    def __init__(self, on_tick: Callable[[], object], get_cpu_wait_seconds: CpuWaitReader) -> None:
        self._on_tick, self._get_cpu_wait_seconds = on_tick, get_cpu_wait_seconds
        self._cpu_wait_seconds, self._excluded_seconds = get_cpu_wait_seconds(), 0.0
        self._tick_handle: asyncio.TimerHandle | None = None
        self._tick_time = math.inf

    def get_time(self) -> float:
        """Returns a reading in seconds, which does not advance while a tick is overdue."""
        return min(monotonic(), self._tick_time) - self._excluded_seconds

    def start(self) -> None:
        """Starts the ticks, if they are stopped."""
        if self._tick_handle is None:
            self._tick_handle = asyncio.get_running_loop().call_later(TICK_SECONDS, self._tick)
            self._tick_time = monotonic() + TICK_SECONDS

    def stop(self) -> None:
        """Stops the ticks."""
        if self._tick_handle:
            self._tick_handle.cancel()
        self._tick_handle, self._tick_time = None, math.inf

    def _tick(self) -> None:
        stall_seconds = max(0, monotonic() - self._tick_time)
        new_wait_seconds = max(0, self._get_cpu_wait_seconds() - self._cpu_wait_seconds)
        self._cpu_wait_seconds += new_wait_seconds
        self._excluded_seconds += stall_seconds + new_wait_seconds
        self._tick_handle = None
        self.start()
        self._on_tick()


def create_cpu_wait_reader(pid: int) -> CpuWaitReader:
    """Returns a function that reads how long the main thread of process `pid` has waited for a CPU.

    The CPU time of its other threads is subtracted, since that wait is the bot's own doing.
    """

    def get_cpu_wait_seconds() -> float:
        try:
            run_ns, wait_ns, _ = Path(f"/proc/{pid}/schedstat").read_text().split()
            ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        except (OSError, ValueError):
            return 0
        other_thread_seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") - int(run_ns) / 1e9
        return int(wait_ns) / 1e9 - max(other_thread_seconds, 0)

    return get_cpu_wait_seconds


@asynccontextmanager
async def timeout_excluding_stalls(
    seconds: float, get_cpu_wait_seconds: CpuWaitReader
) -> AsyncIterator[None]:
    """Raises TimeoutError after `seconds` on a MoveTimer that reads `get_cpu_wait_seconds`."""

    def check_deadline() -> None:
        if timer.get_time() > deadline:
            timer.stop()
            timeout.reschedule(0)

    timer = MoveTimer(check_deadline, get_cpu_wait_seconds)
    deadline = timer.get_time() + seconds
    async with asyncio.timeout(None) as timeout:
        timer.start()
        try:
            yield
        finally:
            timer.stop()
