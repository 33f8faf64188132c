"""The entry point of a child process that runs a bot over a dataset, or queries its bounds.

It reads one JSON request, and sends `progress` frames and then a `result` frame.
"""

import json
from collections.abc import Callable
from time import monotonic
from typing import Any

import numpy as np

from mistakebound.protocol.arena_serialization import deserialize_arena

from ..data.prequential import load_first_rows, run_prequential
from ..loading.bounds import query_declared_bounds
from ..loading.factory import load_factory
from ..loading.specs import create_child_spec
from .bot_main import run_and_exit
from .pipes import get_parent_connection

_PROGRESS_INTERVAL_SECONDS = 0.1


def _run_job(request: dict[str, Any], on_progress: Callable[[str], None]) -> Any:
    factory = load_factory(create_child_spec(*request["bot"]))
    arena = deserialize_arena(request["arena"])
    if request["job"] == "bounds":
        return query_declared_bounds(factory, arena, request["rounds"])
    points, labels = (load_first_rows(file, request["rows"]) for file in request["files"])
    seed, record_weights = request["seed"], request.get("weights", False)
    return run_prequential(factory, arena, points, labels, seed, on_progress, record_weights)


def main() -> None:
    """Runs the job that the parent's first frame describes."""
    parent, next_progress_time = get_parent_connection(), 0.0

    def send_message(**message: object) -> None:
        parent.send_frame(json.dumps(message, default=np.ndarray.tolist).encode())

    def send_progress(text: str) -> None:
        nonlocal next_progress_time
        if monotonic() > next_progress_time:
            next_progress_time = monotonic() + _PROGRESS_INTERVAL_SECONDS
            send_message(progress=text)

    send_message(result=_run_job(json.loads(parent.receive_frame()), send_progress))


if __name__ == "__main__":
    run_and_exit(main)
