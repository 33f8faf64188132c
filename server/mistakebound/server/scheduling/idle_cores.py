"""Detects idle CPU cores."""

import os
import sys
from pathlib import Path
from time import monotonic

_MIN_IDLE_CORES = 0.5


class IdleMonitor:
    """Measures the machine's idle time between polls."""

    def __init__(self) -> None:
        self._time, self._idle_seconds = monotonic(), _read_idle_seconds()

    def poll(self) -> float | None:
        """Returns the time of the previous poll, if a core has been idle since then."""
        last_time, last_idle_seconds = self._time, self._idle_seconds
        self._time, self._idle_seconds = monotonic(), _read_idle_seconds()
        idle_cores = (self._idle_seconds - last_idle_seconds) / (self._time - last_time)
        return last_time if idle_cores >= _MIN_IDLE_CORES else None


def _read_idle_seconds() -> float:
    """Sums over the cores that this process may use. Returns 0 off Linux, where no upload runs."""
    if sys.platform != "linux":
        return 0
    names = {f"cpu{index}" for index in os.sched_getaffinity(0)}
    rows = (line.split() for line in Path("/proc/stat").read_text().splitlines())
    return sum(int(row[4]) for row in rows if row and row[0] in names) / os.sysconf("SC_CLK_TCK")
