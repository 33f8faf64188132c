"""A course from its roster to its grades."""

import csv
import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from helpers.support import (
    add_accounts,
    linux_only,
    make_learner_source,
    make_tournament_toml,
    run_cli,
    start_server,
    wait_until,
)
from helpers.wire import connect_raw_client

from mistakebound.common.errors import BadInput
from mistakebound.leaderboard.rosters.roster import read_roster

ROSTER = "Name,Email,Group\nAda Lovelace,ada@uni.example,=1+1\nZoë O'Neil,zoe@uni.example,B\n"
FINAL_ARENA = '[[arenas]]\nname = "classified"\nclass = "intervals:11"\nrounds = 9\nfinal = true\n'
PRINT_CLASS_NAME = "print('I see', self.game.rules.spec); "
OPTIMAL_SOURCE = """
    from mistakebound.bots.learners.soa import StandardOptimal
    class Mine(StandardOptimal): pass
"""


def format_time_in(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def make_course_toml(closes):
    top_level_keys = f'aliases = true\nopponents = "house"\ncloses = {closes}'
    return make_tournament_toml(2, '"optimal", "soa"', top_level_keys=top_level_keys) + FINAL_ARENA


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return {next(iter(row.values())): row for row in csv.DictReader(file)}


def fetch_public_text(server, token):
    """Returns everything that an entrant with `token` can read, from every route."""
    paths = ["/", "/enter", "/play", "/games", "/leaderboards/all", "/v1/openapi.json"]
    paths += [
        f"/v1/{name}" for name in ("tournament", "standings", "games", "pairings", "live", "health")
    ]
    paths += ["/v1/games?after=0&limit=1000", "/v1/arenas/x", "/v1/games?arena=x", "/arenas/x"]
    paths += [f"/{v}games/{n}" for v in ("", "v1/") for n in (1, 10**12 + 1, 10**12 + 3)]
    paths += [f"/bots/{row['name']}" for row in server.get("/v1/standings")["overall"]["learners"]]
    texts = []
    for path in paths + [f"/v1/submissions/{number}" for number in range(1, 6)]:
        try:
            texts.append(json.dumps(server.get(path, token)))
        except OSError as error:
            texts.append(error.read().decode())
    for hello in ({}, {"arenas": ["x"]}):
        with connect_raw_client(server, token=token, practice="optimal", **hello) as bot:
            texts.append(json.dumps(bot.receive("welcome", "error")))
    return "".join(texts)


@linux_only
def test_a_course_with_an_extension_and_secret_finals(tmp_path, write, invoke_cli):
    write(
        "roster.csv",
        ROSTER + "Late,late@uni.example,\nAway,away@uni.example,\nBad,bad@uni.example,",
    )
    invoke_cli("accounts", "add", "--roster", "roster.csv", "--tokens", "tokens.csv")
    tokens = {name: row["token"] for name, row in read_csv_rows(tmp_path / "tokens.csv").items()}
    assert (tmp_path / "tokens.csv").stat().st_mode & 0o777 == 0o600
    invoke_cli("accounts", "extend", "late", format_time_in(3600))

    with start_server(tmp_path, make_course_toml(format_time_in(3000))) as server:
        server.submit(make_learner_source("return 0"), tokens["ada"], "first.py")
        server.submit(OPTIMAL_SOURCE, tokens["ada"], "second.py")
        server.submit("oops", tokens["ada"], "second.py")
        zoe = server.submit(make_learner_source(PRINT_CLASS_NAME + "return 0"), tokens["zoe"])
        server.submit("oops", tokens["bad"])
        assert "open until" in invoke_cli("release", status=2).stderr

    with start_server(tmp_path, make_course_toml(format_time_in(0))) as server:
        _, message = server.get_error_response("/v1/submissions?file=a.py", tokens["zoe"], b"")
        assert "closed at" in message
        with connect_raw_client(server, token=tokens["zoe"]) as bot:
            assert bot.receive("error")["code"] == "closed"
        server.submit(make_learner_source("return 1"), tokens["late"])
        assert "late can still submit" in invoke_cli("release", status=2).stderr
        invoke_cli("accounts", "extend", "late", format_time_in(1))

        def has_finished():
            time.sleep(1)  # An export is costly, so poll slowly.
            summary = invoke_cli("export", f"poll-{time.monotonic_ns()}", "--finals", "--json").json
            return "unfinished" not in summary["accounts"]

        wait_until(has_finished)

        public = fetch_public_text(server, tokens["zoe"])
        assert "I see thresholds:7" in public
        for secret in ("classified", "intervals:11", "ada/", "late/"):
            assert secret not in public
        assert server.list_games("learner=zoe/mine") == []
        assert len(server.list_games(f"learner={zoe['shown']}")) == 2
        assert [game["id"] for game in server.list_games()] == list(range(10, 0, -1))
        assert invoke_cli("export", "early", "--json").json["finals_left_out"]
        early = [file.read_bytes() for file in (tmp_path / "early").rglob("*") if file.is_file()]
        assert not any(b"classified" in text or b"intervals:11" in text for text in early)

        invoke_cli("backup", "copy")
        invoke_cli("release")
        wait_until(lambda: server.get("/v1/standings")["arenas"][1:])
        final_games = server.list_games("arena=classified")
        finalists = {game["learner"].partition("/")[2] for game in final_games}
        assert finalists == {"", "second", "mine"}
        assert "I see intervals:11" in json.dumps(server.get("/v1/submissions/4", tokens["zoe"]))
        result = invoke_cli("accounts", "extend", "zoe", format_time_in(60), status=2)
        assert "are released" in result.stderr

    write("reopened.toml", make_course_toml(format_time_in(3000)))
    assert (
        "are released"
        in run_cli("serve", "reopened.toml", "--port", 0, status=2, cwd=tmp_path).stderr
    )

    assert invoke_cli("export", "out", "--json").json["graded_on"] == ["classified"]
    grades = read_csv_rows(tmp_path / "out" / "grades.csv")
    assert {name: row["status"] for name, row in grades.items()} == {
        "ada": "graded", "zoe": "graded", "late": "graded", "away": "absent", "bad": "rejected",
    }  # fmt: skip
    assert [float(grades[name]["learner_grade"]) for name in ("ada", "away", "bad")] == [100, 0, 0]
    value, worst = (float(grades[name]["learner in classified"]) for name in ("ada", "zoe"))
    assert float(grades["zoe"]["learner_grade"]) == round(100 * (1 - (worst - value) / value), 2)
    assert (grades["ada"]["Group"], grades["zoe"]["Name"]) == ("'=1+1", "Zoë O'Neil")
    source = read_csv_rows(tmp_path / "out" / "submissions.csv")["2"]["source"]
    assert "class Mine(StandardOptimal)" in (tmp_path / "out" / source).read_text()
    assert "not empty" in invoke_cli("export", "out", status=2).stderr
    invoke_cli("export", "restored", "--data", "copy", "--finals")
    assert read_csv_rows(tmp_path / "restored" / "grades.csv") == grades


@pytest.mark.parametrize(
    "text",
    [
        ROSTER.replace(",", ";"),
        ROSTER.replace(",", "\t").replace("\n", "\r\n"),
        "\ufeff" + ROSTER.replace("Email", " E-MAIL "),
        "Name,,\nOnline learning, autumn\n\n" + ROSTER.replace("\nZ", "\n,,\nZ") + ",,\n",
    ],
)
def test_each_roster_dialect_gives_the_same_accounts(write, text):
    students = read_roster(write("roster.csv", text))
    assert {name: row["Name"] for name, row in students.items()} == {
        "ada": "Ada Lovelace",
        "zoe": "Zoë O'Neil",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROSTER + "Ada Again,ADA@other.example,C", "lines 2 and 4 both give"),
        ("Name,Email\nNobody,", "no student below the headings"),
        (ROSTER + "Smith, Jo,jo@uni.example,C", "line 4 has more cells"),
        ("ada\nzoe\n", "no row of headings"),
    ],
)
def test_an_ambiguous_roster_is_rejected_with_its_line_number(write, text, message):
    with pytest.raises(BadInput, match=message):
        read_roster(write("roster.csv", text))


def test_a_longer_roster_adds_only_new_accounts_and_a_failure_adds_none(write, invoke_cli):
    add = "accounts", "add", "--roster", write("roster.csv", ROSTER)
    existing_file = write("tokens.csv", "older tokens")
    assert "no account was added" in invoke_cli(*add, "--tokens", existing_file, status=2).stderr
    assert len(invoke_cli(*add, "--json").json["accounts"]) == 2
    write("roster.csv", ROSTER + "New,new@uni.example,C")
    assert invoke_cli(*add, "--json").json["existing"] == ["ada", "zoe"]
    assert "new" in invoke_cli("accounts", "list").stdout
    write("roster.csv", "Name,Email\nAnother,ada@other.example")
    assert "which ada@uni.example has" in invoke_cli(*add, status=2).stderr
    assert "--roster" in invoke_cli("accounts", "add", "roster.csv", status=2).stderr


@linux_only
def test_only_uploads_before_an_accounts_own_deadline_are_graded(tmp_path, invoke_cli):
    past_time = format_time_in(-60)
    ada, zoe, _ = add_accounts(tmp_path, "ada", "zoe", "away")
    invoke_cli("accounts", "extend", "zoe", format_time_in(3600))
    with start_server(
        tmp_path, make_tournament_toml(top_level_keys=f"closes = {format_time_in(3000)}")
    ) as server:
        server.submit(OPTIMAL_SOURCE, ada), server.submit(OPTIMAL_SOURCE, zoe)
        wait_until(lambda: len(server.list_games()) == 2)
    assert invoke_cli("export", "open", "--json").json["accounts"] == {"unfinished": 3}
    assert (
        "last served with served.toml"
        in run_cli("serve", "--port", 0, status=2, cwd=tmp_path).stderr
    )

    invoke_cli("accounts", "extend", "zoe", past_time)
    with start_server(tmp_path, make_tournament_toml(top_level_keys=f"closes = {past_time}")):
        invoke_cli("export", "out")
    grades = read_csv_rows(tmp_path / "out" / "grades.csv")
    assert [(row["status"], float(row["learner_grade"])) for row in grades.values()] == [
        ("late", 0), ("graded", 100), ("absent", 0),
    ]  # fmt: skip


def test_a_final_needs_a_house_opponent(tmp_path, write):
    toml = make_tournament_toml(house='"bisect"', top_level_keys=f"closes = {format_time_in(60)}")
    write("t.toml", toml + FINAL_ARENA + "agnostic = true")
    stderr = run_cli("serve", "t.toml", "--port", 0, cwd=tmp_path, status=2).stderr
    assert "no house adversary plays arena 'classified'" in stderr
