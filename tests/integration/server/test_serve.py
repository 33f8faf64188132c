"""A real server, with real sockets."""

import asyncio
import json
import os
import signal
import socket
import time
from contextlib import ExitStack
from unittest.mock import Mock

import pytest
from helpers.support import (
    EXAMPLES,
    list_descendants,
    make_learner_source,
    make_tournament_toml,
    requires_program,
    run_cli,
    start_process,
    start_server,
    wait_until,
)
from helpers.wire import HELLO, connect_raw_client
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from mistakebound.engine.transports.endpoint import TimeBankUsage
from mistakebound.engine.transports.remote_endpoint import RemoteEndpoint
from mistakebound.game.rules import Clock


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """A server for tests whose learners have distinct names, and meet only the house."""
    toml = make_tournament_toml(2, clock="reconnect = 1")
    with start_server(tmp_path_factory.mktemp("server"), toml) as server:
        yield server


def wait_for_games(server, name):
    return wait_until(lambda: server.list_games(f"learner=guest/{name}"))


@requires_program("node")
def test_three_bots_play_each_other_and_the_house_and_survive_a_restart(tmp_path):
    names = ["guest/copycat", "guest/contrarian", "guest/voter"]
    toml = make_tournament_toml(3, '"optimal", "soa"')
    with start_server(tmp_path, toml) as server, ExitStack() as stack:
        stack.enter_context(server.connect(EXAMPLES / "copycat.py"))
        stack.enter_context(server.connect(EXAMPLES / "contrarian.py"))
        node = ["node", "--experimental-websocket", EXAMPLES / "voter.mjs", server.websocket]
        stack.enter_context(start_process(node))
        wait_until(lambda: len(server.list_games()) == 3 * 2 * 3)
        games, before = server.list_games(), [server.get_standings_row(name) for name in names]
        assert not any(game["forfeit"] for game in games)
        assert all(row["rank"] and not row["away"] for row in before)
        assert before[2]["worst"] == 3
    with start_server(tmp_path, toml) as server:
        assert server.list_games() == games
        assert all(row["rank"] and row["away"] for row in map(server.get_standings_row, names))
        assert all(name in server.get("/") for name in names)
    assert len((EXAMPLES / "voter.mjs").read_text().splitlines()) <= 40


def test_bad_messages_get_errors_and_affect_no_game(shared_server):
    with connect_raw_client(shared_server, name="malformed", games=2) as bot:
        max_frame_bytes = bot.receive("welcome")["max_frame"]
        first, second = bot.receive("predict"), bot.receive("predict")
        for frame, code in [
            ("not json", "malformed"),
            ("[" * 50_000, "malformed"),
            ('{"type": "predict"}', "malformed"),
            (json.dumps("x" * max_frame_bytes), "too_large"),
            (json.dumps([0] * 5000), "too_large"),
            (json.dumps(HELLO), "out_of_turn"),
            (json.dumps(first | {"round": 2, "p": 1}), "out_of_turn"),
            (json.dumps(first | {"game": 99, "p": 1}), "out_of_turn"),
            (json.dumps(first | {"type": "label", "y": 1}), "out_of_turn"),
        ]:
            bot.socket.send(frame)
            assert bot.receive("error")["code"] == code
        bot.reply(first, p="one"), bot.reply(second, p=0)
        bot.finish_game()
        games = wait_for_games(shared_server, "malformed")
    reasons = {game["forfeit"] and game["forfeit"]["reason"] for game in games}
    assert reasons == {None, "round 1: the prediction is 'one'; it must be 0 or 1"}


def test_a_late_or_repeated_reply_is_never_matched_to_the_next_request(tmp_path):
    with (
        start_server(tmp_path, make_tournament_toml(2, clock="move = 0.5\nbank = 0.5")) as server,
        connect_raw_client(server) as bot,
    ):
        missed = bot.receive("predict")
        assert "ran out of time" in bot.receive("end")["forfeit"]["reason"]
        request = bot.receive("predict")
        bot.reply(missed, p=1), bot.reply(request, p=0), bot.reply(request, p=1)
        assert bot.finish_game()["forfeit"] is None
        rounds = server.get(f"/v1/games/{wait_until(server.list_games)[0]['id']}")["rounds"]
    assert [move["p"] for move in rounds] == [0, 0, 0, 0]


def test_a_bot_that_reconnects_resumes_and_one_that_does_not_forfeits(shared_server):
    with connect_raw_client(shared_server, name="resumes") as bot:
        session = bot.receive("welcome")["session"]
        bot.reply(bot.receive("predict"), p=0)
        interrupted = bot.receive("predict")
    with connect_raw_client(shared_server, name="resumes", session=session) as bot:
        assert bot.receive("predict") == interrupted
        bot.reply(interrupted, p=0)
        assert bot.finish_game()["forfeit"] is None
    abandoned, resumed = wait_for_games(shared_server, "resumes")
    assert (resumed["rounds"], resumed["forfeit"]) == (4, None)
    assert abandoned["score"] == 4
    assert "disconnected, and did not come back within 1 s" in abandoned["forfeit"]["reason"]
    assert shared_server.get_standings_row("guest/resumes")["away"]


def test_an_old_connection_that_closes_late_does_not_end_a_resumed_session(shared_server):
    with connect_raw_client(shared_server, name="late") as first:
        session, request = first.receive("welcome")["session"], first.receive("predict")
        with connect_raw_client(shared_server, name="late", session=session) as second:
            assert second.receive("predict") == request
        time.sleep(0.1)
    with connect_raw_client(shared_server, name="late", session=session) as third:
        assert third.receive("predict") == request
        time.sleep(1.1)  # Longer than the reconnect timeout.
        third.reply(request, p=0)
        assert third.finish_game()["forfeit"] is None


def test_a_shutdown_causes_no_forfeit_and_the_client_reconnects(tmp_path, write):
    bot = write("waits.py", f"""
        class Waits(Learner):
            def predict(self, x):
                open({str(tmp_path / "asked")!r}, "w")
                while not os.path.exists({str(tmp_path / "go")!r}): time.sleep(0.02)
                return 0
        """)  # fmt: skip
    toml = make_tournament_toml(2, clock="reconnect = 0\nbank = 60")
    with ExitStack() as stack:
        with start_server(tmp_path, toml) as server:
            stack.enter_context(server.connect(bot))
            wait_until((tmp_path / "asked").exists)
            server.process.send_signal(signal.SIGTERM)
            assert server.process.wait(20) == 0
        (tmp_path / "go").touch()
        with start_server(tmp_path, toml, server.port) as server:
            assert [game["forfeit"] for game in wait_until(server.list_games)] == [None, None]


def test_a_dead_house_process_voids_its_games_and_they_are_played_again(tmp_path):
    with (
        start_server(tmp_path, make_tournament_toml()) as server,
        connect_raw_client(server) as bot,
    ):
        request = bot.receive("predict")
        os.kill(list_descendants(server.process.pid)[-1], signal.SIGKILL)
        bot.reply(request, p=0)
        assert bot.finish_game()["score"] is None
        assert bot.finish_game()["score"] >= 3
        assert [game["forfeit"] for game in wait_until(server.list_games)] == [None]


def test_a_new_version_is_ranked_from_scratch_and_a_configured_bot_meets_connected_ones(tmp_path):
    toml = f"bots = ['{EXAMPLES / 'contrarian.py'}']\n{make_tournament_toml()}"
    with start_server(tmp_path, toml) as server:
        for version in ("1", "2"):
            with connect_raw_client(server, version=version) as bot:
                bot.finish_game(), bot.finish_game()
                expected = {"version": version, "games": 2}.items()
                wait_until(
                    lambda items=expected: items <= server.get_standings_row("guest/raw").items()
                )
            wait_until(lambda: server.get_standings_row("guest/raw")["away"])
        assert len(server.list_games("adversary=contrarian")) == 2


@pytest.mark.parametrize(
    ("hello", "code"),
    [
        ({"protocol": 2}, "protocol"),
        ({"name": "SOA"}, "name"),
        ({"name": "\x1b[2J"}, "malformed"),
        ({"arenas": ["lime"]}, "arena"),
        ({"type": "enter", "arenas": []}, "out_of_turn"),
    ],
)
def test_an_invalid_hello_is_rejected(shared_server, hello, code):
    with connect_raw_client(shared_server, **hello) as bot:
        assert bot.receive("error", "welcome")["code"] == code


def test_invalid_paths_and_other_origins_are_rejected(shared_server):
    with pytest.raises(InvalidStatus, match="403"):
        connect(shared_server.websocket, proxy=None, origin="http://elsewhere.example").__enter__()
    assert shared_server.get_error_response("/", Host="elsewhere.example")[0] == 403
    for path, status in [("/v1/games/999", 404), ("/v1/games?limit=x", 400), ("/v1/arenas/x", 404)]:
        assert shared_server.get_error_response(path)[0] == status
    assert shared_server.get("/v1/arenas/line")["table"]["rows"][2] == "1100000"


def test_serve_rejects_a_port_or_a_store_that_is_in_use(shared_server):
    for options, message in [
        (["--port", shared_server.port], "choose another with --port"),
        (["--port", 0], "another server"),
    ]:
        assert message in run_cli("serve", *options, cwd=shared_server.directory, status=2).stderr


def test_serve_rejects_a_public_host_without_tls(invoke_cli, monkeypatch):
    monkeypatch.setattr(socket, "create_server", Mock(side_effect=AssertionError("bound a port")))
    assert "in the clear" in invoke_cli("serve", "--host", "0.0.0.0", status=2).stderr


def test_connect_reports_a_house_name_and_an_unreachable_server(shared_server):
    assert "house bot's name" in run_cli("connect", "soa", shared_server.url, status=2).stderr
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        assert "cannot reach" in run_cli("connect", EXAMPLES / "copycat.py", url, status=2).stderr


async def test_a_bot_is_not_charged_while_the_server_is_stalled():
    class StallingChannel:
        def __init__(self):
            self.frames = asyncio.Queue()

        async def send_frame(self, frame):
            time.sleep(1)  # Blocks the server's event loop.
            self.frames.put_nowait([json.loads(frame) | {"p": 1}])

        async def receive_messages(self):
            return await self.frames.get()

    endpoint = RemoteEndpoint(HELLO, Clock(move=0.2, bank=0.0))
    channel_task = asyncio.create_task(endpoint.serve_channel(StallingChannel()))
    await asyncio.sleep(0)
    request = {"type": "predict", "game": 1, "round": 1}
    (reply,) = await endpoint.send_requests([], [request], TimeBankUsage())
    channel_task.cancel()
    assert reply["type"] == "predict"


def test_an_idle_client_and_a_slow_move_both_survive_the_keepalive(tmp_path, write):
    """The server pings every 50 ms here, and the slow bot answers no ping during its move."""
    write("sitecustomize.py", """
        import uvicorn
        original_init = uvicorn.Config.__init__
        fast_pings = {"ws_ping_timeout": 0.05, "ws_ping_interval": 0.05}
        uvicorn.Config.__init__ = lambda *a, **k: original_init(*a, **fast_pings | k)
        """)  # fmt: skip
    slow_bot = write("slow.py", make_learner_source("time.sleep(self.game.round == 2); return 0"))
    with (
        start_server(
            tmp_path, make_tournament_toml(), env=os.environ | {"PYTHONPATH": str(tmp_path)}
        ) as server,
        connect_raw_client(server, role="adversary", arenas=[]) as idle,
        server.connect(slow_bot) as client,
    ):
        assert wait_until(server.list_games)[0]["forfeit"] is None
        idle.send({})
        assert idle.receive("error")["code"] == "malformed"
        client.terminate()
        assert "lost" not in client.stdout.read()
