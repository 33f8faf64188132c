"""Helpers that set up games, CLI processes and servers."""

import asyncio
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from uuid import uuid4

import pytest

from mistakebound.arenas.loader import load_arena
from mistakebound.bots.loading.factory import BotFactory, load_factory
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.classes import Table
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.engine.lockstep_loop import LockstepRunner
from mistakebound.engine.transports.endpoint import InProcessEndpoint
from mistakebound.game.arena import Arena
from mistakebound.game.record import Participant
from mistakebound.game.rules import Clock, Rules
from mistakebound.leaderboard.ranking.searches import DEFAULT_SEARCH_STEPS, SearchSettings
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.accounts import Accounts
from mistakebound.search import worst_case

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "bots" / "examples"
FLAWED_BOTS = ROOT / "tests" / "data" / "bots"
TEST_VECTORS = json.loads((ROOT / "tests" / "data" / "values.json").read_text())
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
CLI_COMMAND = [sys.executable, "-m", "mistakebound.cli"]

# A shell's background jobs ignore SIGINT, and the commands under test would inherit that setting.
signal.signal(signal.SIGINT, signal.default_int_handler)


def requires_program(program):
    """Skips a test if `program` is not installed, except in CI, which installs every program."""
    is_expected = shutil.which(program) or os.environ.get("CI")
    return pytest.mark.skipif(not is_expected, reason=f"needs {program}")


def make_arena(hypothesis_class, **rules):
    """Creates an arena with `rules`. `hypothesis_class` is a spec or the rows of a table."""
    if isinstance(hypothesis_class, str):
        return load_arena(Rules.from_json({"class": hypothesis_class, **rules}))
    return Arena.create(Table(hypothesis_class), Rules.from_json({"class": "table", **rules}))


def make_random_rules(rng, max_rounds):
    """Returns random rules for a game of at most `max_rounds` rounds."""
    constraint = rng.choice([{}, {"lies": rng.randint(1, 2)}, {"agnostic": True}])
    predictions = rng.choice(["label", "probability"])
    return constraint | {"rounds": rng.randint(1, max_rounds), "predictions": predictions}


def parse_hypotheses(vector):
    """Returns the table rows of `vector`, an item of TEST_VECTORS."""
    return [tuple(map(int, row)) for row in vector["hypotheses"]]


def make_factory(bot):
    """Returns the BotFactory of `bot`, which is a spec, a bot class or already a factory."""
    return bot if isinstance(bot, BotFactory) else load_factory(parse_bot_spec(bot))


def play_game(learner, adversary, arena, seed=0):
    """Plays `learner` against `adversary` in this process, and returns the game's record."""
    factories = {"learner": make_factory(learner), "adversary": make_factory(adversary)}
    endpoints = {role: InProcessEndpoint(factory, arena) for role, factory in factories.items()}
    pair = Participant("learner", "1", 2 * seed), Participant("adversary", "1", 2 * seed + 1)
    # In-process endpoints never suspend, so the coroutine needs no event loop.
    try:
        LockstepRunner(arena, endpoints, house=set()).play_games([pair]).send(None)
    except StopIteration as stop:
        return stop.value[0]


def find_worst_case(
    bot, hypothesis_class, steps=DEFAULT_SEARCH_STEPS, seconds=300, repetitions=2, **rules
):
    """Searches `bot` and plays the scored games. A file runs sandboxed, other bots in-process."""

    async def search(arena):
        runnable = await inspect_bot(parse_bot_spec(bot), [arena], Clock(), trust=False)
        settings = SearchSettings(steps, seconds)
        return await worst_case.find_worst_case(runnable, arena, Clock(), settings, repetitions, 0)

    return asyncio.run(search(make_arena(hypothesis_class, **rules)))


def run_cli(*arguments, status=0, **options):
    """Runs the CLI with `arguments`, asserts its exit `status`, and returns the process."""
    process = subprocess.run(
        [*CLI_COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert process.returncode == status, process.stderr
    return process


def run_cli_json(*arguments, **options):
    """Runs the CLI with `arguments` and `--json`, and returns the parsed output."""
    return json.loads(run_cli(*arguments, "--json", **options).stdout)


def wait_until(condition, timeout_seconds=60):
    """Polls `condition` until it returns a truthy value, and returns that value."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"condition is still false after {timeout_seconds} s"
        time.sleep(0.05)
    return result


@contextmanager
def start_process(command, **options):
    """Yields a process that runs `command`, and kills it on exit. `options` go to Popen."""
    options = {"stdout": subprocess.PIPE, "text": True} | options
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def list_descendants(pid):
    """Returns the pids of all descendants of process `pid`. Linux only."""
    child_files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in child_files for child in file.read_text().split()]
    return children + [descendant for child in children for descendant in list_descendants(child)]


# A sandboxed bot cannot write a file, so this one signals that it is stuck by its thread count.
STUCK_BOT_SOURCE = """
import threading
class Stuck(Learner):
    def predict(self, x):
        for _ in range(25): threading.Thread(target=time.sleep, args=[600]).start()
        while True: pass
"""


def has_stuck_bot(pid):
    """Returns whether a descendant of process `pid` is in the loop of STUCK_BOT_SOURCE."""
    with suppress(OSError):
        task_directories = (Path(f"/proc/{child}/task") for child in list_descendants(pid))
        return any(len(list(tasks.iterdir())) == 27 for tasks in task_directories)
    return False


def get_resident_mib(pid):
    """Returns the resident memory of process `pid`, in MiB. Linux only."""
    page_count = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return page_count * os.sysconf("SC_PAGE_SIZE") / 2**20


def is_running(pid):
    """Returns whether process `pid` exists and is not a zombie. Linux only."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Server:
    """An HTTP client for a `mistakebound serve --json` process."""

    def __init__(self, process, directory):
        self.process, self.directory = process, directory
        startup_info = json.loads(process.stdout.readline())
        self.url, self.websocket = startup_info["url"], startup_info["websocket"]
        self.no_uploads = startup_info["no_uploads"]
        self.port = self.url.rpartition(":")[2]

    def get(self, path, token=None, body=None, **headers):
        """Requests `path`, with POST if there is a `body`. Returns JSON under /v1, or else text."""
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with urlopen(Request(self.url + path, body, headers), timeout=60) as response:
            text = response.read().decode()
        return json.loads(text) if path.startswith("/v1") else text

    def get_error_response(self, path, token=None, body=None, **headers):
        """Sends a request that must fail, and returns the status code and the response text."""
        with pytest.raises(HTTPError) as raised:
            self.get(path, token, body, **headers)
        return raised.value.code, raised.value.read().decode()

    def list_games(self, query=""):
        """Returns up to 1000 stored games that match the URL `query`."""
        return self.get(f"/v1/games?limit=1000&{query}")["games"]

    def get_standings_row(self, name, arena_index=0):
        """Returns the row of the bot `name` in the arena at `arena_index`, or {} if it has none."""
        # A new URL avoids the response cache, which may be five seconds behind.
        standings = self.get(f"/v1/standings?nonce={uuid4()}")["arenas"][arena_index]
        rows = standings["learners"] + standings["adversaries"]
        return next((row for row in rows if row["name"] == name), {})

    def connect(self, bot, *options, **popen_options):
        """Returns a context manager that runs `mistakebound connect` for `bot`."""
        return start_process([*CLI_COMMAND, "connect", bot, self.url, *options], **popen_options)

    def submit(self, content, token=None, file="mine.py"):
        """Uploads `content` as `file`, waits for its trial, and returns the submission's JSON."""
        body = add_bot_imports(content).encode() if isinstance(content, str) else content
        path = f"/v1/submissions/{self.get(f'/v1/submissions?file={file}', token, body)['id']}"
        wait_until(lambda: self.get(path, token)["status"] != "pending")
        return self.get(path, token)


@contextmanager
def start_server(directory, tournament_toml, port=0, options=(), **popen_options):
    """Yields a Server that runs `tournament_toml` in `directory`, and kills it on exit."""
    (directory / "served.toml").write_text(tournament_toml)
    command = [*CLI_COMMAND, "serve", "served.toml", "--port", port, "--json", *options]
    with start_process(command, cwd=directory, **popen_options) as process:
        yield Server(process, directory)


def add_accounts(directory, *names, **options):
    """Adds the accounts `names` to the default store in `directory`, and returns their tokens."""
    with Store(directory / "mistakebound-data", "create") as store:
        return [Accounts(store).add(name, **options) for name in names]


def make_tournament_toml(
    repetitions=1, house='"optimal"', clock="", top_level_keys="", limits="", search_steps=0
):
    """Returns a tournament file with one arena, "line". `top_level_keys` is extra TOML.

    The search is off unless `search_steps` is set, because it adds its own games.
    """
    options = f"{top_level_keys}\nhouse = [{house}]\nrepetitions = {repetitions}\nmax_batches = 1"
    options += f"\nbest_response_steps = {search_steps}"
    arena = '[[arenas]]\nname = "line"\nclass = "thresholds:7"\nrounds = 4\n'
    return f"{options}\n[clock]\n{clock}\n[limits]\n{limits}\n{arena}"


def make_learner_source(predict, preamble=""):
    """Returns the source of a learner whose `predict` body is `predict`, after `preamble`."""
    return f"\n{preamble}\nclass Mine(Learner):\n    def predict(self, x):\n        {predict}\n"


def add_bot_imports(text):
    """Dedents `text`. If it defines a bot, adds imports without changing its line numbers."""
    text = textwrap.dedent(text)
    is_bot = any(f"({base})" in text for base in ("Learner", "Adversary", "Aggregator"))
    return f"import os, sys, time; from mistakebound.bots import *{text}" if is_bot else text


def make_zip(files, **options):
    """Returns a zip archive of `files`, a mapping from path to text. Bots get their imports."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", **options) as archive:
        for name, text in files.items():
            archive.writestr(name, add_bot_imports(text))
    return buffer.getvalue()
