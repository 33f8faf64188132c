"""Publishing to a real mosquitto broker, including one that is killed during a tournament."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress

import pytest
import trustme
from helpers.support import (
    CLI_COMMAND,
    make_tournament_toml,
    requires_program,
    start_process,
    start_server,
    wait_until,
)
from helpers.wire import connect_raw_client
from paho.mqtt import publish
from paho.mqtt.client import CallbackAPIVersion, Client

os.environ["PATH"] += f"{os.pathsep}/usr/sbin"  # Debian installs mosquitto there.
pytestmark = requires_program("mosquitto")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def start_broker(directory, port, settings="allow_anonymous true"):
    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    (directory / "broker.conf").write_text(f"user root\nlistener {port} 127.0.0.1\n{settings}")
    with start_process(
        ["mosquitto", "-c", "broker.conf"], cwd=directory, stderr=subprocess.DEVNULL
    ) as broker:
        wait_until(is_listening)
        yield broker


@contextmanager
def start_subscriber(port):
    """Yields a function that lists a topic's messages. The client never asks for a resend."""
    messages, client = [], Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("#", 1)
    client.on_message = lambda _, __, m: messages.append((m.topic, json.loads(m.payload or "null")))
    client.reconnect_delay_set(1, 1), client.connect("127.0.0.1", port), client.loop_start()
    yield lambda topic: [payload for name, payload in messages if name == f"mistakebound/{topic}"]
    client.disconnect(), client.loop_stop()


def play_batch(server, name):
    with connect_raw_client(server, name=name) as bot:
        bot.finish_game(), bot.finish_game()
        wait_until(lambda: server.list_games(f"learner=guest/{name}"))


def test_no_game_waits_for_the_broker_and_none_is_missed(tmp_path, port):
    url, lines = f"mqtt://127.0.0.1:{port}", []
    toml = make_tournament_toml(2).replace('"line"', '"a/#+\\u001b"')
    topic = "games/a%2F%23%2B%1B"
    with ExitStack() as stack:
        broker = stack.enter_context(start_broker(tmp_path, port))
        server = stack.enter_context(start_server(tmp_path, toml, options=["--mqtt", url]))
        list_messages = stack.enter_context(start_subscriber(port))
        watch = stack.enter_context(start_process([*CLI_COMMAND, "watch", "--mqtt", url]))
        threading.Thread(
            target=lambda: [lines.append(line) for line in watch.stdout], daemon=True
        ).start()
        stack.callback(watch.kill)

        def list_watched_ids():
            return list(map(int, re.findall(r"game (\d+):", "".join(lines))))

        wait_until(lambda: lines and list_messages("status"))
        play_batch(server, "first")
        wait_until(lambda: len(list_messages(topic)) == len(list_watched_ids()) == 2)
        broker.send_signal(signal.SIGSTOP)
        play_batch(server, "frozen")
        broker.kill(), broker.wait()
        play_batch(server, "dead")
        watch.send_signal(signal.SIGSTOP)  # It resumes after the server has republished.

        stack.enter_context(start_broker(tmp_path, port))
        wait_until(lambda: {game["id"] for game in list_messages(topic)} == {1, 2, 3, 4, 5, 6})
        assert "guest/dead" in json.dumps(list_messages("standings")[-1])
        watch.send_signal(signal.SIGCONT)
        play_batch(server, "last")
        wait_until(lambda: list_watched_ids() == list(range(1, 9)))
        assert "\x1b" not in "".join(lines)

        server.process.kill()
        wait_until(lambda: list_messages("status")[-1] == {"online": False})


def test_standings_larger_than_a_packet_arrive_and_so_do_the_games(tmp_path, port, invoke_cli):
    url, settings = f"mqtt://127.0.0.1:{port}", "allow_anonymous true\nmax_packet_size 600"
    with (
        start_broker(tmp_path, port, settings),
        start_subscriber(port) as list_messages,
        start_server(tmp_path, make_tournament_toml(4), options=["--mqtt", url]) as server,
    ):
        wait_until(lambda: list_messages("status"))
        with connect_raw_client(server, name="first") as bot:
            for _ in range(4):
                bot.finish_game()
        wait_until(lambda: len(list_messages("games/line")) == 4)
        assert len(json.dumps(server.get("/v1/standings"))) > 600
        expected = server.get("/v1/standings")
        wait_until(
            lambda: invoke_cli("watch", "--mqtt", url, "--json").json | {"next": None} == expected
        )
        request = json.dumps({"after": 0, "reply": "test"})
        publish.single("mistakebound/resend", request, 1, hostname="127.0.0.1", port=port)
        (page,) = wait_until(lambda: list_messages("resent/test"))
        assert (
            page["more"]
            and page["games"] == list_messages("games/line")[: len(page["games"])] != []
        )
        assert all(status["online"] for status in list_messages("status"))


def test_credentials_and_tls(tmp_path, port, invoke_cli, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "both.pem"
    )
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "users", "ada", "p@ss"], check=True)
    environment = os.environ | {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    url = f"mqtts://ada:p%40ss@127.0.0.1:{port}/course/7"
    with (
        start_broker(tmp_path, port, "certfile both.pem\nkeyfile both.pem\npassword_file users"),
        start_server(tmp_path, make_tournament_toml(), options=["--mqtt", url], env=environment),
    ):
        assert "CERTIFICATE" in invoke_cli("watch", "--mqtt", url, status=2).stderr
        monkeypatch.setenv("SSL_CERT_FILE", environment["SSL_CERT_FILE"])
        assert invoke_cli("watch", "--mqtt", url, "--json").json["arenas"][0]["value"] == 3
        stderr = invoke_cli("watch", "--mqtt", url.replace("p%40ss", "wrong"), status=2).stderr
        assert "authorized" in stderr.lower()
        assert "wrong" not in stderr
