"""Measures every class, house bot and feature through each interface, at two sizes.

Each run chooses random sizes, so that no code can be tuned to them. Set SEED to repeat a run.
Arguments: the sections to run.
"""

import asyncio
import os
import random
import re
import subprocess
import sys
import time
from functools import partial

import numpy as np
from helpers.support import (
    EXAMPLES,
    make_arena,
    make_factory,
    make_tournament_toml,
    play_game,
    run_cli,
    start_server,
    wait_until,
)
from timing import create_temp_directory, measure_seconds, run_sections

from mistakebound import api
from mistakebound.api import computability
from mistakebound.bots import Game
from mistakebound.bots.loading.house import list_default_house_bots
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.classes.specs import families, find_plugins
from mistakebound.engine.batches import Batch, play_batch
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.game.rules import Clock

SEED = int(os.environ.get("SEED") or random.randrange(10**6))
rng = random.Random(SEED)
COPYCAT, CONTRARIAN = str(EXAMPLES / "copycat.py"), str(EXAMPLES / "contrarian.py")
PAIRS = EXAMPLES / "pairs.py"
SIZE_PLACEHOLDER = re.compile(r"\{(.*?)\}")
# A small and a large template for each family. {n} stands for a random size of at most n.
SPEC_TEMPLATES = {
    "thresholds": ("{20}", "{1e15}"),
    "intervals": ("{20}", "{1e15}"),
    "singletons": ("{20}", "{1e15}"),
    "sparse": ("{20},2", "{1e15},{100}"),
    "parities": ("{6}", "{1000}"),
    "disjunctions": ("{8}", "{300},2"),
    "conjunctions": ("{8}", "{1000}"),
    "rectangles": ("{6},{6}", "{128},{128}"),
    "halfplanes": ("{6},{6}", "{200},{200}"),
    "experts": ("{8}", "{10000}"),
    "stumps": ("{4}", "{200}"),
    "projective": ("3", "31"),
    "random": ("{30},{12},0.3,{99}", "{20000},{200},0.2,{99}"),
    "h-prime": ("3", "11"),
    "h-split": ("{6},rote", "{40},rote"),
    **dict.fromkeys(
        ["h-halt", "h-halt-dr", "h-ext", "h-halting", "h-init"], ("{32},{100}", "{1024},{100000}")
    ),
}
LISTED_SPECS = [
    "thresholds:60000", "intervals:350", "singletons:60000", "sparse:70,3", "parities:16",
    "disjunctions:350,2", "conjunctions:16", "rectangles:21,21", "halfplanes:17,17",
]  # fmt: skip
AGNOSTIC = {"agnostic": True}
RULE_SETS = [{}, AGNOSTIC, AGNOSTIC | {"predictions": "hidden", "announce": "sequence"}]
ROUND_COLUMNS = "µs/round", "10x rounds", "growth"
STARTUP_COMMANDS = [
    "--help",
    "list",
    "solve intervals:64",
    "play soa optimal --class thresholds:7",
    "audit soa --class thresholds:7",
    "compare --class experts:2 --rounds 4 --best-response-steps 0",
    "computability programs",
]


def choose_size(max_size):
    """Returns a random integer from three quarters of `max_size` to `max_size`."""
    return rng.randint(max_size * 3 // 4, max_size)


def choose_specs(family):
    """Returns a small and a large class spec of `family`."""

    def fill_size(match):
        return str(choose_size(int(float(match[1]))))

    return [f"{family}:{SIZE_PLACEHOLDER.sub(fill_size, text)}" for text in SPEC_TEMPLATES[family]]


def print_row(title, *cells):
    """Prints a table row. Each of `cells` is a float or a string."""
    texts = (
        f"{cell:,.{2 if cell < 10 else 0}f}" if isinstance(cell, float) else cell for cell in cells
    )
    print(f"{title:<58.58}" + "".join(f"{text:>11}" for text in texts), flush=True)


def measure_round_costs(learner, adversary, spec, rules):
    """Returns the µs per round through protocol messages at 100 and 1000 rounds, and the ratio."""

    def measure(round_count):
        arena, start_time = make_arena(spec, rounds=round_count, **rules), time.perf_counter()
        assert not play_game(learner, adversary, arena, seed=round_count).outcome.forfeit
        return (time.perf_counter() - start_time) * 1e6 / round_count

    measure(3)  # Warms up the caches.
    short_cost, long_cost = measure(100), measure(1000)
    return short_cost, long_cost, long_cost / short_cost


def is_supported(bot, spec, rules):
    """Returns whether the class `spec` allows `rules`, and `bot` enters that arena."""
    try:
        return make_factory(bot).bot_class.supports(Game(make_arena(spec, rounds=1000, **rules)))
    except api.BadInput:
        return False


def measure_startup():
    """Compares small commands with an interpreter that imports NumPy."""
    print_row("\nstartup", "seconds", "x numpy")
    baseline_command = [sys.executable, "-c", "import numpy"]
    baseline_seconds = min(measure_seconds(subprocess.run, baseline_command) for _ in range(5))
    for command in STARTUP_COMMANDS:
        seconds = min(measure_seconds(run_cli, *command.split()) for _ in range(3))
        print_row(command, seconds, seconds / baseline_seconds)


def measure_classes():
    """Measures the solver and a round for every class family."""
    assert {*SPEC_TEMPLATES} == {*families(), *find_plugins()}
    print_row("\nconsistent against random; agnostic: ftl against coin", "solve, s", *ROUND_COLUMNS)
    for spec in (spec for family in SPEC_TEMPLATES for spec in choose_specs(family)):
        solve_seconds = measure_seconds(api.solve, spec, budget=2)
        print_row(spec, solve_seconds, *measure_round_costs("consistent", "random", spec, {}))
        if is_supported("ftl", spec, AGNOSTIC):
            print_row("  agnostic", "", *measure_round_costs("ftl", "coin", spec, AGNOSTIC))
    print_row("\nhedge against coin, on the largest listed classes", "", *ROUND_COLUMNS)
    for spec in LISTED_SPECS:
        print_row(spec, "", *measure_round_costs("hedge", "coin", spec, AGNOSTIC))


def measure_house_bots():
    """Measures a round of every house bot, in a small and a large arena that it supports."""
    print_row("\nhouse bots", *ROUND_COLUMNS)
    small_specs, large_specs = zip(*map(choose_specs, SPEC_TEMPLATES), strict=True)
    for bot in list_default_house_bots():
        is_learner = make_factory(bot).bot_class.role == "learner"
        for specs in (small_specs, large_specs):
            arenas = [(spec, rules) for spec in specs for rules in RULE_SETS]
            rng.shuffle(arenas)
            if arena := next((arena for arena in arenas if is_supported(bot, *arena)), None):
                spec, rules = arena
                pair = (bot, "random") if is_learner else ("ftl" if rules else "consistent", bot)
                title = f"{bot} on {spec}, agnostic" if rules else f"{bot} on {spec}"
                print_row(title, *measure_round_costs(*pair, spec, rules))


async def time_local_batch(spec, round_count, game_count, trust):
    """Returns the seconds of one batch of the example bots, in-process if `trust` or sandboxed."""
    arena = make_arena(spec, rounds=round_count)
    bot_specs = map(parse_bot_spec, (COPYCAT, CONTRARIAN))
    bots = [await inspect_bot(bot_spec, [arena], Clock(), trust) for bot_spec in bot_specs]
    batch = Batch(arena, *bots, Clock(), {n: (n, n) for n in range(game_count)})
    start_time = time.perf_counter()
    assert not any((await play_batch(batch, lambda _, record: record.outcome.forfeit)).games)
    return time.perf_counter() - start_time


def time_websocket_batch(spec, round_count, game_count):
    """Returns the seconds of one batch of the example bots, connected to a server."""
    text = f"house = []\nrepetitions = {game_count}\nmax_batches = 1\n"
    text += f'best_response_steps = 0\n[[arenas]]\nclass = "{spec}"\nrounds = {round_count}'
    with (
        create_temp_directory() as directory,
        start_server(directory, text) as server,
        server.connect(COPYCAT) as learner_process,
        server.connect(CONTRARIAN) as adversary_process,
    ):
        learner_process.stdout.readline()
        adversary_process.stdout.readline()
        return measure_seconds(wait_until, lambda: server.get("/v1/games?limit=1")["games"], 300)


def measure_transports():
    """Measures a round of the example bots over each transport."""
    print_row("\ntransports, µs per round", "in-process", "sandboxed", "websocket")
    for case in (
        (f"intervals:{choose_size(100)}", 32, 1000),
        (f"intervals:{choose_size(100)}", choose_size(10_000), 1),
        (f"experts:{choose_size(1000)}", 32, 100),
        (f"random:{choose_size(5000)},{choose_size(200)},0.3,1", 32, 1000),
    ):
        spec, round_count, game_count = case
        durations = [asyncio.run(time_local_batch(*case, trust)) for trust in (True, False)]
        durations.append(time_websocket_batch(*case))
        costs = (seconds * 1e6 / round_count / game_count for seconds in durations)
        print_row(f"{spec}, {game_count} games of {round_count}", *costs)


def prepare_data_comparison(directory, row_count):
    """Writes a data file. Returns the API call and the command that compare learners on it."""
    cells = np.random.default_rng(SEED).random((row_count, 21))
    header = ",".join([*(f"e{n}" for n in range(20)), "y"])
    np.savetxt(file := directory / "data.csv", cells, "%.4f", ",", header=header, comments="")
    return partial(api.compare, file, label="y"), f"compare {file} --label y"


def prepare_tournament(directory, repetitions):
    """Writes a tournament file. Returns the API call and the command that play it."""
    text = f"repetitions = {repetitions}\nmax_batches = 1\nbest_response_steps = 0\n"
    text += '[[arenas]]\nclass = "intervals:77"'
    (file := directory / "tournament.toml").write_text(text)
    return partial(api.tournament, file, bots=[COPYCAT]), f"tournament {file} --bot {COPYCAT}"


# By title and size: a function from a directory and a size to an API call and a command.
FEATURES = {
    ("play, rounds", 2000): lambda _, n: (
        lambda: api.play("soa", "lure", "intervals:999", rounds=n).rows(),
        f"play soa lure --class intervals:999 --rounds {n}",
    ),
    ("solve, rounds", 100): lambda _, n: (
        partial(api.solve, "experts:3", rounds=n // 8, agnostic=True),
        f"solve experts:3 --rounds {n // 8 + 1} --agnostic",
    ),
    ("solve, rows", 1000): lambda _, n: (
        partial(api.solve, f"random:{n},40,0.3,{SEED}"),
        f"solve random:{n},40,0.3,{SEED + 1}",
    ),
    ("audit, points", 4): lambda _, n: (
        partial(api.audit, "halving", f"thresholds:{n}"),
        f"audit halving --class thresholds:{n}",
    ),
    ("compare, rounds", 100): lambda _, n: (
        partial(
            api.compare,
            spec="experts:9",
            agnostic=True,
            rounds=n,
            repetitions=2,
            best_response_steps=0,
        ),
        f"compare --class experts:9 --agnostic --rounds {n} --repetitions 2 "
        "--best-response-steps 0",
    ),
    ("compare, rows", 5000): prepare_data_comparison,
    ("tournament, games in a batch", 20): prepare_tournament,
    ("predict, point", 50_000): lambda _, n: (
        partial(computability.predict, PAIRS, n, after=[(n, 1)], steps=10**7),
        f"computability predict {PAIRS} --point {n} --after {n}:1 --steps 10000000",
    ),
    ("refute, points", 1000): lambda _, n: (
        partial(computability.refute, "intervals:99999", range(n)),
        f"computability refute intervals:99999 --points {','.join(map(str, range(n)))}",
    ),
}


def measure_features():
    """Measures each of FEATURES through the API and the CLI, at its size and ten times that."""
    print_row("\nfeatures, seconds", "call", "command", "10x: call", "command", "growth")
    with create_temp_directory() as directory:
        for (title, max_size), prepare in FEATURES.items():
            size, durations = choose_size(max_size), []
            for call, command in (prepare(directory, n) for n in (size, 10 * size)):
                durations += measure_seconds(call), measure_seconds(run_cli, *command.split())
            print_row(f"{title}: {size}", *durations, durations[2] / durations[0])


def time_uncached_requests(paths, bot_count):
    """Returns the fastest ms for each of `paths`, on a server with `bot_count` house bots."""
    prefixes = "noisy:noise=0.", "hedge:eta=1."
    bots = ["hedge", "coin", *(f"{prefixes[n % 2]}{n:03}" for n in range(bot_count - 2))]
    text = make_tournament_toml(house=", ".join(map(repr, bots))) + "agnostic = true"
    with create_temp_directory() as directory, start_server(directory, text) as server:
        wait_until(lambda: server.get(f"/v1/games?after={bot_count**2 // 4 - 1}")["games"])
        return [
            min(measure_seconds(server.get, f"{path}?{n}") for n in range(5)) * 1e3
            for path in paths
        ]


def measure_pages():
    """Measures uncached pages and JSON responses with 10 bots and with 100."""
    print_row("\npages and JSON, uncached ms", "10 bots", "100 bots", "growth")
    paths = ["/", "/leaderboards/all", "/arenas/line", "/head-to-head/line", "/v1/standings"]
    paths += [root + path for root in ("", "/v1") for path in ("/bots/hedge", "/games", "/games/1")]
    latencies = [time_uncached_requests(paths, bot_count) for bot_count in (10, 100)]
    for path, small_ms, large_ms in zip(paths, *latencies, strict=True):
        print_row(path, small_ms, large_ms, large_ms / small_ms)


SECTIONS = {
    "startup": measure_startup,
    "classes": measure_classes,
    "house": measure_house_bots,
    "transports": measure_transports,
    "features": measure_features,
    "pages": measure_pages,
}

if __name__ == "__main__":
    print(f"SEED={SEED}")
    with create_temp_directory() as cache_directory:
        os.environ["MISTAKEBOUND_CACHE"] = str(cache_directory)
        run_sections(SECTIONS)
