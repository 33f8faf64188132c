"""A client is sent an arena with newer rules only if it opts into them."""

import json
import sys

import pytest
from helpers.support import (
    make_learner_source,
    make_tournament_toml,
    run_cli,
    start_server,
    wait_until,
)
from helpers.wire import connect_raw_client

TOURNAMENT = make_tournament_toml(house='"optimal", "ftl"') + "".join(
    f'[[arenas]]\nname = "{name}"\nclass = "experts:2"\nrounds = 3\n'
    f'agnostic = true\nloss = "{loss}"\n'
    for name, loss in [("brier", "square"), ("nats", "log"), ("quantile", "pinball:0.9")]
)
PROGRAM = """
    import json, sys
    def send(**message): print(json.dumps(message), flush=True)
    identity = dict(name="zero", version="1", role="learner")
    send(type="hello", protocol=1, **identity, extensions=sys.argv[1:])
    for request in map(json.loads, sys.stdin):
        if request["type"] == "predict":
            send(type="predict", game=request["game"], round=request["round"], p=0)
    """


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with start_server(tmp_path_factory.mktemp("server"), TOURNAMENT) as server:
        yield server


def test_a_client_that_does_not_opt_in_plays_the_original_arenas_and_declines_the_others(server):
    with connect_raw_client(server, name="old") as bot:
        welcome = bot.receive("welcome")
        assert [arena["name"] for arena in welcome["arenas"]] == ["line", "brier"]
        assert welcome["withheld"] == {"nats": ["loss=log"], "quantile": ["loss=pinball"]}
        played = set()
        for _ in range(2):
            played.add(bot.receive("start", "error")["arena"])
            assert not bot.finish_game()["forfeit"]
        assert played == {"line", "brier"}
        wait_until(lambda: len(server.list_games("learner=guest/old")) == 2)
    page = wait_until(lambda: "2/4" in (text := server.get("/leaderboards/all")) and text)
    assert "guest/old" in page
    assert "It did not enter nats" in server.get("/bots/guest/old")


def test_each_extension_adds_its_arenas_and_an_unknown_one_is_ignored(server):
    with connect_raw_client(server, arenas="ask", extensions=["loss=log", "future"]) as bot:
        welcome = bot.receive("welcome")
        assert [arena["name"] for arena in welcome["arenas"]] == ["line", "brier", "nats"]
        bot.send({"type": "enter", "arenas": ["nats", "quantile"]})
        error = bot.receive("error", "start")
        assert error["code"] == "arena" and "'quantile' needs loss=pinball" in error["message"]


def test_a_client_that_names_a_withheld_arena_is_told_the_extension(server):
    with connect_raw_client(server, name="named", arenas=["nats"]) as bot:
        assert "'nats' needs loss=log" in bot.receive("error", "welcome")["message"]


def test_the_sdk_opts_in_and_a_program_is_warned(server, write):
    options = server.url, "--practice", "optimal", "--json"
    result = run_cli("connect", write("mine.py", make_learner_source("return 0")), *options)
    assert "skips" not in result.stderr and "pinball:0.9" in result.stdout
    result = run_cli("connect", f"exec:{sys.executable} {write('zero.txt', PROGRAM)}", *options)
    assert "zero skips arenas: arena 'nats' needs loss=log" in result.stderr
    assert "square" in result.stdout and "pinball" not in result.stdout


def test_a_local_program_needs_the_extension_too(write):
    program = f"exec:{sys.executable} {write('zero.txt', PROGRAM)}"
    options = "coin", "--class", "experts:2", "--agnostic", "--loss", "log", "--json"
    assert "needs loss=log" in run_cli("play", program, *options, status=2).stderr
    assert not json.loads(run_cli("play", f"{program} loss=log", *options).stdout)["forfeit"]
