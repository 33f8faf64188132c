"""Starts the process for a bot: an external program, a sandboxed fork, or a plain Python child."""

from asyncio.subprocess import PIPE
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from mistakebound.bots.loading.specs import BotSpec, FileSpec, ProgramSpec

from ..processes import ChildProcess, build_python_command, start_process
from ..sandbox.sandboxed_process import SandboxConfig, start_sandboxed_process


def launch_bot(
    spec: BotSpec | None,
    argv: Sequence[str],
    sandbox_config: SandboxConfig | None,
    input_files: Sequence[Path],
    max_frame_bytes: int,
) -> AbstractAsyncContextManager[ChildProcess]:
    """Starts the process for `spec`, which is None for the house's bots.

    A program runs its own command. Any other bot runs `argv`, a module and its arguments. Under
    `sandbox_config` it can read `input_files` and its own files. `max_frame_bytes` limits the
    frames that it sends.
    """
    if isinstance(spec, FileSpec) and sandbox_config:
        readable_paths = [spec.directory or spec.file, *input_files]
        return start_sandboxed_process(argv, sandbox_config, readable_paths, max_frame_bytes)
    command = spec.command if isinstance(spec, ProgramSpec) else build_python_command(*argv)
    directory = spec.directory if isinstance(spec, FileSpec | ProgramSpec) else None
    return start_process(command, max_frame_bytes, stderr=PIPE, cwd=directory)


def list_spec_arguments(spec: FileSpec) -> list[str]:
    """Returns the arguments from which `create_child_spec` rebuilds `spec` in the child."""
    return [str(spec.file), str(spec.directory or ""), spec.options]
