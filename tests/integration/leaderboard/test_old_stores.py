"""A store that a release wrote opens without loss in every later one.

Each directory holds a closed course, and what that release exported from it. Never rewrite one.
"""

import csv
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers.courses import Course
from helpers.support import ROOT, run_cli, start_server, wait_until

from mistakebound.leaderboard.store import Store

STORES = sorted((ROOT / "tests/data/stores").iterdir())


@pytest.fixture(params=STORES, ids=lambda path: path.name)
def directory(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    (tmp_path / "store").rename(tmp_path / "mistakebound-data")
    return tmp_path


def read_rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


def test_it_exports_what_it_did(directory):
    run_cli("export", "now", "--finals", cwd=directory)
    for name in ("games.jsonl", "grades.csv", "standings.csv", "submissions.csv"):
        for expected, actual in zip(
            read_rows(directory / "exported" / name),
            read_rows(directory / "now" / name),
            strict=True,
        ):
            assert expected.items() <= actual.items()
    assert "print('asked', x)" in (directory / "now/sources/s1/2-mine/mine.py").read_text()


def test_it_is_served_with_its_tokens_logs_games_and_secrets(directory):
    token = (directory / "token-of-s1.txt").read_text().strip()
    with start_server(directory, (directory / "served.toml").read_text()) as server:
        upload = server.get("/v1/submissions/2", token)
        assert "asked" in json.dumps(upload)
        assert server.get_standings_row(upload["shown"])["worst"] == 4
        wait_until(lambda: server.get_standings_row(upload["shown"])["against"] == "best-response")
        for game in read_rows(directory / "exported/games.jsonl"):
            if game["arena"] == "final":
                assert server.get_error_response(f"/v1/games/{game['id']}")[0] == 404
            else:
                assert server.get(f"/v1/games/{game['id']}")["score"] == game["score"]


def edit_store(directory, script):
    with closing(sqlite3.connect(directory / "mistakebound-data/games.sqlite3")) as db:
        db.executescript(script)


def test_a_learner_that_an_adversary_had_replaced_is_graded_with_its_games(directory):
    # As if s1 had expected uploaded an adversary called mine, and s2 a learner called contrarian.
    edit_store(
        directory,
        """INSERT INTO submissions VALUES
            (5, 's1', 'mine', '2027-01-06T06:27:50+00:00', 'accepted', 'a', 'adversary', '{}');
        INSERT INTO sources VALUES (5, 'mine.py', '', x'');
        INSERT INTO entered VALUES (5, 1, 0), (5, 2, 0), (5, 3, 0);
        UPDATE submissions SET name = 'contrarian' WHERE id = 4;
        UPDATE bots SET name = 's2/contrarian' WHERE name = 's2/two';""",
    )
    run_cli("export", "now", "--finals", "--replays", 0, cwd=directory)
    grade = read_rows(directory / "now/grades.csv")[0]
    assert (grade["learner"], grade["adversary"]) == ("mine-learner", "mine")
    assert (grade["status"], grade["learner_grade"]) == ("graded", "100.0")
    expected, actual = (
        read_rows(directory / name / "standings.csv") for name in ("exported", "now")
    )
    assert [row["games"] for row in actual] == [row["games"] for row in expected]
    assert "s2/contrarian-adversary" in {row["name"] for row in actual}


def test_its_arenas_keep_their_games_after_a_table_is_saved_in_another_form(directory):
    table = directory / "table.csv"
    table.write_text(table.read_text().replace(",", ";"))
    with Store(directory / "mistakebound-data") as store:
        arenas = Course(store, directory, (directory / "served.toml").read_text()).snapshot.arenas
        games = store.list_games([arena.id for arena in arenas])
    assert len(games) == len(read_rows(directory / "exported/games.jsonl"))


def test_its_roster_ids_are_hidden_where_it_had_no_aliases(directory):
    edit_store(
        directory,
        """UPDATE notes SET value = replace(value, '"aliases":true', '"aliases":false')""",
    )
    run_cli("export", "now", "--replays", 0, cwd=directory)
    report = "".join(page.read_text() for page in (directory / "now/report").glob("*.html"))
    assert "hazel-heron-180/mine" in report
    assert "s1/" not in report
