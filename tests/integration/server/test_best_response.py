"""Best response on a server: uploads, connected bots, finals and grades."""

import csv
import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from helpers.support import (
    FLAWED_BOTS,
    add_accounts,
    linux_only,
    make_learner_source,
    make_tournament_toml,
    start_server,
    wait_until,
)
from helpers.wire import connect_raw_client

pytestmark = linux_only
HIGHEST_LABEL_SOURCE = (FLAWED_BOTS / "highest_label.py").read_bytes()
HALVING_PREDICT = (
    "zeros, ones = self.game.version_space.compute_split_weights(x); return ones >= zeros"
)
FINAL_ARENA = '[[arenas]]\nname = "final"\nclass = "thresholds:8"\nrounds = 9\nfinal = true\n'


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """A server on which learners meet only the house and their best response."""
    toml = make_tournament_toml(clock="reconnect = 0", search_steps=2000)
    with start_server(tmp_path_factory.mktemp("server"), toml) as server:
        yield server


def wait_for_rank(server, name):
    return wait_until(lambda: (row := server.get_standings_row(name)).get("rank") and row)


def read_csv(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def export_grades(invoke_cli, directory):
    invoke_cli("export", directory, "--finals")
    return {row["account"]: row for row in read_csv(directory / "grades.csv")}


def wait_for_grades(invoke_cli, directory):
    def export_finished_grades():
        time.sleep(1)  # An export is costly, so poll slowly.
        grades = export_grades(invoke_cli, directory / f"export-{time.monotonic_ns()}")
        return all(row["status"] != "unfinished" for row in grades.values()) and grades

    return wait_until(export_finished_grades)


def make_course_toml(seconds_to_close, search_steps, top_level_keys=""):
    closes = (datetime.now(UTC) + timedelta(seconds=seconds_to_close)).isoformat()
    top_level_keys += f'\nopponents = "house"\ncloses = {closes}'
    return (
        make_tournament_toml(2, top_level_keys=top_level_keys, search_steps=search_steps)
        + FINAL_ARENA
    )


def test_uploads_and_connected_bots_meet_their_best_response_and_link_to_its_replay(
    tmp_path, write
):
    script = write("script.py", """
        class Script(Adversary):
            def pick(self): return [3, 5, 6, 6][self.game.round - 1]
            def label(self, x, p): return 1
        """)  # fmt: skip
    toml = make_tournament_toml(2, '"optimal", "soa"', search_steps=2000)
    with (
        start_server(tmp_path, toml) as server,
        server.connect(FLAWED_BOTS / "highest_label.py"),
        server.connect(script),
    ):
        server.submit(HIGHEST_LABEL_SOURCE)
        rows = [wait_for_rank(server, name) for name in ("guest/mine", "guest/highest_label")]
        for row in rows:
            assert (row["worst"], row["proved"], row["against"]) == (4, True, "best-response")
        assert wait_for_rank(server, "guest/script")["forced"] == 0
        house_row = wait_for_rank(server, "soa")
        assert (house_row["worst"], house_row["proved"]) == (3, True)

        page = server.get(f"/{rows[0]['witness']}")
        replay = json.loads(page.split('id="replay-data">')[1].split("</")[0])
        assert (replay["score"], any(replay["slips"]["learner"])) == (4, True)
        assert rows[0]["witness"] in server.get("/arenas/line")
        assert "/bots/best-response" not in server.get("/arenas/line") + server.get("/bots/soa")
        assert server.get_error_response("/witness-0.html")[0] == 404
        # Only the scored games are stored, and not the thousands of the search.
        assert len(server.list_games("learner=guest/highest_label&adversary=best-response")) == 2


def test_a_client_that_did_not_opt_in_is_searched_through_ordinary_games(shared_server):
    with connect_raw_client(shared_server) as bot:
        open_games, scores = set(), []
        while len(list(filter(None, scores))) < 2:
            message = bot.receive("start", "predict", "end", "clone", "state")
            assert message["type"] in ("start", "predict", "end")
            if message["type"] == "predict":
                assert open_games == {message["game"]}  # It asked for one game at a time.
                bot.reply(message, p=int(message["x"] < 4))
            else:
                open_games ^= {message["game"]}
                scores += [message["score"]] if message["type"] == "end" else []
        assert scores.count(None) > 10
        row = wait_for_rank(shared_server, "guest/raw")
        assert (row["worst"], row["against"]) == (4, "best-response")


def test_a_bot_that_leaves_during_its_search_has_no_rank_and_no_forfeit(shared_server):
    with connect_raw_client(shared_server, name="leaves") as bot:
        assert bot.finish_game()["score"] is not None
        assert bot.finish_game()["score"] is None
    row = wait_until(
        lambda: (row := shared_server.get_standings_row("guest/leaves"))["away"] and row
    )
    assert (row["rank"], row["search"], row["forfeits"]) == (None, "pending", 0)


def test_finals_are_graded_by_the_worst_case_and_a_slow_bot_gets_no_grade(tmp_path, invoke_cli):
    perfect, flawed, slow = add_accounts(tmp_path, "perfect", "flawed", "slow")
    slow_predict = "time.sleep(0.03); return max(self.game.legal_labels(x))"
    top_level_keys = "best_response_seconds = 10"
    with start_server(tmp_path, make_course_toml(600, 4000, top_level_keys)) as server:
        server.submit(make_learner_source(HALVING_PREDICT), perfect)
        server.submit(HIGHEST_LABEL_SOURCE, flawed)
        server.submit(make_learner_source(slow_predict), slow)
    with start_server(tmp_path, make_course_toml(0, 4000, top_level_keys)):
        grades = wait_for_grades(invoke_cli, tmp_path)
    keys = "status", "learner_grade", "learner search in final"
    assert {name: [row[key] for key in keys] for name, row in grades.items()} == {
        "perfect": ["graded", "100.0", "proved"],
        "flawed": ["graded", "0.0", "proved"],
        "slow": ["slow", "", "slow"],
    }


def test_stored_games_gain_a_best_response_and_released_finals_keep_their_grades(
    tmp_path, invoke_cli
):
    (token,) = add_accounts(tmp_path, "ada")
    with start_server(tmp_path, make_course_toml(600, 0)) as server:
        server.submit(HIGHEST_LABEL_SOURCE, token)
    with start_server(tmp_path, make_course_toml(0, 0)) as server:
        before = wait_for_grades(invoke_cli, tmp_path)["ada"]
        game_count = len(server.list_games())
        invoke_cli("release")
    assert (before["learner_grade"], before["learner in line"]) == ("100.0", "3.0")
    with start_server(tmp_path, make_course_toml(0, 2000)) as server:
        assert wait_for_rank(server, "ada/mine")["worst"] == 4
        assert len(server.list_games("arena=line&learner=ada/mine")) == game_count + 2
        after = export_grades(invoke_cli, tmp_path / "after")["ada"]
    assert (after["learner_grade"], after["learner in line"]) == ("100.0", "4.0")
    rows = read_csv(tmp_path / "after" / "standings.csv")
    row = next(row for row in rows if (row["arena"], row["name"]) == ("line", "ada/mine"))
    assert row["proved"] == "True"
    assert f"game-{row['witness_game']}.html" in (tmp_path / "after" / row["witness"]).read_text()


def test_check_shows_the_worst_case_under_the_servers_settings(shared_server, invoke_cli):
    command = "check", FLAWED_BOTS / "highest_label.py", "--tournament"
    (case,) = invoke_cli(*command, shared_server.url, "--json").json["worst_cases"]
    assert (case["score"], case["proved"], case["lower"]) == (4, True, 3)
    output = invoke_cli(*command, shared_server.directory / "served.toml").stdout
    assert "4; under perfect play, 3" in output
    play_arguments = output.partition("mistakebound play ")[2].split()
    assert invoke_cli("play", *play_arguments, "--json").json["score"] == 4
