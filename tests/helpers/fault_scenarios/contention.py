"""Measures how long a fast bot waits for its rank while slow bots or costly arenas use a server."""

import time
from contextlib import ExitStack
from typing import NamedTuple

from helpers.support import (
    EXAMPLES,
    add_accounts,
    add_bot_imports,
    make_learner_source,
    start_server,
    wait_until,
)

SLOW_MOVES = {
    "sleep": "time.sleep(0.9); return 0",
    "compute": "end = time.time() + 0.9\n        while time.time() < end: pass\n        return 0",
}
UPLOAD_TOML = """
opponents = "house"
[[arenas]]
class = "thresholds:1023"
[[arenas]]
class = "thresholds:99"
"""
CONNECTED_TOML = """
best_response_steps = 0
[[arenas]]
name = "line"
class = "thresholds:1023"
[[arenas]]
name = "heavy"
class = "halfplanes:256,256"
"""


class SlowUploads(NamedTuple):
    """The competing load: `account_count` accounts that each upload two slow bots."""

    account_count: int
    move: str = "sleep"
    """A key of SLOW_MOVES."""
    stage: str = "trials"
    """With "trials" the bots are always slow. With "games" they are fast during their trials."""


class UploadLatency(NamedTuple):
    """An upload's status, and the time until its trial ended and until it was ranked."""

    status: str
    trial_seconds: float
    rank_seconds: float | None


SLOW_UPLOAD_CASES = [SlowUploads(0)] + [
    SlowUploads(account_count, move, stage)
    for account_count, move in [(2, "sleep"), (2, "compute"), (20, "sleep")]
    for stage in ("trials", "games")
]


def measure_upload_latency(directory, slow_uploads):
    """Uploads a fast bot to a server that is busy with `slow_uploads`."""
    slow_names = [f"slow{index}" for index in range(slow_uploads.account_count)]
    token, *slow_tokens = add_accounts(directory, "fast", *slow_names)
    slow_source = _make_slow_source(slow_uploads).encode()
    with start_server(directory, UPLOAD_TOML) as server:
        _wait_for_rank(server, "soa", arena_index=0)
        _wait_for_rank(server, "optimal", arena_index=1)
        for slow_token in slow_tokens:
            for name in ("first", "second"):
                server.get(f"/v1/submissions?file={name}.py", slow_token, slow_source)
        time.sleep(5 + slow_uploads.account_count)
        start_time = time.monotonic()
        status = server.submit((EXAMPLES / "midpoint.py").read_bytes(), token)["status"]
        trial_seconds = time.monotonic() - start_time
        if status != "accepted":
            return UploadLatency(status, trial_seconds, None)
        for arena_index in (0, 1):
            _wait_for_rank(server, "fast/mine", arena_index)
        return UploadLatency(status, trial_seconds, time.monotonic() - start_time)


def measure_connected_latency(directory, heavy_bot_count):
    """Returns the seconds until a bot is ranked, while `heavy_bot_count` play a costly arena."""
    heavy_bot = directory / "zero.py"
    heavy_bot.write_text(add_bot_imports(make_learner_source("return 0")))
    with start_server(directory, CONNECTED_TOML) as server, ExitStack() as clients:
        _wait_for_rank(server, "soa")
        for index in range(heavy_bot_count):
            options = "--name", f"heavy{index}", "--arena", "heavy"
            clients.enter_context(server.connect(heavy_bot, *options))
        time.sleep(3)
        start_time = time.monotonic()
        clients.enter_context(server.connect(EXAMPLES / "midpoint.py", "--arena", "line"))
        _wait_for_rank(server, "guest/midpoint")
        return time.monotonic() - start_time


def _make_slow_source(slow_uploads):
    # The module's state makes each game import the file again, which `sys.game_count` counts.
    predict, preamble = SLOW_MOVES[slow_uploads.move], "state = []"
    if slow_uploads.stage == "games":
        # A trial plays one game in each process, and a scored batch plays several.
        preamble += "\nsys.game_count = getattr(sys, 'game_count', 0) + 1"
        predict = f"if sys.game_count == 1: return 0\n        {predict}"
    return add_bot_imports(make_learner_source(predict, preamble))


def _wait_for_rank(server, name, arena_index=0):
    wait_until(lambda: server.get_standings_row(name, arena_index).get("rank"), timeout_seconds=600)
