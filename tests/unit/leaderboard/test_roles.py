"""A learner and an adversary never replace each other."""

import pytest
from helpers.courses import format_course

from mistakebound.leaderboard.store.accounts import Accounts
from mistakebound.leaderboard.store.submissions import Source
from mistakebound.protocol.messages import RequestRejectedError


def list_entrants(course):
    entries = course.create_standings_cache().entries
    return {entry.name: (entry.role, entry.version) for entry in entries if not entry.house}


def test_each_role_replaces_only_its_own_upload_and_both_are_graded(start_course):
    course = start_course(format_course(closes=-10))
    for role in ("learner", "adversary", "learner", "adversary"):
        course.upload("s1", role=role)
    course.play_due_games()
    assert list_entrants(course) == {
        "s1/bot": ("learner", "v3"),
        "s1/bot-adversary": ("adversary", "v4"),
    }
    assert course.get_grades("learner_grade", "adversary_grade")["s1"] == (100, 100)


def test_connected_bots_and_uploads_of_the_other_role_keep_their_entries(start_course):
    course = start_course(format_course(extra="[limits]\nbots = 1"))
    assert course.connect("s1", role="adversary") == "s1/bot"
    assert course.upload("s1").name == "bot-learner"
    assert course.connect("s1", role="learner") == "s1/bot-learner-live"
    assert course.connect("s1", role="adversary") == "s1/bot"
    assert course.connect("s2", role="learner") == "s2/bot"
    assert course.connect("s2", role="adversary") == "s2/bot-adversary"
    assert len(list_entrants(course)) == 5


def test_the_two_roles_share_a_name_within_the_limit(start_course, store):
    course = start_course(format_course(extra="[limits]\nbots = 1"))
    course.upload("s1"), course.upload("s1", role="adversary")
    account = Accounts(store).get("s1")
    for name in ("bot", "bot-adversary"):
        assert (
            course.submission_service.submit_upload(account, name, Source("bot.py", "", b"")).status
            == "pending"
        )
    with pytest.raises(RequestRejectedError, match="the limit is 1 bots"):
        course.submission_service.submit_upload(account, "other", Source("bot.py", "", b""))
    course.connect("s2"), course.connect("s2", role="adversary")
    with pytest.raises(RequestRejectedError, match="the limit is 1 bots"):
        course.connect("s2", "bot-adversary", "learner")


def test_an_organisers_adversary_gives_no_student_a_zero(start_course, store):
    Accounts(store).add("teacher", organiser=True)
    course = start_course(format_course(closes=-10))
    course.upload("teacher", role="adversary")
    with pytest.raises(KeyError, match="adversary_grade"):
        course.get_grades("adversary_grade")
