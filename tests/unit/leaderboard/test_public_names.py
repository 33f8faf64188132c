"""No roster id is public by default, unless aliases are disabled."""

import json
from functools import partial

import pytest
from helpers.courses import format_course, read_report

from mistakebound.common.errors import BadInput
from mistakebound.leaderboard.store.accounts import Accounts
from mistakebound.leaderboard.tournaments import public_views
from mistakebound.leaderboard.tournaments.participants import Participants

ROSTER_ROW = {"Student ID": "900001", "Email": "some.login@uni.example"}


def test_no_roster_id_is_public_by_default_even_in_a_bots_name(start_course, store, tmp_path):
    Accounts(store).add("900001", details=ROSTER_ROW)
    alias = Accounts(store).get("900001").alias
    course = start_course(format_course())
    names = "mine", "hw2_900001", "Some_Login"
    for name in names:
        course.upload("900001", name)
    course.upload("s1")
    course.play_due_games()

    participants = Participants(store, course.snapshot)
    list_games = partial(public_views.list_public_games, store, participants)
    report = read_report(store, tmp_path / "out") + json.dumps(list_games())
    assert "900001" not in report
    assert "some_login" not in report.lower()
    assert f"{alias}/mine" in report
    assert "s1/bot" in report
    for name in names:
        assert list_games(learner=f"900001/{name}") == []
        assert len(list_games(learner=participants.get_display_name(f"900001/{name}"))) == 2
    assert list_games(learner=f"{alias}/hw2_900001") == []
    assert course.get_grades("alias") == {"900001": (alias,), "s1": (None,), "s2": (None,)}
    with pytest.raises(BadInput, match="is taken"):
        Accounts(store).add(alias)


def test_aliases_can_be_turned_off(start_course, store):
    Accounts(store).add("900001", details=ROSTER_ROW)
    course = start_course(format_course(extra="aliases = false"))
    assert Participants(store, course.snapshot).get_display_name("900001/mine") == "900001/mine"
