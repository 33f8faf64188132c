"""Snapshots of what users depend on: import paths, flags, JSON keys, CSV headers and stored forms.

A snapshot may gain entries, but it may not lose or change one. This file uses documented names
only, so that no refactoring has to edit it. UPDATE_SNAPSHOTS=1 records the current state.
"""

import csv
import inspect
import json
import os
import re
import sqlite3
import subprocess
import sys
import time
import zlib
from contextlib import closing
from importlib import import_module
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from websockets.sync.client import connect

from mistakebound import api
from mistakebound.bots import Learner
from mistakebound.classes import load_class

SNAPSHOT_DIRECTORY = Path(__file__).parents[1] / "data" / "snapshots"
COMMAND = [sys.executable, "-m", "mistakebound.cli"]
TOURNAMENT_TOML = """
house = ["soa", "ftl", "hedge", "optimal", "coin"]
repetitions = 1
max_batches = 1
best_response_steps = 200

[[arenas]]
name = "line"
class = "thresholds:7"
rounds = 4

[[arenas]]
name = "forecasts"
class = "experts:2"
rounds = 3
agnostic = true
labels = "real"
loss = "square"

[[arenas]]
name = "table"
class = "table.csv"
rounds = 3
lies = 1
announce = "set"
"""
BOT_SOURCE = """from mistakebound.bots import Learner
class Mine(Learner):
    def predict(self, x):
        print("predicting")
        return {}
"""


def assert_matches_snapshot(name, entries):
    path = SNAPSHOT_DIRECTORY / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text("".join(f"{entry}\n" for entry in sorted(set(entries))))
    expected = set(path.read_text().splitlines())
    assert expected
    assert sorted(expected - set(entries)) == []


def list_key_paths(prefix, value):
    """Returns the path of every key in a JSON value. The items of a list share one path."""
    if isinstance(value, dict):
        return [
            path
            for key, item in value.items()
            for path in [f"{prefix}.{key}", *list_key_paths(f"{prefix}.{key}", item)]
        ]
    if isinstance(value, list | tuple):
        return [path for item in value for path in list_key_paths(f"{prefix}[]", item)]
    return []


def list_parameters(name, function):
    """A parameter that can be given by position is listed with its index."""
    return [
        f"{name}({parameter.name})" + f" {index}" * (parameter.kind is not parameter.KEYWORD_ONLY)
        for index, parameter in enumerate(inspect.signature(function).parameters.values())
        if parameter.kind is not parameter.VAR_KEYWORD
    ]


def list_csv_headers(path):
    with path.open(encoding="utf-8-sig") as file:
        return [f"{path.name} {index} {name}" for index, name in enumerate(next(csv.reader(file)))]


def run_json(directory, *arguments):
    output = subprocess.check_output([*COMMAND, *arguments, "--json"], cwd=directory, timeout=120)
    return json.loads(output)


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "tournament.toml").write_text(TOURNAMENT_TOML)
    (tmp_path / "table.csv").write_text("0,0,1\n0,1,1\n1,1,0\n1,0,0\n")
    (tmp_path / "mine.py").write_text(BOT_SOURCE.format(0))
    return tmp_path


def test_documented_names_exist():
    games = []

    class Recorder(Learner):
        def predict(self, x):
            games.append(self)
            return 0

    game_result = api.play(Recorder, "optimal", "thresholds:7", rounds=1)
    bot, thresholds = games[0], load_class("thresholds:7")
    bots = import_module("mistakebound.bots")
    owners = {
        "api": (api, "BadInput audit batch_predictor compare play solve tournament verify"),
        "bots": (bots, "Adversary Aggregator ByLosses Game Learner"),
        "classes": (
            import_module("mistakebound.classes"),
            "BadInput EMPTY HypothesisClass ListedClass Table Tally VersionSpace load_class",
        ),
        "api.computability": (
            import_module("mistakebound.api.computability"),
            "predict programs refute",
        ),
        "learner": (
            bot,
            "supports start predict propose update regret_bound guarantee rng numpy_rng game",
        ),
        "adversary": (bots.Adversary, "supports start announce pick label update guarantee"),
        "aggregator": (bots.Aggregator, "weights learn"),
        "by_losses": (bots.ByLosses, "weigh"),
        "game": (
            bot.game,
            "rules family hypothesis_class round rounds_left sample announced version_space tally "
            "losses position legal_labels random_point random_announcement",
        ),
        "rules": (bot.game.rules, "rounds lies agnostic predictions announce labels loss spec"),
        "position": (bot.game.position, "value stakes best_point"),
        "tally": (bot.game.tally, "add erm"),
        "class": (
            thresholds,
            "size domain width is_point evaluate erm tally oracle listing column vote table "
            "point_listing usage closed_form uniform quick read_hypothesis read_index "
            "random_hypothesis hypotheses version_space",
        ),
        "space": (thresholds.version_space(), "restrict split labels count hypothesis splitter"),
        "play": (game_result, "score loss regret rows as_json"),
        "solve": (api.solve("thresholds:7"), "ldim value rows as_json"),
    }
    entries = [
        f"{owner}.{name}"
        for owner, (value, names) in owners.items()
        for name in names.split()
        if hasattr(value, name)
    ]
    for owner in ("api", "api.computability"):
        module, names = owners[owner]
        for name in set(names.split()) - {"BadInput"}:
            entries += list_parameters(f"{owner}.{name}", getattr(module, name))
    assert_matches_snapshot("python_names", entries)


def test_commands_keep_their_flags():
    commands = [
        *[
            "tournament",
            "play",
            "solve",
            "verify",
            "audit",
            "compare",
            "list",
            "new",
            "check",
            "login",
            "submit",
            "logs",
        ],
        *["connect", "watch", "serve", "release", "export", "backup"],
        *(f"accounts {name}" for name in ("add", "list", "reset", "revoke", "extend")),
        *(f"computability {name}" for name in ("programs", "predict", "refute")),
    ]
    script = """
import contextlib, sys
from mistakebound.cli import main
for command in sys.argv[1:]:
    sys.argv = ["mistakebound", *command.split(), "--help"]
    with contextlib.suppress(SystemExit):
        main()
"""
    environment = os.environ | {"COLUMNS": "200", "PYTHONHASHSEED": "0", "TERM": "dumb"}
    output = subprocess.check_output(
        [sys.executable, "-c", script, *commands], text=True, env=environment
    )
    entries = [
        f"{command} {flag}"
        for command, text in zip(commands, output.split("Usage:")[1:], strict=True)
        for flag in re.findall(r"(?m)^\W+ (--[a-z-]+)", text)
    ]
    assert_matches_snapshot("flags", entries)


def test_results_keep_their_json_keys_and_csv_headers(directory, monkeypatch):
    monkeypatch.chdir(directory)
    Path("data.csv").write_text("a,b,y\n" + "0.1,0.9,1\n0.8,0.3,0\n" * 5)
    options = {"bots": ["hedge"], "seed": 1, "workers": 1}
    results = {
        "play": api.play("ftl", "optimal", "thresholds:7", rounds=3, seed=1),
        "solve": api.solve("thresholds:7", rounds=3, vc=True, tree="tree.json"),
        "solve after": api.solve("thresholds:7", after=[(3, 1)], point=5),
        "audit": api.audit("consistent", "thresholds:7", seed=1),
        "audit adversary": api.audit("optimal", "thresholds:7", rounds=3, seed=1),
        "compare": api.compare(
            spec="experts:2", agnostic=True, rounds=4, curves="curves.csv", **options
        ),
        "compare data": api.compare("data.csv", label="y", holdout=2, **options),
    }
    entries = list_csv_headers(Path("curves.csv"))
    for name, result in results.items():
        entries += list_key_paths(name, result.as_json())
        entries += list_key_paths(f"{name} rows", result.rows())
    entries += list_key_paths("verify", api.verify("tree.json"))
    catalogue = run_json(directory, "list")
    entries += list_key_paths("list", catalogue)
    entries += [f"house {bot['name']}" for bot in catalogue["learners"] + catalogue["adversaries"]]
    entries += [f"class {family['spec']}" for family in catalogue["classes"]]
    check = run_json(directory, "check", "mine.py", "--tournament", "tournament.toml")
    assert_matches_snapshot("results", entries + list_key_paths("check", check))


def test_a_seeded_tournament_stores_the_same_arenas_and_games(directory):
    result = api.tournament(directory / "tournament.toml", seed=7, workers=1, data=directory / "d")
    with closing(sqlite3.connect(directory / "d" / "games.sqlite3")) as database:
        arenas = database.execute("SELECT name, fingerprint, rules FROM arenas").fetchall()
        games = database.execute(
            """SELECT arenas.name, l.name, a.name, round(score, 9), moves FROM games
            JOIN arenas ON arena = arenas.id JOIN bots l ON learner = l.id
            JOIN bots a ON adversary = a.id
            WHERE l.name IN ('soa', 'ftl') AND a.name != 'best-response'"""
        ).fetchall()
        (sums,) = database.execute("SELECT sums FROM pairings LIMIT 1").fetchone()
    entries = [" ".join(arena) for arena in arenas] + [f"pairing {len(json.loads(sums))} fields"]
    entries += [f"{' '.join(map(str, row))} {zlib.decompress(moves)}" for *row, moves in games]
    entries += list_key_paths("tournament", result.as_json())
    assert_matches_snapshot("stored_games", entries + list_key_paths("rows", result.rows()))


@pytest.mark.skipif(sys.platform != "linux", reason="uploads need Linux")
def test_a_server_keeps_its_json_keys_stored_keys_and_exports(directory):
    accounts = run_json(directory, "accounts", "add", "ada")
    token = accounts["accounts"][0]["token"]
    command = [*COMMAND, "serve", "tournament.toml", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE) as server:
        try:
            banner = json.loads(server.stdout.readline())
            responses = collect_responses(banner, token)
        finally:
            server.terminate()
    responses |= {
        "serve": banner,
        "accounts add": accounts,
        "accounts list": run_json(directory, "accounts", "list"),
        "backup": run_json(directory, "backup", "copy"),
        "export": run_json(directory, "export", "out", "--replays", "0"),
        "games.jsonl": list(
            map(json.loads, (directory / "out/games.jsonl").read_bytes().splitlines())
        ),
    }
    with closing(sqlite3.connect(directory / "copy" / "games.sqlite3")) as database:
        for table, column in (("assignments", "season"), ("submissions", "trial")):
            rows = database.execute(f"SELECT {column} FROM {table}")
            responses[f"stored {column}"] = [json.loads(text) for (text,) in rows]
    entries = [f"route {path}" for path in responses.pop("openapi.json")["paths"]]
    entries += [
        entry for path in (directory / "out").glob("*.csv") for entry in list_csv_headers(path)
    ]
    entries += [path for name, value in responses.items() for path in list_key_paths(name, value)]
    assert_matches_snapshot("server", entries)


def collect_responses(banner, token):
    """Uploads a valid and an invalid bot, and returns the response of every JSON route."""

    def request(path, body=None):
        headers = {"Authorization": f"Bearer {token}"}
        with urlopen(Request(f"{banner['url']}/v1/{path}", body, headers), timeout=60) as response:
            return json.load(response)

    for name, prediction in (("mine", 0), ("broken", 7)):
        request(f"submissions?file={name}.py", BOT_SOURCE.format(prediction).encode())
    deadline = time.monotonic() + 100
    while request("submissions/2")["status"] == "pending" or not all(
        any(row["name"] == "ada/mine" and row["rank"] for row in arena["learners"])
        for arena in request("standings")["arenas"]
    ):
        assert time.monotonic() < deadline, "the upload was not ranked"
        time.sleep(0.2)
    paths = (
        "openapi.json health tournament standings arenas/line pairings?arena=line bots/ada/mine "
        "games live me submissions submissions/1 submissions/2"
    )
    responses = {path: request(path) for path in paths.split()}
    responses["live"] = dict.fromkeys(responses["live"])  # Its games depend on timing.
    game_id = request("games?arena=line&learner=ada/mine&adversary=optimal")["games"][0]["id"]
    responses["game"] = request(f"games/{game_id}")
    responses["replay"] = request(f"games/{game_id}/replay")
    hello = {"type": "hello", "protocol": 1, "name": "raw", "version": "1", "role": "learner"}
    with connect(banner["websocket"], proxy=None) as socket:
        socket.send(json.dumps(hello | {"token": token}))
        responses["welcome"] = json.loads(socket.recv(60))
    return responses
