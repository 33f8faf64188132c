"""Revocation, roles, regrades and exports, through a running server or the command line."""

import json

from helpers.courses import Course, format_arena, format_course, read_report
from helpers.support import (
    add_accounts,
    linux_only,
    make_learner_source,
    make_tournament_toml,
    run_cli_json,
    start_server,
    wait_until,
)
from helpers.wire import connect_raw_client

from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.accounts import Accounts

ADVERSARY = """
    from mistakebound.bots.adversaries.bisect import Bisect
    print("adversary's log")
    class Mine(Bisect): pass
"""


def test_a_revoked_account_is_gone_from_every_public_address(tmp_path):
    (token,) = add_accounts(tmp_path, "rude-account")
    paths = ["/", "/games", "/games/1", "/arenas/line", "/leaderboards/all", "/bots/optimal"]
    paths += ["/v1/games", "/v1/games/1", "/v1/games/1/replay", "/v1/standings", "/v1/live"]
    paths += ["/v1/pairings?arena=line", "/v1/bots/optimal"]

    def read_public():
        return json.dumps([server.get(path) for path in paths])

    with (
        start_server(tmp_path, make_tournament_toml()) as server,
        Store(tmp_path / "mistakebound-data", "edit") as store,
    ):
        with connect_raw_client(
            server, token=token, name="rude-bot", version="rude-version"
        ) as bot:
            bot.reply(bot.receive("predict"), type="resign", reason="rude-reason")
            wait_until(server.list_games)
        before = read_public()
        assert all(f"rude-{part}" in before for part in ("account", "bot", "version", "reason"))

        Accounts(store).revoke("rude-account")
        wait_until(lambda: server.list_games()[0]["learner"] == "(revoked)")
        assert "rude" not in read_public() + read_report(store, tmp_path / "out")
        assert server.list_games("learner=rude-account/rude-bot") == []
        assert server.get_error_response("/v1/bots/rude-account/rude-bot")[0] == 404

        Accounts(store).reset_token("rude-account")
        wait_until(lambda: server.get("/v1/games/1")["learner"]["name"] == "rude-account/rude-bot")


@linux_only
def test_a_server_gives_each_role_its_own_row_page_and_logs(tmp_path, monkeypatch):
    (token,) = add_accounts(tmp_path, "s1")
    monkeypatch.setenv("MISTAKEBOUND_TOKEN", token)
    with start_server(tmp_path, make_tournament_toml(house='"soa", "optimal"')) as server:
        names = [
            server.submit(text, token)["shown"]
            for text in (make_learner_source("return 0"), ADVERSARY)
        ]
        assert names == ["s1/mine", "s1/mine-adversary"]
        wait_until(lambda: all(server.get_standings_row(name).get("rank") for name in names))
        assert [server.get(f"/v1/bots/{name}")["role"] for name in names] == [
            "learner",
            "adversary",
        ]
        assert "adversary's log" in run_cli_json("logs", names[1], server.url)["logs"][0]["text"]
        assert server.get("/v1/submissions?bot=mine", token)["submissions"][0]["role"] == "learner"
        with connect_raw_client(server, token=token) as first:
            request = first.receive("predict")
            with connect_raw_client(server, token=token, role="adversary") as second:
                assert second.receive("welcome")["name"] == "s1/raw-adversary"
                first.reply(request, p=0)
                assert first.finish_game()["forfeit"] is None


def test_a_restarted_server_replays_the_timeout_that_it_recorded(tmp_path):
    with (
        start_server(tmp_path, make_tournament_toml(clock="move = 0.05\nbank = 0")) as server,
        connect_raw_client(server),
    ):
        wait_until(lambda: server.get_standings_row("guest/raw").get("forfeits"))
    with (
        start_server(tmp_path, make_tournament_toml(clock="move = 30")) as server,
        connect_raw_client(server) as bot,
    ):
        assert bot.finish_game()["forfeit"] is None
        assert [game["forfeit"] for game in wait_until(server.list_games)] == [None]
        assert server.get_standings_row("guest/raw")["forfeits"] == 0


def test_the_export_command_selects_an_assignment_by_number(tmp_path):
    with Store(tmp_path / "mistakebound-data") as store:
        Accounts(store).add("s1")
        first = Course(store, tmp_path, format_course(closes=-30))
        first.upload("s1")
        first.play_due_games()
        Course(store, tmp_path, format_course(format_arena("other", "intervals:5"), closes=-10))
    summary = run_cli_json("export", "out", "--assignment", 1, cwd=tmp_path)
    assert summary["accounts"] == {"graded": 1}
