"""The fork server's client: starts a process in the sandbox, and tracks its status."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mistakebound.bots.client import pipes
from mistakebound.common.errors import InternalError

from ..processes import ChildProcess, build_python_command

_ENVIRONMENT = pipes.DETERMINISTIC_ENVIRONMENT | {
    "MALLOC_ARENA_MAX": "1",
    "PYTHONUTF8": "1",
    "MISTAKEBOUND_CONFINED": "1",
    "MISTAKEBOUND_CACHE": "/nonexistent",
}


@dataclass(frozen=True)
class SandboxConfig:
    """Whether a bot may use `house_code`, and its `memory_mib` beyond Python, NumPy and the SDK."""

    house_code: bool = True
    memory_mib: int = 1024


class _ForkServerClient:
    """Starts a fork server, which outlives any one event loop."""

    def __init__(self, house_code: bool) -> None:
        command = build_python_command(f"{__package__}.fork_server", str(house_code))
        self.request_socket, server_socket = socket.socketpair()
        options = pipes.get_spawn_options()
        options.update(stdin=server_socket.fileno(), env=_ENVIRONMENT | pipes.get_python_path())
        with server_socket:
            self.process = subprocess.Popen(command, stderr=subprocess.STDOUT, cwd="/", **options)

    async def create_exit_error(self) -> InternalError:
        assert self.process.stdout
        output = await asyncio.to_thread(self.process.stdout.read)
        last_line = output.decode(errors="replace").strip().rpartition("\n")[2]
        return InternalError(f"the sandbox's fork server exited: {last_line}".removesuffix(": "))


_fork_servers: dict[bool, _ForkServerClient] = {}
"""Keyed by `house_code`."""
_fork_servers_lock = threading.Lock()


def _request_fork(house_code: bool, sockets: Sequence[socket.socket]) -> _ForkServerClient:
    with _fork_servers_lock:
        server = _fork_servers.get(house_code)
        if server is None or server.process.poll() is not None:
            server = _fork_servers[house_code] = _ForkServerClient(house_code)
        with suppress(ConnectionError):  # The status socket then reports EOF.
            socket.send_fds(server.request_socket, [b"."], [end.fileno() for end in sockets])
    return server


class SandboxedProcess(ChildProcess):
    """A fork. `streams` are those of its status socket, stdin, stdout and stderr."""

    def __init__(self, streams: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]]) -> None:
        self._status_reader, self._status_writer = streams[0]
        (_, self.stdin), (self.stdout, _), (self.stderr, _) = streams[1:]
        self.pid, self._status_lock = 0, asyncio.Lock()
        self._exit_code: int | None = None

    async def read_status(self) -> bool:
        """Applies the fork server's next status message. Returns False at EOF."""
        async with self._status_lock:
            with suppress(ConnectionError):
                if frame := await self._status_reader.readline():
                    status = json.loads(frame)
                    self.pid, self._exit_code = status.get("pid", self.pid), status.get("exit_code")
                    self.kill_reason = status.get("kill_reason", self.kill_reason)
                    return True
        return False

    def get_exit_code(self) -> int | None:
        return self._exit_code

    async def wait(self) -> None:
        while self._exit_code is None and await self.read_status():
            pass

    async def kill(self) -> None:
        """Has the fork server kill the process, and waits for its exit."""
        with suppress(OSError, RuntimeError):
            self._status_writer.write_eof()
        await self.wait()


@asynccontextmanager
async def start_sandboxed_process(
    argv: Sequence[str], config: SandboxConfig, readable_paths: Sequence[Path], max_frame_bytes: int
) -> AsyncIterator[ChildProcess]:
    """Runs `argv`, a module and the arguments of its `main`, in a sandbox with `config`.

    It can read `readable_paths`. If the first is a directory, that is its working directory.
    `max_frame_bytes` limits the frames that it sends.
    """
    parent_ends, child_ends = zip(*(socket.socketpair() for _ in range(4)), strict=True)
    server = _request_fork(config.house_code, child_ends)
    for end in child_ends:
        end.close()
    connect = asyncio.open_unix_connection
    streams = [await connect(sock=end, limit=max_frame_bytes) for end in parent_ends]
    with ExitStack() as stack:
        for _, writer in streams:
            stack.callback(writer.transport.abort)
        process = SandboxedProcess(streams)
        if not await process.read_status():
            raise await server.create_exit_error()
        has_directory = readable_paths and readable_paths[0].is_dir()
        job = {
            "argv": argv,
            "readable_paths": readable_paths,
            "directory": readable_paths[0] if has_directory else "/",
            "memory_bytes": config.memory_mib << 20,
        }
        try:
            await process.send_frame(json.dumps(job, default=str).encode())
            yield process
        finally:
            await process.kill()
            is_cancelled = isinstance(sys.exception(), asyncio.CancelledError)
            if process.get_exit_code() is None and not is_cancelled:
                raise await server.create_exit_error()  # The bot died with it, and is not at fault.
