"""Starts a bot in a child process, and connects an endpoint to its pipes."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any, NamedTuple

from mistakebound.bots.loading.specs import BotSpec, FileSpec
from mistakebound.common.errors import BadInput, InternalError
from mistakebound.game.arena import Arena
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.game.rules import Clock, Role
from mistakebound.protocol.messages import Hello, RequestRejectedError

from ..processes import ChildProcess
from ..runtimes.bot_launcher import launch_bot, list_spec_arguments
from ..sandbox.sandboxed_process import SandboxConfig
from .channels import Channel, ChannelClosedError, compute_max_frame_bytes
from .remote_endpoint import RemoteEndpoint
from .timeouts.move_timer import create_cpu_wait_reader, timeout_excluding_stalls

MAX_LOG_BYTES = 2**16
_UPLOAD_DIRECTORY = re.compile(r'(File ")[^"\n]{0,200}/mistakebound-\w{8}/')
"""The temporary directory of an unpacked upload, which is removed from tracebacks."""


class BotStartupError(BadInput):
    """A bot did not complete the handshake, for `reason`. `details` are fields of BotFailure."""

    def __init__(self, reason: str, **details: Any) -> None:
        super().__init__(reason)
        self.failure = BotFailure(FailureKind.STARTUP, reason, **details)

    def __str__(self) -> str:
        return self.failure.reason


def get_startup_failure(error: BadInput) -> BotFailure:
    """Returns the failure for an `error` from loading a bot, in this process or in a child."""
    if isinstance(error, BotStartupError):
        return error.failure
    return BotFailure.from_exception(FailureKind.STARTUP, str(error), error.__cause__)


class OutputTail:
    """The last MAX_LOG_BYTES bytes that a bot printed. `str` decodes them."""

    def __init__(self) -> None:
        self._tail = b""

    @contextmanager
    def capture_stream(self, stream: asyncio.StreamReader) -> Iterator[asyncio.Task[None]]:
        """Yields a task that reads `stream` until EOF, or until the context exits."""
        task = asyncio.create_task(self._read_stream(stream))
        try:
            yield task
        finally:
            task.cancel()

    async def _read_stream(self, stream: asyncio.StreamReader) -> None:
        with suppress(ConnectionError):
            while chunk := await stream.read(MAX_LOG_BYTES):
                self._tail = (self._tail + chunk)[-MAX_LOG_BYTES:]

    def __str__(self) -> str:
        return _UPLOAD_DIRECTORY.sub(r"\1", self._tail.decode(errors="replace"))


class _PipeChannel(Channel):
    def __init__(self, arenas: Sequence[Arena], process: ChildProcess) -> None:
        super().__init__(arenas)
        self._process = process

    async def send_frame(self, frame: bytes) -> None:
        await self._process.send_frame(frame)

    async def receive_frame(self) -> bytes:
        try:
            frame = await self._process.receive_frame()
        except ValueError:
            return bytes(self.max_frame_bytes + 1)  # Stands in for the dropped, oversized frame.
        if not frame:
            raise ChannelClosedError(f"the bot's process {await self._process.describe_exit()}")
        return frame


class _HandshakeChannel(_PipeChannel):
    """A child that cannot load its bot sends `resign` in place of `hello` or `enter`."""

    async def receive_messages(self) -> list[Any]:
        match messages := await super().receive_messages():
            case [{"type": "resign", "reason": reason} as message]:
                details = {key: message.get(key) for key in ("error_type", "missing_module")}
                raise BotStartupError(reason, **details)
        return messages


class BotProcess(NamedTuple):
    """A started bot: its `endpoint`, its `hello`, and the `arena_names` that it entered."""

    endpoint: RemoteEndpoint
    hello: Hello
    arena_names: frozenset[str]


@asynccontextmanager
async def start_bot_process(
    bot: BotSpec | Role,
    arenas: Sequence[Arena],
    clock: Clock | None,
    output_tail: OutputTail,
    sandbox_config: SandboxConfig | None = None,
) -> AsyncIterator[BotProcess]:
    """Starts `bot` for `arenas`, under `clock` and `sandbox_config`. Raises BotStartupError.

    If `bot` is a role, the process plays every house bot of that role. `output_tail` collects what
    it prints.
    """
    spec = None if isinstance(bot, str) else bot
    class_files = sorted({a.file for a in arenas if a.file and _needs_class_file(spec, a)})
    arguments = list_spec_arguments(bot) if isinstance(bot, FileSpec) else [str(bot), "", ""]
    argv = ["mistakebound.bots.client.bot_main", *arguments, *map(str, class_files)]
    launcher = launch_bot(spec, argv, sandbox_config, class_files, compute_max_frame_bytes(arenas))
    async with AsyncExitStack() as stack:
        try:
            process = await stack.enter_async_context(launcher)
        except (FileNotFoundError, PermissionError) as error:
            raise BotStartupError(f"cannot run {error.filename!r}: {error.strerror}") from None
        log_task = stack.enter_context(output_tail.capture_stream(process.stderr))
        channel, timeout = _HandshakeChannel(arenas, process), clock.startup if clock else math.inf
        get_cpu_wait = create_cpu_wait_reader(process.pid)
        try:
            async with timeout_excluding_stalls(timeout, get_cpu_wait):
                hello = await channel.receive_hello()
                arena_names = await channel.send_welcome(hello, hello["name"], "", clock or Clock())
        except TimeoutError:
            reason = f"did not start within {timeout:g} s"
            raise BotStartupError(reason, limits={"startup": timeout}) from None
        except RequestRejectedError as error:
            raise BotStartupError(f"its handshake was rejected: {error}") from None
        except BotStartupError:
            await asyncio.wait([log_task], timeout=1)  # For the traceback.
            raise
        except ChannelClosedError as error:
            if process.was_killed_externally():
                raise InternalError(str(error)) from None
            await asyncio.wait([log_task], timeout=1)
            last_line = str(output_tail).strip().rpartition("\n")[2][:500]
            reason = f"{error} at start-up: {last_line}".removesuffix(": ")
            # An external program can report a failed import only in its output.
            match = re.match(r"ModuleNotFoundError: No module named '([\w.]+)'", last_line)
            raise BotStartupError(reason, missing_module=match and match[1]) from None

        endpoint = RemoteEndpoint(
            hello, clock, fail_on_timeout=True, get_cpu_wait_seconds=get_cpu_wait
        )
        pipe_task = asyncio.create_task(_serve_pipes(endpoint, arenas, process))
        try:
            yield BotProcess(endpoint, hello, arena_names)
            if not endpoint.failure:  # Let it receive its results and flush its output.
                await asyncio.sleep(0)
                with suppress(OSError):
                    process.stdin.write_eof()
                await asyncio.wait([pipe_task, log_task], timeout=0.5)
        finally:
            pipe_task.cancel()
            await asyncio.wait([pipe_task])


def _needs_class_file(spec: BotSpec | None, arena: Arena) -> bool:
    """The house always loads the file. An entrant receives the class's table, if it has one."""
    return spec is None or not arena.hypothesis_class.has_table


async def _serve_pipes(bot: RemoteEndpoint, arenas: Sequence[Arena], process: ChildProcess) -> None:
    failure = await bot.serve_channel(_PipeChannel(arenas, process))
    if process.was_killed_externally():
        bot.abort_games(InternalError(failure.reason))
    bot.mark_failed(failure)
