"""How every child process is spawned, and how it exchanges frames with its parent.

A frame is one line. That holds for bots, jobs, pool workers and the fork server alike.
"""

import io
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from .parent_monitor import PARENT_PID_VARIABLE, exit_with_parent

DETERMINISTIC_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
_SECRET_VARIABLES = "MISTAKEBOUND_TOKEN", "MISTAKEBOUND_MQTT_PASSWORD"


def get_spawn_options() -> dict[str, Any]:
    """Returns the `Popen` options for a piped child in its own group, which Ctrl-C cannot reach."""
    return {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "env": build_child_environment(),
        "start_new_session": True,
        "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # For Windows.
    }


def build_child_environment() -> dict[str, str]:
    """Returns this process's environment with one BLAS thread, fixed hashes and no secrets."""
    inherited = {key: value for key, value in os.environ.items() if key not in _SECRET_VARIABLES}
    parent_pid = {PARENT_PID_VARIABLE: str(os.getpid())}
    return inherited | DETERMINISTIC_ENVIRONMENT | get_python_path() | parent_pid


def get_python_path() -> dict[str, str]:
    """Returns `PYTHONPATH`, if it is set, with absolute entries."""
    if not (text := os.environ.get("PYTHONPATH")):
        return {}
    entries = (str(Path(entry).absolute()) for entry in text.split(os.pathsep))
    return {"PYTHONPATH": os.pathsep.join(entries)}


def encode_frame(payload: bytes) -> bytes:
    """Returns the frame for `payload`, which must contain no newline."""
    return payload + b"\n"


class ParentConnection:
    """The child's end of the pipes. Iterating over it yields frames until the parent closes them.

    It moves the pipes off the standard streams, so a bot's `print` and `input` cannot reach them.
    """

    def __init__(self) -> None:
        self._reader, self._writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
        exit_with_parent()

    def __iter__(self) -> Iterator[bytes]:
        return self._reader

    def send_frame(self, payload: bytes) -> None:
        """Sends `payload` at once. Exits this process if the parent has closed the pipe."""
        try:
            self._writer.write(encode_frame(payload))
            self._writer.flush()
        except BrokenPipeError:
            os._exit(1)

    def receive_frame(self) -> bytes:
        """Returns the next frame. Exits this process if the parent has closed the pipe."""
        return self._reader.readline() or os._exit(1)


@cache
def get_parent_connection() -> ParentConnection:
    """Returns this process's connection, which the first call opens."""
    return ParentConnection()
