"""An assignment grades its own uploads only, and an edit of its file loses none."""

import csv
import json
from dataclasses import astuple, replace
from datetime import datetime

import pytest
from helpers.courses import format_arena, format_course, format_day
from pydantic_core import to_json

from mistakebound.common.errors import BadInput
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.leaderboard.export.store_export import export_store
from mistakebound.leaderboard.store.accounts import Accounts
from mistakebound.leaderboard.store.submissions import BotLog, Submissions
from mistakebound.leaderboard.tournaments.participants import (
    Participants,
    extend_deadline,
    release_finals,
)
from mistakebound.leaderboard.tournaments.snapshot import load_snapshot

LINE, OTHER = format_arena(), format_arena("other", "intervals:5")
LONGER_LINE = format_arena("line", "thresholds:15")
FINAL = format_arena("final", "thresholds:3", "final = true")


@pytest.mark.parametrize(
    "second",
    [
        format_course(OTHER, title="Two", opens=-20, closes=-10),
        format_course(OTHER, closes=-10),
        format_course(LONGER_LINE, closes=-10),
        format_course(LINE, FINAL, opens=-20, closes=-10),
        format_course(LINE, OTHER, title="Two", opens=-40, closes=-10),
        format_course(LINE, FINAL, closes=-10, extra="assignment = 2"),
    ],
    ids=["all new", "same title", "same arena name", "same arenas", "overlapping", "numbered"],
)
def test_a_second_assignment_starts_with_every_account_absent(start_course, store, second):
    first_text = format_course(LINE, FINAL, opens=-60, closes=-30)
    first = start_course(first_text)
    first.upload("s1")
    first.play_due_games()
    token = Accounts(store).reset_token("s1")

    course = start_course(second)
    assert course.get_grades("status", "submissions") == {"s1": ("absent", 0), "s2": ("absent", 0)}
    assert store.list_games([arena.id for arena in course.snapshot.arenas]) == []
    assert Accounts(store).find_by_token(token).name == "s1"
    assert start_course(first_text).get_grades("status", "learner_grade")["s1"] == ("graded", 100)


@pytest.mark.parametrize(
    ("closes", "edited"),
    [
        (-30, format_course(LINE, opens=-60, closes=-10)),
        (-30, format_course(LINE, OTHER, title="Corrected", opens=-60, closes=-10)),
        (-30, format_course(LINE, opens=-40, closes=-10)),
        (-30, format_course(format_arena("renamed"), opens=-60, closes=-10)),
        (-30, format_course(OTHER, title="Corrected", opens=-60, closes=-30)),
        (-30, format_course(OTHER, title="Two", closes=-10, extra="assignment = 1")),
        (5, format_course(LONGER_LINE, opens=-60, closes=-10)),
    ],
    ids=["deadline", "three edits", "both dates", "name", "arena", "numbered", "class while open"],
)
def test_an_edit_keeps_every_submission(start_course, closes, edited):
    start_course(format_course(LINE, opens=-60, closes=closes)).upload("s1")
    course = start_course(edited)
    course.play_due_games()
    assert course.get_grades("status", "learner_grade")["s1"] == ("graded", 100)


def test_extensions_connected_bots_and_released_finals_stay_with_their_assignment(
    start_course, store
):
    first = start_course(format_course(LINE, FINAL, closes=5))
    first.connect("s2")
    first = start_course(format_course(LINE, FINAL, closes=-30))
    extend_deadline(store, 1, "s1", datetime.fromisoformat(format_day(-5)))
    release_finals(store, first.snapshot)

    second = start_course(format_course(LINE, FINAL, opens=-20, closes=-10))
    assert [arena.name for arena in Participants(store, second.snapshot).public_arenas] == ["line"]
    assert second.get_grades("deadline")["s1"] == (format_day(-10),)
    assert all(entry.house for entry in second.create_standings_cache().entries)
    assert first.get_grades("deadline")["s1"] == (format_day(-5),)


def test_a_test_of_the_server_does_not_use_up_an_assignment(start_course, store):
    Accounts(store).add("teacher", organiser=True)
    start_course(format_course(OTHER, title="Test")).upload("teacher")
    extend_deadline(store, 1, "s1", datetime.fromisoformat(format_day(9)))
    assert start_course(format_course(LINE, closes=5)).get_grades("deadline")["s1"] == (
        format_day(9),
    )


def test_a_final_that_was_released_in_a_rehearsal_is_secret_again(start_course, store):
    release_finals(store, start_course(format_course(LINE, FINAL, closes=-30)).snapshot)
    course = start_course(format_course(LINE, FINAL, opens=-20, closes=5))
    assert [arena.name for arena in Participants(store, course.snapshot).public_arenas] == ["line"]


def test_open_arenas_give_no_grade_where_unreleased_finals_decide_it(start_course, store, tmp_path):
    course = start_course(format_course(LINE, FINAL, closes=-10))
    course.upload("s1")
    course.play_due_games()
    export_store(store, tmp_path / "out", max_replays=0)
    with (tmp_path / "out/grades.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert (row["status"], row["learner_grade"], row["learner in line"]) == ("withheld", "", "3.0")


def test_an_earlier_assignment_is_exported_by_its_number(start_course, store, tmp_path):
    first = start_course(format_course(LINE, closes=-30))
    first.upload("s1")
    first.play_due_games()
    start_course(format_course(OTHER, closes=-10))
    assert export_store(store, tmp_path / "two", max_replays=0)["accounts"] == {"absent": 2}
    summary = export_store(store, tmp_path / "one", max_replays=0, assignment=1)
    assert summary["accounts"] == {"graded": 1, "absent": 1}
    with pytest.raises(BadInput, match="no assignment 3; it has 1, 2"):
        load_snapshot(store, 3)


def test_a_snapshot_is_loaded_as_it_was_saved(start_course, store):
    text = format_course(LINE, FINAL, opens=-20, closes=5, extra="aliases = true")
    saved = start_course(text.replace("steps = 0", "steps = 50")).snapshot
    loaded = load_snapshot(store)
    assert replace(loaded, arenas=[]) == replace(saved, arenas=[])
    assert list(map(astuple, loaded.configured_bots)) == list(map(astuple, saved.configured_bots))
    for actual, expected in zip(loaded.arenas, saved.arenas, strict=True):
        assert actual == replace(expected, info=json.loads(to_json(expected.info)))


def test_exported_logs_give_the_reason_of_a_forfeit(start_course, store, tmp_path):
    course = start_course(format_course(LINE))
    failure = BotFailure(FailureKind.CRASH, "round 1: crashed")
    log = BotLog(course.snapshot.arenas[0].id, "optimal", failure, "output")
    Submissions(store).add_log(course.upload("s1").id, log)
    export_store(store, tmp_path / "out", max_replays=0)
    assert json.loads((tmp_path / "out/sources/s1/1-bot/logs.json").read_text())["logs"] == [
        {"arena": "line", "opponent": "optimal", "forfeit": "round 1: crashed", "text": "output"}
    ]
