"""A longer clock voids the timeouts of the shorter one."""

import pytest
from helpers.courses import format_course
from helpers.support import play_game

from mistakebound.leaderboard.ranking.searches import SearchSummary
from mistakebound.leaderboard.store import PackedGame
from mistakebound.leaderboard.store.database import parse_failure
from mistakebound.leaderboard.store.failure_migration import migrate_reason
from mistakebound.leaderboard.store.games import StoredSearch
from mistakebound.leaderboard.store.submissions import BotLog, Submissions

TIMEOUT = "round 2: ran out of time (1 s a move, 5 s in the bank)"
STARTUP = "round 1: failed to start: did not start within 20 s"
DISCONNECTION = "round 3: disconnected, and did not come back within 10 s"


def create_course(start_course, clock=""):
    return start_course(format_course(closes=-10, extra=f"[clock]\n{clock}"))


def store_forfeit(course, reason):
    """For an upload of s1, after every other pairing has been played."""
    course.play_due_games()
    upload, (arena,) = course.upload("s1"), course.snapshot.arenas
    Submissions(course.store).set_arena_support(upload.id, {arena.id: True})
    (pair,) = (due.pair for due in course.list_due_pairings(arena))
    game = PackedGame.from_record(0, play_game("soa", "optimal", course.tournament.arenas[0]))
    forfeit = game._replace(number=1, score=4, forfeit_by="learner", failure=migrate_reason(reason))
    course.store.add_games(arena.id, pair, [game, forfeit])
    course.store.add_search(arena.id, pair, StoredSearch(SearchSummary("partial", None), b""))
    Submissions(course.store).add_log(
        upload.id, BotLog(arena.id, "optimal", parse_failure(forfeit.failure), "")
    )
    return upload, arena


@pytest.mark.parametrize(
    ("reason", "clock"),
    [
        (TIMEOUT, "move = 2"),
        (TIMEOUT, "bank = 5.5"),
        (STARTUP, "startup = 60"),
        (DISCONNECTION, "reconnect = 30"),
    ],
)
def test_a_timeout_is_played_again_under_a_longer_clock(start_course, store, reason, clock):
    upload, arena = store_forfeit(create_course(start_course), reason)
    course = create_course(start_course, clock)
    assert course.get_grades("status")["s1"] == ("unfinished",)
    assert [game.id for game in store.list_games([arena.id])] == [2, 1]
    assert store.list_searches(arena.id) == {}
    assert Submissions(store).list_logs(upload.id, [arena.id]) == []
    course.play_due_games()
    assert course.get_grades("learner_grade", "learner_forfeits")["s1"] == (100, 0)
    assert [game.id for game in store.list_games([arena.id])] == [6, 5, 2, 1]


@pytest.mark.parametrize(
    ("reason", "clock"),
    [
        (TIMEOUT, ""),
        (TIMEOUT.replace("1 s", "0.333333 s"), "move = 0.3333333333"),
        (TIMEOUT, "move = 0.5\nstartup = 60"),
        (f"round 1: crashed with ValueError: {TIMEOUT}", "move = 2"),
    ],
)
def test_any_other_forfeit_stands(start_course, reason, clock):
    store_forfeit(create_course(start_course), reason)
    grades = create_course(start_course, clock).get_grades("status", "learner_forfeits")
    assert grades["s1"] == ("graded", 1)


def test_a_trial_that_timed_out_is_repeated_unless_an_accepted_upload_stands(start_course, store):
    course = create_course(start_course)
    uploads = [
        course.upload("s1", failure=TIMEOUT),
        course.upload("s1", failure="round 1: crashed with KeyError"),
        course.upload("s2"),
        course.upload("s2", failure=TIMEOUT),
    ]
    create_course(start_course, "move = 2")
    statuses = [Submissions(store).find_by_id(upload.id).status for upload in uploads]
    assert statuses == ["pending", "rejected", "accepted", "rejected"]
