"""Feeds randomly corrupted copies of valid input to each parser, and to a server's websocket."""

import json
import re
import traceback
from contextlib import suppress
from random import Random
from typing import NamedTuple

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from helpers.support import (
    EXAMPLES,
    make_arena,
    make_tournament_toml,
    make_zip,
    play_game,
    start_server,
    wait_until,
)
from helpers.wire import HELLO, make_reply
from mistakebound import api
from mistakebound.bots.loading.factory import load_factory
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.classes import load_class
from mistakebound.cli.options import parse_sample
from mistakebound.common.errors import BadInput
from mistakebound.datasets.dataset import DatasetOptions, read_dataset
from mistakebound.game.record import Moves
from mistakebound.leaderboard.rosters.roster import read_roster
from mistakebound.protocol.messages import parse_frame
from mistakebound.tournament.config_file import read_tournament

from .resource_caps import run_with_resource_caps

TOKEN_PATTERN = re.compile(rb"[\w.]+|.", re.DOTALL)
EDGE_CASE_TOKENS = [
    *b'0 -1 1.5 1e999 nan NaN inf true null [] {} [[]] , ; : = ~x * / \\ \' " "" "x"'.split(),
    *(b"", b" ", b"\n", b"\r", b"\t", b"\0", b"\xff", b'"\\ud800"', "²".encode(), "٣".encode()),
    *(b"9" * 30, b"9" * 5000, b"[" * 5000),
]
CLASS_SPECS = [
    b"thresholds:9", b"sparse:9,2", b"disjunctions:5,2", b"halfplanes:3,3", b"projective:3",
    b"random:9,5,0.5,1", b"h-ext:9,9",
]  # fmt: skip
BOT_SPECS = [b"hedge:eta=0.3,anytime=true", b"shifting:switches=2"]
TABLE_FILES = [b"name,a,b\nx,0,1\ny,1,1\n", b"0;1;1\n1;0;1\n"]
DATA_FILES = [
    b"date,a,b,y\n2020-01-01,0.5,0.1,1\n2020-01-02,0.25,1,0\n",
    b"a;b;y\n0,5;1;yes\n0,2;0;no\n",
    b"date,id,a,b,y\n2020-01-03,7,-4,NA,\n2020-01-02,8,,12.5,11\n2020-01-01,9,3,1e3,-2\n",
]
LOSS_MATRIX_FILES = [b"1.5e+00 -2 nan\n0 1 3\n4 nan 5\n", b"# a,b\n0.5,\n-1,2\n"]
ROSTER_FILE = b"Name,Email\nA B,a@x.example\nC,c@x.example\n"
WITNESS_FILE = b'{"witness": [[[0, 1], 1], [[1, 1], 0]], "loop": 1}'
EXTRA_ARENAS = """
[[arenas]]
name = "proper"
class = "experts:2"
rounds = 3
agnostic = true
predictions = "proper"
[[arenas]]
name = "announced"
class = "experts:2"
rounds = 3
agnostic = true
announce = "set"
"""
REPLY_FIELDS = {
    "p": 1,
    "x": [0, 1],
    "y": 1,
    "next": [1, 1],
    "hypothesis": [0.5, 2],
    "points": [[0, 1]],
}
"""The moves for every type of request."""


class ParserFuzzResult(NamedTuple):
    """How the parsers reacted to corrupted input."""

    rejection_counts: dict
    """By parser: the number of inputs that raised BadInput."""
    crashes: list
    """The input and the traceback of each other exception."""


class WebsocketFuzzResult(NamedTuple):
    """The effect of corrupted frames on a server and on a well-behaved bot."""

    corrupted_frame_count: int
    bystander_forfeits: list
    server_stderr: str


def corrupt_bytes(rng, content):
    """Returns `content` with up to five tokens replaced, and occasionally truncated."""
    tokens = TOKEN_PATTERN.findall(content)
    for _ in range(rng.choice((1, 1, 1, 2, 5))):
        index = rng.randrange(len(tokens))
        replacements = [
            rng.choice(EDGE_CASE_TOKENS),
            rng.choice(EDGE_CASE_TOKENS),
            rng.choice(tokens),
            tokens[index] + rng.choice(EDGE_CASE_TOKENS),
        ]
        tokens[index] = rng.choice(replacements)
    return b"".join(tokens[: rng.choice([None] * 20 + [rng.randrange(len(tokens))])])


def fuzz_parsers(directory, input_count, seed=0):
    """Gives each parser `input_count` corrupted inputs, under limits on memory and CPU time."""
    return run_with_resource_caps(_generate_parser_cases, directory, input_count, seed)


def _generate_parser_cases(directory, input_count, seed):
    rng, result = Random(seed), ParserFuzzResult({}, [])
    for name, (valid_inputs, parse) in _create_parsers(directory).items():
        result.rejection_counts[name] = 0
        for content in valid_inputs:
            parse(content)
        for _ in range(input_count):
            content = corrupt_bytes(rng, rng.choice(valid_inputs))
            case_name = f"{name}: {content[:300]}"
            yield case_name
            try:
                parse(content)
            except BadInput:
                result.rejection_counts[name] += 1
            except Exception:
                result.crashes.append(f"{case_name}\n{traceback.format_exc()[-2000:]}")
    return result


def _create_parsers(directory):
    """Returns, by parser name, its valid inputs and a function that parses one input's bytes."""

    def from_file(file_name, read_file):
        def parse(content):
            (directory / file_name).write_bytes(content)
            return read_file(directory / file_name)

        return parse

    def from_text(parse_text):
        return lambda content: parse_text(content.decode(errors="surrogateescape"))

    def load_bot(spec):
        return load_factory(parse_bot_spec(spec, directory))

    def solve_after(sample):
        return api.solve("rectangles:2,2", after=parse_sample(sample))

    def read_data(file):
        return read_dataset(file, DatasetOptions("y"))

    def read_loss_matrix(file):
        return read_dataset(file, DatasetOptions(loss_matrix=True))

    def replay_game(file):
        return api.play("soa", f"replay:file={file}", "rectangles:2,2", rounds=3)

    api.solve("rectangles:2,2", tree=directory / "valid.json")
    certificate = (directory / "valid.json").read_bytes()
    game = api.play("soa", "optimal", "rectangles:2,2", rounds=3, seed=1)
    saved_games = [json.dumps(game.as_json()).encode(), WITNESS_FILE]
    stored_moves = play_game("soa", "optimal", make_arena("thresholds:7")).moves.to_bytes()
    reply = {"type": "label", "game": 1, "round": 1, "y": 1, "next": [1, 2]}
    tournament = 'name = "a"\ncloses = 2030-01-01T00:00:00Z\n'
    tournament += make_tournament_toml(clock="move = 1", limits="bots = 2")
    bot_zip = make_zip({"bot.py": "pass", "a/b.txt": "c"})
    return {
        "class": (CLASS_SPECS, from_text(load_class)),
        "bot": (BOT_SPECS, from_text(load_bot)),
        "sample": ([b"[0,1]:1,[1,1]:0"], from_text(solve_after)),
        "table": (TABLE_FILES, from_file("table.csv", lambda file: load_class(str(file)))),
        "data": (DATA_FILES, from_file("data.csv", read_data)),
        "loss matrix": (LOSS_MATRIX_FILES, from_file("losses.csv", read_loss_matrix)),
        "roster": ([ROSTER_FILE], from_file("roster.csv", read_roster)),
        "tournament": ([tournament.encode()], from_file("tournament.toml", read_tournament)),
        "zip": ([bot_zip], from_file("bot.zip", parse_bot_spec)),
        "tree": ([certificate], from_file("tree.json", api.verify)),
        "saved game": (saved_games, from_file("game.json", replay_game)),
        "stored moves": ([stored_moves], Moves.from_bytes),
        "frame": ([json.dumps(HELLO).encode(), json.dumps([reply]).encode()], parse_frame),
    }


def fuzz_websocket(directory, frame_count, seed=0):
    """Sends at least `frame_count` corrupted frames while a well-behaved bot plays its games."""
    rng, sent_count, log_file = Random(seed), 0, directory / "stderr.log"
    clock = "move = 0.5\nbank = 0\nreconnect = 0"
    tournament_toml = make_tournament_toml(3, '"ftl", "coin"', clock) + EXTRA_ARENAS
    with (
        log_file.open("w") as log,
        start_server(directory, tournament_toml, stderr=log) as server,
        server.connect(EXAMPLES / "copycat.py"),
    ):
        while sent_count < frame_count:
            sent_count += _fuzz_connection(server, rng, sent_count, frame_count - sent_count)
        wait_until(lambda: server.list_games("learner=guest/copycat&adversary=coin"))
        games = server.list_games("learner=guest/copycat")
        for game in rng.sample(server.list_games(), 5):
            server.get(f"/games/{game['id']}")  # Raises HTTPError if the replay does not render.
    forfeits = [game for game in games if game["forfeit"] and game["forfeit"]["by"] == "learner"]
    return WebsocketFuzzResult(sent_count, forfeits, log_file.read_text())


def _fuzz_connection(server, rng, bot_id, frame_count):
    """Plays as one bot, with a corrupted copy before 40% of its frames. Returns their number."""
    role = rng.choice(["learner", "adversary"])
    outgoing = [HELLO | {"version": str(bot_id), "name": f"raw{bot_id}", "role": role, "games": 9}]
    sent_count = 0
    with connect(server.websocket, proxy=None) as socket, suppress(ConnectionClosed, TimeoutError):
        while sent_count < frame_count:
            for message in outgoing:
                frame = json.dumps(message).encode()
                if rng.random() < 0.4:
                    sent_count += 1
                    socket.send(corrupt_bytes(rng, frame))
                socket.send(frame)
            incoming = json.loads(socket.recv(timeout=0.2))
            messages = incoming if isinstance(incoming, list) else []
            outgoing = [make_reply(item, **REPLY_FIELDS) for item in messages if "round" in item]
    return sent_count
