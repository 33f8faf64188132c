"""Tests the sandbox before any bot runs in it."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from mistakebound.common.errors import BadInput, InternalError
from mistakebound.solver.cache import open_cache_directory

from . import probe
from .sandboxed_process import SandboxConfig, start_sandboxed_process

NO_SANDBOX_MESSAGE = "this system has no sandbox"
_problems: dict[tuple[object, ...], str | None] = {}


async def find_sandbox_problem(
    config: SandboxConfig, private_directory: Path | None = None, secret_files: Sequence[Path] = ()
) -> str | None:
    """Returns why bots cannot be sandboxed here with `config`, or None. The result is cached.

    No bot may be able to read `private_directory` or `secret_files`.
    """
    if sys.platform != "linux":
        return NO_SANDBOX_MESSAGE
    if (key := (config.house_code, private_directory, *secret_files)) not in _problems:
        denied_directories = [str(file.resolve().parent) for file in secret_files]
        with suppress(OSError):  # Created now, so that its existence reveals nothing of any arena.
            denied_directories.append(str(open_cache_directory().parent))
        try:
            with NamedTemporaryFile(dir=private_directory) as secret_file:
                _problems[key] = await _run_probe(config, secret_file.name, *denied_directories)
        except (InternalError, OSError) as error:
            _problems[key] = f"the sandbox does not start: {error}"
    return _problems[key]


async def _run_probe(config: SandboxConfig, *arguments: str) -> str | None:
    async with start_sandboxed_process([probe.__name__, *arguments], config, [], 2**16) as process:
        stdout, stderr = await asyncio.gather(process.stdout.read(), process.stderr.read())
    last_line = (stdout or stderr).decode(errors="replace").strip().rpartition("\n")[2]
    return None if stdout == probe.SUCCESS_OUTPUT else f"the sandbox failed its test: {last_line}"


async def require_sandbox(
    config: SandboxConfig, secret_files: Sequence[Path] = ()
) -> SandboxConfig | None:
    """Returns `config`, or None if this is not Linux.

    Raises BadInput if the self-test fails, as it does if a bot could read `secret_files`.
    """
    if sys.platform != "linux":
        return None
    if problem := await find_sandbox_problem(config, None, secret_files):
        raise BadInput(f"{problem}, so bot files run only with --trust")
    return config
