"""Runs a long job with a bot file in a child process, and receives its progress and result."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from mistakebound.bots.loading.specs import ProgramSpec
from mistakebound.common.errors import BadInput, InternalError, MistakeboundError
from mistakebound.game.arena import Arena
from mistakebound.protocol.arena_serialization import serialize_arena

from .runnable_bots import SubprocessBot
from .runtimes.bot_launcher import launch_bot, list_spec_arguments
from .transports.subprocess_endpoint import OutputTail

_ARGV = ["mistakebound.bots.client.job_main"]
_MAX_FRAME_BYTES = 2**28
_MEMORY_MIB = 4096  # The job's dataset is in the bot's process too.


class ChildExitedError(MistakeboundError):
    """A job's process exited without a result. The message says how."""


async def run_subprocess_job(
    bot: SubprocessBot, arena: Arena, on_progress: Callable[[str], None], **job: Any
) -> Any:
    """Has `job_main` run `job` with `bot` in `arena`, and passes its progress to `on_progress`."""
    if isinstance(spec := bot.spec, ProgramSpec):
        raise BadInput(f"{spec.name} is a separate program, and this job needs a bot in Python")
    request = {"bot": list_spec_arguments(spec), "arena": serialize_arena(arena), **job}
    input_files = list(map(Path, job.get("files", ())))
    sandbox_config = bot.sandbox_config and replace(bot.sandbox_config, memory_mib=_MEMORY_MIB)
    async with launch_bot(spec, _ARGV, sandbox_config, input_files, _MAX_FRAME_BYTES) as process:
        with OutputTail().capture_stream(process.stderr):
            await process.send_frame(to_json(request))
            while (frame := await process.receive_frame()).endswith(b"\n"):
                match json.loads(frame):
                    case {"progress": text}:
                        on_progress(str(text))
                    case {"type": "resign", "reason": reason}:
                        raise BadInput(reason)
                    case {"result": result}:
                        return result
        description = f"process {await process.describe_exit()}"
        if process.was_killed_externally():
            raise InternalError(f"{spec.name}'s {description}")
        raise ChildExitedError(description)
