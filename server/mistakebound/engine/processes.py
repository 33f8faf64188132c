"""Spawns child processes, exchanges frames with them, and ensures that they exit."""

import asyncio
import os
import signal
import sys
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from mistakebound.bots.client.pipes import encode_frame, get_spawn_options

_EXTERNAL_SIGNALS = 1, 9, 15  # SIGHUP, SIGKILL and SIGTERM, of which Windows names only the last.


class ChildProcess(ABC):
    """The parent's handle on a bot, a job or a pool worker, whether spawned or sandboxed."""

    pid: int
    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader
    kill_reason: str | None = None
    """Why the sandbox killed the process, if it did."""

    @abstractmethod
    def get_exit_code(self) -> int | None:
        """Returns the exit status, or the negated signal number, or None before the exit."""

    @abstractmethod
    async def wait(self) -> None:
        """Waits until the process has exited."""

    async def send_frame(self, payload: bytes) -> None:
        """Sends `payload`. A closed pipe is no error here, since `receive_frame` reports it."""
        if not self.stdin.is_closing():
            self.stdin.write(encode_frame(payload))
            with suppress(ConnectionError):
                await self.stdin.drain()

    async def receive_frame(self) -> bytes:
        """Returns the next frame, or b"" at EOF. Raises ValueError if the frame is too large."""
        try:
            return await self.stdout.readline()
        except ConnectionError:
            return b""

    def was_killed_externally(self) -> bool:
        """Detects, for example, the OOM killer. A sandboxed bot cannot signal itself."""
        return -(self.get_exit_code() or 0) in _EXTERNAL_SIGNALS and not self.kill_reason

    async def describe_exit(self) -> str:
        """Returns a verb phrase for how the process ended, after waiting briefly for its exit."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.wait(), 1)
        if self.kill_reason:
            return self.kill_reason
        if (code := self.get_exit_code()) is None:
            return "closed its output"
        return f"exited with status {code}" if code >= 0 else f"was killed by signal {-code}"


class _SpawnedProcess(ChildProcess):
    def __init__(self, process: Any) -> None:
        self._process: asyncio.subprocess.Process = process
        self.pid, self.stdin = process.pid, process.stdin
        self.stdout, self.stderr = process.stdout, process.stderr

    def get_exit_code(self) -> int | None:
        return self._process.returncode

    async def wait(self) -> None:
        await self._process.wait()


def count_cores() -> int:
    """Returns the number of CPU cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def build_python_command(module: str, *arguments: str) -> list[str]:
    """Returns a command that runs `module` with `arguments`, without the cwd on `sys.path`."""
    return [sys.executable, "-P", "-m", module, *arguments]


@asynccontextmanager
async def start_process(
    command: Sequence[str], max_frame_bytes: int, **options: Any
) -> AsyncIterator[ChildProcess]:
    """Spawns `command` with extra `Popen` `options`, and kills its process group on exit.

    `max_frame_bytes` limits the frames that it sends.
    """
    options |= get_spawn_options()
    process = await asyncio.create_subprocess_exec(*command, limit=max_frame_bytes, **options)
    child = _SpawnedProcess(process)
    try:
        yield child
    finally:
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        child.stdin.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                while await child.stdout.read(2**16):  # An unread pipe would never close.
                    pass
                await child.wait()
