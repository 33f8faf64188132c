"""A network or machine fault costs a bot no game, and faking one gains it nothing."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random

import pytest
from helpers.relay import open_relay
from helpers.support import (
    CLI_COMMAND,
    STUCK_BOT_SOURCE,
    linux_only,
    list_descendants,
    make_learner_source,
    make_tournament_toml,
    start_process,
    start_server,
    wait_until,
)
from helpers.wire import connect_raw_client

SHORT_CLOCK = "move = 0.3\nbank = 0.3\nreconnect = 3"
# A repeated or missing call of a hook crashes it. It creates a marker file in round 2.
STRICT_BOT = """
class Strict(Learner):
    def start(self): self.calls = 0
    def predict(self, x):
        assert self.calls == 2 * (self.game.round - 1)
        self.calls += 1
        if self.game.round == 2: open(__file__ + ".playing", "w").close()
        time.sleep(float(os.environ.get("MOVE_SECONDS", 0)))
        return 0
    def update(self, x, y):
        assert self.calls == 2 * len(self.game.sample) - 1
        self.calls += 1
"""


@contextmanager
def connect_strict_bot(write, url, *options, move_seconds=0.05):
    """Yields the client's process once it is in the middle of a game."""
    bot = write("strict.py", STRICT_BOT)
    (marker := bot.with_name("strict.py.playing")).unlink(missing_ok=True)
    environment = os.environ | {"MOVE_SECONDS": str(move_seconds)}
    command = [*CLI_COMMAND, "connect", bot, url, "--json", *options]
    with start_process(command, env=environment, stderr=subprocess.DEVNULL) as client:
        wait_until(marker.exists)
        yield client


def list_forfeits(server):
    return [game["forfeit"]["reason"] for game in wait_until(server.list_games) if game["forfeit"]]


def stop_client(client):
    client.send_signal(signal.SIGINT)
    result = json.loads(client.communicate(timeout=30)[0])
    return result["games"], result["forfeits"]


@pytest.mark.parametrize("directions", [("up", "down"), ("up",), ("down",)])
def test_a_paused_connection_causes_no_forfeit(tmp_path, write, directions):
    with (
        start_server(tmp_path, make_tournament_toml(3, clock=SHORT_CLOCK)) as server,
        open_relay(server) as relay,
        connect_strict_bot(write, relay.url),
    ):
        relay.hold(2, directions)
        assert list_forfeits(server) == []


def test_a_client_notices_a_silent_drop_and_resumes_each_time(tmp_path, write):
    settings = make_tournament_toml(
        20, clock="move = 0.3\nbank = 0.3\nreconnect = 1.5", limits="connections = 1"
    )
    with (
        start_server(tmp_path, settings) as server,
        open_relay(server) as relay,
        connect_strict_bot(write, relay.url, "--games", "1", move_seconds=0.02) as client,
    ):
        for count in (2, 3, 4):
            relay.silence()
            wait_until(lambda count=count: relay.connection_count == count, timeout_seconds=5)
            time.sleep(0.2)
        assert list_forfeits(server) == []
        assert stop_client(client) == (20, 0)


def test_a_restarted_client_replaces_its_connection_and_loses_no_game(tmp_path, write):
    with start_server(tmp_path, make_tournament_toml(3)) as server, open_relay(server) as relay:
        with connect_strict_bot(write, relay.url, move_seconds=0.2):
            relay.silence()
        with connect_strict_bot(write, relay.url) as client:
            assert list_forfeits(server) == []
            assert stop_client(client) == (3, 0)


def test_a_restart_cannot_change_a_move_and_the_old_connection_gets_an_error(tmp_path):
    with (
        start_server(tmp_path, make_tournament_toml()) as server,
        connect_raw_client(server) as first,
    ):
        first.reply(first.receive("predict"), p=1)
        first.receive("predict")
        with connect_raw_client(server) as second:
            second.finish_game()  # It now predicts 0 in round 1.
            assert "taken over" in first.receive("error")["message"]
            (reason,) = list_forfeits(server)
    assert reason == "round 2: its process was restarted, and did not repeat its moves"


def test_a_restart_excuses_no_illegal_move_and_no_other_point(tmp_path):
    with start_server(tmp_path, make_tournament_toml(2, '"soa"')) as server:
        options = {"role": "adversary", "games": 2}
        with connect_raw_client(server, **options) as first:
            requests = first.receive("pick"), first.receive("pick")
            for request, x in zip(requests, [99, 0], strict=True):
                first.reply(request, x=x)
            first.receive("label")
            with connect_raw_client(server, **options) as second:
                while (request := second.receive("pick", "label", "end"))["type"] != "end":
                    second.reply(request, x=6, y=0)
                restarted, illegal = list_forfeits(server)
    assert ("99" in illegal, "restarted" in restarted) == (True, True)


def test_a_client_with_an_expired_session_does_not_evict_a_newer_one(tmp_path):
    with (
        start_server(tmp_path, make_tournament_toml()) as server,
        connect_raw_client(server, version="2") as newer,
    ):
        request = newer.receive("predict")
        with connect_raw_client(server, session="expired") as stale:
            assert stale.receive("error", "welcome")["code"] == "name"
        newer.reply(request, p=0)
        assert newer.finish_game()["forfeit"] is None


def test_a_thousand_games_survive_an_unreliable_network(tmp_path, write):
    rng, settings = Random(0), make_tournament_toml(1000, clock=SHORT_CLOCK)
    with (
        start_server(tmp_path, settings) as server,
        open_relay(server) as relay,
        connect_strict_bot(write, relay.url, "--games", "8", move_seconds=0.0003),
    ):
        while not server.get("/v1/games?limit=1")["games"]:
            time.sleep(rng.uniform(0.05, 0.25))
            relay.delay_seconds = rng.choice([0, 0, 0.002])
            fault = rng.choices(["drop", "hold", "silence"], [8, 2, 1])[0]
            if fault == "hold":
                relay.hold(seconds := rng.uniform(0, 0.9), [rng.choice(["up", "down"])])
                time.sleep(seconds)
            else:
                count = relay.connection_count
                getattr(relay, fault)()
                wait_until(lambda count=count: relay.connection_count > count)
        assert relay.connection_count > 5
        outcomes = [(game["rounds"], game["forfeit"]) for game in server.list_games()]
        assert outcomes == [(4, None)] * 1000


def test_a_slow_bot_is_not_mistaken_for_a_silent_connection(tmp_path, write):
    """It still answers pings, so it gets none of the 60 s that an outage may last."""
    bot = write(
        "slow.py", make_learner_source("time.sleep(1.5 * (self.game.round == 2)); return 0")
    )
    settings = make_tournament_toml(clock="move = 0.3\nbank = 0.3\nreconnect = 60")
    with start_server(tmp_path, settings) as server, server.connect(bot):
        (reason,) = list_forfeits(server)
    assert reason == "round 2: ran out of time (0.3 s a move, 0.3 s in the bank)"


def test_one_slow_game_of_a_connected_bot_forfeits_alone(tmp_path, write):
    marker = tmp_path / "slept"
    move = f"""
        if not os.path.exists({str(marker)!r}): open({str(marker)!r}, "w"); time.sleep(1)
        return 0"""
    with (
        start_server(tmp_path, make_tournament_toml(5, clock=SHORT_CLOCK)) as server,
        server.connect(write("slow.py", make_learner_source(move))),
    ):
        assert len(list_forfeits(server)) == 1


def test_repeated_outages_extend_the_deadline_only_up_to_a_limit(tmp_path):
    settings = make_tournament_toml(clock="move = 0.1\nbank = 0.1\nreconnect = 0.6")
    with start_server(tmp_path, settings) as server:
        hello, deadline = {}, time.monotonic() + 60
        while not server.list_games() and time.monotonic() < deadline:
            with connect_raw_client(server, **hello) as bot:
                hello = {"session": bot.receive("welcome")["session"]}
            time.sleep(0.4)
        assert "ran out of time" in list_forfeits(server)[0]


def test_no_batch_starts_on_a_connection_that_died_while_idle(tmp_path, write):
    with (
        start_server(tmp_path, make_tournament_toml(clock="reconnect = 1")) as server,
        open_relay(server) as relay,
    ):
        with connect_strict_bot(write, relay.url, move_seconds=0):
            wait_until(server.list_games)
            relay.silence()
        time.sleep(1)
        with connect_raw_client(server, name="rival", role="adversary", arenas=["line"]):
            wait_until(lambda: server.get_standings_row("guest/strict")["away"])
        assert len(server.list_games()) == 1


def test_the_first_ctrl_c_finishes_the_batch(tmp_path, write):
    with (
        start_server(tmp_path, make_tournament_toml(6, house='"optimal", "random"')) as server,
        connect_strict_bot(write, server.url, "--games", "1") as client,
    ):
        assert stop_client(client) == (6, 0)
        assert (len(server.list_games()), list_forfeits(server)) == (6, [])


def test_the_second_ctrl_c_resigns_and_counts_what_the_server_stores(tmp_path, write):
    with (
        start_server(tmp_path, make_tournament_toml(6)) as server,
        connect_strict_bot(write, server.url, "--games", "2", move_seconds=0.4) as client,
    ):
        client.send_signal(signal.SIGINT)
        time.sleep(0.1)
        assert stop_client(client) == (6, 6)
        assert len(list_forfeits(server)) == 6


@linux_only
def test_a_game_whose_bot_is_killed_externally_is_replayed(write):
    bot = write("waits.py", STUCK_BOT_SOURCE.replace("while True: pass", "time.sleep(1); return 0"))
    options = "--class", "thresholds:3", "--rounds", 1, "--json"
    with start_process([*CLI_COMMAND, "play", bot, "random", *options]) as process:
        os.kill(wait_until(lambda: find_stuck_bot(process.pid)), signal.SIGKILL)
        result = json.loads(process.communicate(timeout=30)[0])
    assert (result["forfeit"], len(result["rounds"])) == (None, 1)


def find_stuck_bot(ancestor_pid):
    with suppress(OSError):  # A process can exit during the scan.
        for pid in list_descendants(ancestor_pid):
            if len(list(Path(f"/proc/{pid}/task").iterdir())) == 27:
                return pid
    return None
