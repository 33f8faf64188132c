"""Uploads to a real server, and what each account may do there."""

import io
import json
import os
import signal
import socket
import ssl
import stat
import sys
import zipfile
from contextlib import ExitStack
from unittest.mock import Mock
from urllib.request import urlopen

import pytest
import trustme
from helpers.support import (
    STUCK_BOT_SOURCE,
    add_accounts,
    add_bot_imports,
    has_stuck_bot,
    is_running,
    linux_only,
    list_descendants,
    make_learner_source,
    make_tournament_toml,
    make_zip,
    run_cli,
    start_server,
    wait_until,
)
from helpers.wire import connect_raw_client

pytestmark = linux_only
ZERO_LEARNER = make_learner_source("return 0")
CONSTANT_ADVERSARY = (
    "\nclass A(Adversary):\n def pick(self): return 0\n def label(self, x, p): return 1"
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server for the tests that only add to it. Each test creates its own accounts."""
    limits = "bots = 2\nsubmissions_per_day = 16\nupload_bytes = 20000\nconnections = 2"
    top_level_keys = 'signup = "open"\nopponents = "house"'
    toml = make_tournament_toml(2, '"optimal", "soa"', "bank = 1", top_level_keys, limits)
    with start_server(tmp_path_factory.mktemp("server"), toml) as server:
        yield server


def sign_up(server, name):
    return server.get(f"/v1/accounts?name={name}", body=b"")["token"]


def test_two_zips_keep_their_own_modules_and_data(server):
    token = sign_up(server, "zips")
    bot = make_learner_source("import utils; return utils.answer()")
    for label, prefix in enumerate(["", "wrapped\\"]):
        utils = f"answer = lambda: int(open('data/{label}.txt').read())"
        files = {"bot.py": bot, "utils.py": utils, f"data/{label}.txt": str(label)}
        archive = make_zip({prefix + name: text for name, text in files.items()})
        assert server.submit(archive, token, f"z{label}.zip")["status"] == "accepted"
    for label in (0, 1):
        game = wait_until(lambda label=label: server.list_games(f"learner=zips/z{label}"))[0]
        assert {move["p"] for move in server.get(f"/v1/games/{game['id']}")["rounds"]} == {label}


def test_an_upload_may_have_a_house_bots_file_name(server):
    upload = server.submit(ZERO_LEARNER, sign_up(server, "namesake"), "soa.py")
    assert (upload["status"], upload["name"]) == ("accepted", "soa")
    assert wait_until(lambda: server.get_standings_row("namesake/soa").get("worst")) == 4
    assert server.get_standings_row("soa")["worst"] == 3


def test_a_rejection_shows_the_traceback_the_input_and_the_python_and_keeps_the_old_version(server):
    token = sign_up(server, "crashes")
    accepted = server.submit(ZERO_LEARNER, token)
    trial = server.submit(make_learner_source("return 1 // (2 - self.game.round)"), token)["trial"]
    (failure,) = trial["failures"]
    assert 'File "mine.py", line 5, in predict' in failure["log"]
    assert "round 2: crashed with ZeroDivisionError" in failure["reason"]
    assert (failure["scene"]["x"], failure["scene"]["sample"]) == ("1", ["(3, 0)"])
    assert trial["python"].startswith("3.")
    broken = server.submit("def (", token)["trial"]["failures"][0]
    assert "SyntaxError" in broken["reason"]
    row = wait_until(lambda: server.get_standings_row("crashes/mine"))
    assert row["version"] == accepted["version"]


def test_a_bad_archive_is_rejected_with_its_cause_and_writes_nothing_outside(server):
    token, link = sign_up(server, "archives"), zipfile.ZipInfo("bot.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    target = server.directory / "escaped.py"
    for archive, reason in [
        (make_zip({f"../../../../..{target}": ZERO_LEARNER}), "lies outside"),
        (make_zip({str(target): ZERO_LEARNER}), "lies outside"),
        (make_zip({link: str(target)}), "is a link"),
        (make_zip({"bot.py": ZERO_LEARNER, "big": "0" * 10**6}, compression=8), "320,000 bytes"),
        (make_zip({"bot.py": ZERO_LEARNER}, compression=zipfile.ZIP_BZIP2), "another method"),
        (make_zip({"a/" * 40 + "bot.py": ZERO_LEARNER}), "too deeply"),
        (make_zip({"a": "", "a/bot.py": ZERO_LEARNER}), "same name"),
        (make_zip({"a.py": ZERO_LEARNER, "b.py": ZERO_LEARNER}), "a.py, b.py each define a bot"),
        (make_zip({"bot.py": ZERO_LEARNER})[:-30], "damaged"),
    ]:
        assert reason in server.submit(archive, token, "b.zip")["trial"]["failures"][0]["reason"]
    assert not target.exists()


def test_one_account_cannot_replace_read_or_play_as_anothers_bot(server):
    ada, eve = sign_up(server, "ada"), sign_up(server, "eve")
    (boss,) = add_accounts(server.directory, "boss", organiser=True)
    upload = server.submit(make_learner_source("print('x' * 10**7, 'my secret'); return 0"), ada)
    path = f"/v1/submissions/{upload['id']}"
    (log,) = wait_until(lambda: server.get(path, ada)["logs"])
    assert (len(log["text"]), log["text"][-10:]) == (2**16, "my secret\n")
    assert server.get(path, boss)["logs"] == [log]
    assert server.get_error_response(path, eve)[0] == 404
    assert server.get_error_response(path)[0] == 401
    assert server.get("/v1/submissions?bot=ada/mine", eve)["submissions"] == []

    assert server.get_error_response("/v1/submissions?file=m.py&name=ada/mine", eve, b"")[0] == 400
    assert server.submit(ZERO_LEARNER, eve, "../ada/mine.py")["bot"] == "eve/mine"
    assert "taken" in server.get_error_response("/v1/accounts?name=ADA", body=b"")[1]
    with connect_raw_client(server, token=ada, name="live") as owner:
        session = owner.receive("welcome")["session"]
        with connect_raw_client(server, token=eve, name="live", session=session) as other:
            assert other.receive("welcome")["name"] == "eve/live"
        for token in (None, ada[:-1]):
            with connect_raw_client(server, token=token, name="live", session=session) as other:
                assert other.receive("error")["code"] == "token"
    with connect_raw_client(server, token=ada, name="mine") as same_name_bot:
        assert same_name_bot.receive("welcome")["name"] == "ada/mine-live"
    assert server.get_standings_row("ada/mine")["version"] == upload["version"]


def test_a_crash_message_is_visible_only_to_its_owner(server):
    token = sign_up(server, "private")
    with connect_raw_client(server, token=token) as bot:
        bot.reply(bot.receive("predict"), type="resign", reason="crashed with KeyError: my trick")
        assert "my trick" in bot.receive("end")["forfeit"]["reason"]
        bot.finish_game()
    games = wait_until(lambda: server.list_games("learner=private/raw"))
    public = [games, [server.get(f"/v1/games/{game['id']}") for game in games]]
    assert games[1]["forfeit"]["reason"] == "round 1: crashed"
    assert "my trick" not in json.dumps(public)


def test_each_rejection_names_its_limit(server):
    token = sign_up(server, "greedy")
    assert server.get_error_response("/v1/submissions?file=a.py", token, bytes(20_001))[0] == 413
    server.submit(ZERO_LEARNER, token, "a.py"), server.submit(ZERO_LEARNER, token, "b.py")
    assert (
        "limit is 2 bots" in server.get_error_response("/v1/submissions?file=c.py", token, b"")[1]
    )
    with ExitStack() as stack:
        bots = [
            stack.enter_context(connect_raw_client(server, token=token, practice="optimal"))
            for _ in "ab"
        ]
        for bot in bots:
            bot.receive("predict")
        with connect_raw_client(server, token=token, name="a") as third:
            assert "2 connections" in third.receive("error")["message"]
        bots[0].send([{}] * 4000)
        wait_until(lambda: bots[0].receive("error")["code"] == "limit")
    for _ in range(14):
        server.get("/v1/submissions?file=a.py", token, b"")
    _, message = server.get_error_response("/v1/submissions?file=a.py", token, b"")
    assert "16 submissions a day" in message


def test_a_token_is_stored_hashed_and_is_invalid_once_reset_or_revoked(server, invoke_cli):
    old_token = sign_up(server, "resets")
    server.submit(ZERO_LEARNER, old_token)
    wait_until(lambda: server.get_standings_row("resets/mine"))
    stored = b"".join(f.read_bytes() for f in (server.directory / "mistakebound-data").iterdir())
    assert old_token.encode() not in stored
    with connect_raw_client(server, token=old_token) as bot:
        bot.receive("welcome")
        new_token = invoke_cli("accounts", "reset", "resets", cwd=server.directory).stdout.split()[
            1
        ]
        with pytest.raises(Exception, match="received 1000"):
            bot.receive()
    assert server.get_error_response("/v1/me", old_token)[0] == 401
    assert server.get("/v1/me", new_token)["account"] == "resets"
    invoke_cli("accounts", "revoke", "resets", cwd=server.directory)
    assert server.get_error_response("/v1/me", new_token)[0] == 401
    wait_until(lambda: not server.get_standings_row("resets/mine"))


def test_practice_is_reviewed_and_neither_ranked_nor_stored(server, write):
    environment = os.environ | {"MISTAKEBOUND_TOKEN": sign_up(server, "trains")}
    command = "connect", write("mine.py", ZERO_LEARNER), server.url, "--practice"
    result = json.loads(run_cli(*command, "optimal", "--json", env=environment).stdout)
    (game,) = result["practice"]
    assert game["score"] == game["value"] + sum(move["learner_slip"] for move in game["rounds"])
    assert "seed" not in game["adversary"]
    assert server.get_standings_row("trains/mine") == {}
    assert server.list_games("learner=trains/mine") == []
    assert "choose from optimal" in run_cli(*command, "soa", env=environment, status=2).stderr


def test_a_page_of_another_origin_cannot_upload_and_a_proxied_request_is_not_the_guests(tmp_path):
    with start_server(tmp_path, make_tournament_toml()) as server:
        upload = "/v1/submissions?file=a.py", None, b""
        for origin in ("http://elsewhere.example", "null", "http://127.0.0.1:1"):
            assert server.get_error_response(*upload, Origin=origin)[0] == 403
        assert server.get_error_response(*upload, **{"X-Forwarded-For": "192.0.2.1"})[0] == 401
        assert "sign-up is closed" in server.get_error_response("/v1/accounts?name=a", body=b"")[1]
        assert server.get(*upload, Origin=server.url)["id"] == 1
        add_accounts(tmp_path, "first")
        assert server.get_error_response(*upload)[0] == 401


def test_under_tls_an_entrant_logs_in_submits_and_connects(tmp_path, write):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    (token,) = add_accounts(tmp_path, "ada")
    untrusting = os.environ | {"MISTAKEBOUND_CONFIG": str(tmp_path / "ada")}
    trusting = untrusting | {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    bot, options = (
        write("mine.py", ZERO_LEARNER),
        ["--tls-cert", "cert.pem", "--tls-key", "key.pem"],
    )
    with start_server(tmp_path, make_tournament_toml(), options=options) as server:
        login = "login", server.url
        assert "CERTIFICATE" in run_cli(*login, input=token, env=untrusting, status=2).stderr
        assert "as ada" in run_cli(*login, input=token, env=trusting).stdout
        assert (tmp_path / "ada" / "logins.json").stat().st_mode & 0o777 == 0o600
        assert "ada/mine is accepted" in run_cli("submit", bot, env=trusting).stdout
        practice = run_cli("connect", bot, "--practice", "optimal", env=trusting)
        assert "Games played: 1," in practice.stdout
        context = ssl.create_default_context(cafile=tmp_path / "ca.pem")
        assert b"ada/mine" in urlopen(f"{server.url}/v1/standings", context=context).read()


def test_login_sends_no_token_without_tls(invoke_cli, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", Mock(side_effect=AssertionError("DNS lookup")))
    monkeypatch.setattr(sys, "stdin", io.StringIO("token"))
    assert "only under TLS" in invoke_cli("login", "http://bots.example", status=2).stderr


def test_behind_a_proxy_there_are_no_guests_and_no_tokens_in_the_clear(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with start_server(
        tmp_path, make_tournament_toml(), port, ["--proxy", "https://bots.example"]
    ) as server:
        assert server.url == "https://bots.example"
        server.url = f"http://127.0.0.1:{port}"
        assert server.get_error_response("/v1/me")[0] == 401
        (token,) = add_accounts(tmp_path, "ada")
        headers = {"Host": "bots.example", "Origin": "https://bots.example"}
        headers["X-Forwarded-Proto"] = "https"
        assert server.get("/v1/me", token, **headers)["account"] == "ada"
        headers["X-Forwarded-Proto"] = "http"
        assert "TLS" in server.get_error_response("/v1/me", token, **headers)[1]


def test_a_killed_server_leaves_no_process_and_resumes_with_the_house_before_rivals(tmp_path):
    ada, bob = add_accounts(tmp_path, "ada", "bob")
    toml = make_tournament_toml(2, '"optimal", "random", "soa"', "bank = 600")
    slow_source = make_learner_source("time.sleep(0.02); return 0")
    with start_server(tmp_path, toml) as server:
        server.submit(CONSTANT_ADVERSARY, bob)
        server.get("/v1/submissions?file=stuck.py", bob, add_bot_imports(STUCK_BOT_SOURCE).encode())
        wait_until(lambda: has_stuck_bot(server.process.pid))
        upload = server.get(
            "/v1/submissions?file=mine.py", ada, add_bot_imports(slow_source).encode()
        )
        descendants = list_descendants(server.process.pid)
        server.process.send_signal(signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, descendants)), timeout_seconds=5)
    with start_server(tmp_path, toml) as server:
        games = wait_until(lambda: (games := server.list_games("learner=ada/mine"))[5:] and games)
        assert server.get(f"/v1/submissions/{upload['id']}", ada)["status"] == "accepted"
    assert [game["adversary"] for game in games[:2]] == ["bob/mine"] * 2
    assert sorted(game["adversary"] for game in games[2:]) == ["optimal"] * 2 + ["random"] * 2
