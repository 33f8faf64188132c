"""Measures rounds per second over each transport, side by side with a peer library."""

import asyncio
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import peers
from helpers.support import add_bot_imports, make_arena, make_learner_source, start_server
from timing import compare_rates, create_temp_directory, measure_seconds, print_header

from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.engine.batches import Batch, play_batch
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.engine.sandbox.sandboxed_process import SandboxConfig
from mistakebound.game.rules import Clock

CLASS_SPEC = "thresholds:1023"
SANDBOX_CASES = [  # The title, the bots' file and the target ratio.
    ("state in self", "trivial.py", 100),
    ("global state", "global_state.py", 5),
    ("global generators", "global_generators.py", 5),
]
SERVER_TOML = """
house = []
repetitions = {game_count}
max_batches = 1
best_response_steps = 0  # No peer has a best-response search.
[[arenas]]
class = "{class_spec}"
rounds = {round_count}
"""


def list_bot_specs(file_name):
    """Returns the specs of the learner and the adversary in `file_name`."""
    return [f"{Path(__file__).with_name(file_name)}:{name}" for name in ("Zero", "Same")]


def measure_local_rate(round_count, game_count, trust, file_name="trivial.py"):
    """Returns the rounds per second of one batch, from starting the bots to the last record."""

    async def play():
        arena = make_arena(CLASS_SPEC, rounds=round_count)
        specs = map(parse_bot_spec, list_bot_specs(file_name))
        bots = [await inspect_bot(spec, [arena], Clock(), trust) for spec in specs]
        batch = Batch(arena, *bots, Clock(), {n: (n, n) for n in range(game_count)})
        start_time = time.perf_counter()
        result = await play_batch(batch, lambda _, record: len(record.moves.labels))
        seconds = time.perf_counter() - start_time
        assert sum(result.games) == round_count * game_count
        return round_count * game_count / seconds

    return asyncio.run(play())


def measure_websocket_rate(round_count, game_count, concurrent_game_count):
    """Returns the rounds per second from the second bot's connection until the games are stored."""
    text = SERVER_TOML.format(game_count=game_count, class_spec=CLASS_SPEC, round_count=round_count)
    learner, adversary = list_bot_specs("trivial.py")
    with (
        create_temp_directory() as directory,
        start_server(directory, text) as server,
        server.connect(learner, "--games", concurrent_game_count) as learner_process,
        server.connect(adversary, "--games", concurrent_game_count) as adversary_process,
    ):
        learner_process.stdout.readline()
        adversary_process.stdout.readline()
        start_time = time.perf_counter()
        # Polling loads the server, and the interval bounds the measurement error.
        while not (games := server.get("/v1/games?limit=1")["games"]):
            time.sleep(0.1)
        seconds = time.perf_counter() - start_time
    assert (games[0]["id"], games[0]["rounds"]) == (game_count, round_count)
    return round_count * game_count / seconds


def measure_process_per_game_rate():
    """Returns the rounds per second of sandboxed bots that start anew for each game."""
    return statistics.harmonic_mean([measure_local_rate(100, 1, trust=False) for _ in range(30)])


def measure_sandbox_start_rate(start_count=20):
    """Returns how often per second a sandboxed bot that imports NumPy can start and stop."""

    async def start_bots(spec):
        arenas = [make_arena(CLASS_SPEC)]
        assert (await inspect_bot(spec, arenas, Clock(), trust=False)).sandbox_config
        start_time = time.perf_counter()
        for _ in range(start_count):
            await inspect_bot(spec, arenas, Clock(), trust=False, sandbox_config=SandboxConfig())
        return start_count / (time.perf_counter() - start_time)

    with create_temp_directory() as directory:
        source = make_learner_source("return 0", preamble="import numpy")
        (directory / "bot.py").write_text(add_bot_imports(source))
        return asyncio.run(start_bots(parse_bot_spec(str(directory / "bot.py"))))


def measure_python_start_rate(start_count=5):
    """Returns how often per second a new interpreter can start and import NumPy."""
    command = [sys.executable, "-c", "import numpy"]
    return start_count / sum(measure_seconds(subprocess.run, command) for _ in range(start_count))


def main():
    print_header("rounds per second")
    for round_count, game_count in ((32, 20_000), (100, 6000), (1000, 600)):
        compare_rates(
            f"in-process, {round_count} rounds / OpenSpiel",
            partial(measure_local_rate, round_count, game_count, trust=True),
            partial(peers.measure_openspiel, round_count, game_count),
            target_ratio=2,
        )
    for concurrency, game_count, target_ratio in ((256, 10_240, 300), (1, 300, 10)):
        compare_rates(
            f"websocket, {concurrency} concurrent / Kaggle HTTP",
            partial(measure_websocket_rate, 100, game_count, concurrency),
            partial(peers.measure_kaggle_over_http, 100, 3),
            target_ratio,
        )
    measure_kaggle = partial(peers.measure_kaggle_in_process, 100, 10)
    for title, file_name, target_ratio in SANDBOX_CASES:
        measure_rate = partial(measure_local_rate, 100, 256, trust=False, file_name=file_name)
        compare_rates(f"sandboxed, {title} / Kaggle", measure_rate, measure_kaggle, target_ratio)
    compare_rates("one process per game / Kaggle", measure_process_per_game_rate, measure_kaggle)

    print_header("starts per second")
    title = "sandboxed bot / import numpy"
    compare_rates(title, measure_sandbox_start_rate, measure_python_start_rate, target_ratio=1)


if __name__ == "__main__":
    main()
