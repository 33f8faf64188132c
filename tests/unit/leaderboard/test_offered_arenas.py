"""No bot is penalized for an arena that it was not offered."""

from helpers.courses import format_arena, format_course

from mistakebound import api
from mistakebound.leaderboard.store.submissions import Submissions
from mistakebound.leaderboard.tournaments.participants import Participants, release_finals

LINE, OTHER = format_arena(), format_arena("other", "intervals:5")
FINAL = format_arena("final", "thresholds:3", "final = true")


def get_learners(course):
    public_arenas = Participants(course.store, course.snapshot).public_arenas
    rows = course.create_standings_cache().create_leaderboard(public_arenas).overall["learner"]
    return {row.entry.name: (row.rank, row.gap, row.offered_count) for row in rows}


def test_a_released_final_costs_only_the_finalists_that_decline_it(start_course, store):
    course = start_course(format_course(LINE, FINAL, closes=5))
    course.connect("s1", "connected")
    course.upload("s1", "first"), course.upload("s1", "last")
    declining = course.upload("s2")
    course = start_course(format_course(LINE, FINAL, closes=-10))
    Submissions(store).set_arena_support(declining.id, {course.snapshot.arenas[1].id: False})
    course.play_due_games()
    release_finals(store, course.snapshot)
    assert get_learners(course) == {
        "soa": (1, 0, 2),
        "s1/last": (1, 0, 2),
        "s1/first": (1, 0, 1),
        "s1/connected": (1, 0, 1),
        "s2/bot": (5, 0.5, 2),
    }


def test_a_bot_that_has_left_is_not_penalized_for_an_arena_added_later(start_course):
    course = start_course(format_course(LINE))
    course.connect("s1")
    course = start_course(format_course(LINE, OTHER))
    course.play_due_games()
    assert get_learners(course)["s1/bot"] == (1, 0, 1)


def test_a_house_bot_is_not_penalized_where_the_arenas_list_leaves_it_out(write):
    other = format_arena("other", "intervals:5", 'house = ["halving", "optimal"]')
    result = api.tournament(write("t.toml", format_course(LINE, other)), workers=1)
    rows = {row["name"]: row for row in result.as_json()["overall"]["learners"]}
    assert (rows["soa"]["gap"], rows["soa"]["arenas"]) == (0, 1)
