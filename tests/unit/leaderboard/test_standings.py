from dataclasses import replace
from random import Random

import pytest

from mistakebound.game.rules import Rules
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.ranking.overall import Leaderboard
from mistakebound.leaderboard.ranking.pairings import (
    GameScore,
    Pairing,
    Pairings,
    compute_t_quantile,
)
from mistakebound.leaderboard.ranking.searches import SearchSettings
from mistakebound.leaderboard.ranking.standings import ArenaStandings
from mistakebound.leaderboard.site.links import Links
from mistakebound.leaderboard.site.pages import PageRenderer
from mistakebound.leaderboard.tournaments.due_pairings import (
    DuePairing,
    DueReason,
    iter_due_pairings,
)
from mistakebound.leaderboard.tournaments.snapshot import TournamentSnapshot
from mistakebound.solver import Bounds

RULES = Rules.from_json({"class": "thresholds:15", "rounds": 20})


def make_entry(name, role, house=False):
    return Entry(name, "1", role, house, frozenset({"a"}))


SOA, MINE, YOURS = (
    make_entry("soa", "learner", True),
    make_entry("mine", "learner"),
    make_entry("yours", "learner"),
)
HARD, EASY = make_entry("hard", "adversary", True), make_entry("easy", "adversary", True)
RIVAL = make_entry("rival", "adversary")
SCORES = {
    (SOA, HARD): [4, 4], (SOA, EASY): [2, 2], (SOA, RIVAL): [3, 3],
    (MINE, HARD): [5, 5], (MINE, EASY): [1, 1], (MINE, RIVAL): [7, 7],
}  # fmt: skip


def make_standings(scores, entries=None, value=Bounds(4, 4), house_only=False, name="a"):  # noqa: B008
    pairings = {pair: Pairing() for pair in scores}
    for pair, game_scores in scores.items():
        for number, score in enumerate(game_scores):
            pairings[pair].add(GameScore(number, 20, score, None))
    entries = entries or {bot for pair in scores for bot in pair}
    return ArenaStandings(name, RULES, value, entries, Pairings(pairings), house_only)


def get_columns(standings, table, *keys):
    return {row["name"]: tuple(row[key] for key in keys) for row in standings.as_json()[table]}


def test_learners_rank_by_their_worst_and_adversaries_by_what_they_force():
    standings = make_standings(SCORES)
    assert get_columns(standings, "learners", "rank", "worst", "mean", "against") == {
        "soa": (1, 4, 3, "hard"),
        "mine": (2, 7, 3, "rival"),
    }
    assert get_columns(standings, "adversaries", "rank", "forced", "mean") == {
        "hard": (1, 4, 4),
        "rival": (2, 3, 3),
        "easy": (3, 1, 2),
    }


def test_ties_go_to_the_mean_and_equal_scores_share_a_rank():
    equal = SCORES | {(YOURS, HARD): [4, 4], (YOURS, EASY): [2, 2]}
    assert get_columns(make_standings(equal), "learners", "rank") == {
        "soa": (1,),
        "yours": (1,),
        "mine": (3,),
    }
    better = get_columns(
        make_standings(equal | {(YOURS, EASY): [1, 1]}), "learners", "rank", "too_close"
    )
    assert better == {"yours": (1, False), "soa": (2, False), "mine": (3, False)}


def test_overlapping_intervals_are_too_close():
    standings = make_standings(SCORES | {(YOURS, HARD): [3, 4, 5, 5], (YOURS, EASY): [0, 2]})
    assert get_columns(standings, "learners", "too_close") == {
        "soa": (1,),
        "yours": (1,),
        "mine": (0,),
    }
    low, high = get_columns(standings, "learners", "low", "high")["yours"]
    assert (low, high) == pytest.approx((2.7265, 5.7735), abs=1e-4)


def list_due(standings, *arguments, max_batches=3, house_only=False):
    snapshot = TournamentSnapshot("t", [], [], 2, max_batches, house_only)
    return list(iter_due_pairings(snapshot, standings, *arguments))


def test_unplayed_pairings_are_due_with_the_house_first():
    scores = SCORES | {(YOURS, EASY): [0, 0]}
    house = DuePairing((YOURS, HARD), DueReason.HOUSE, range(2))
    assert list_due(make_standings(scores)) == [
        house,
        DuePairing((YOURS, RIVAL), DueReason.RIVAL, range(2)),
    ]
    assert list_due(make_standings(scores, house_only=True), house_only=True) == [house]


def test_rivals_can_be_restricted_to_candidates():
    standings = make_standings(SCORES | {(YOURS, EASY): [0, 0]})
    for candidates, expected in (([MINE, YOURS], [(YOURS, RIVAL)]), ([MINE], [])):
        rivals_of = RIVAL, {entry.key: entry for entry in candidates}
        assert [due.pair for due in list_due(standings, [DueReason.RIVAL], rivals_of)] == expected


def test_every_bot_is_due_to_meet_its_best_response():
    search = SearchSettings()
    standings = ArenaStandings("a", RULES, Bounds(4, 4), [MINE, HARD], Pairings(), search=search)
    assert [due.pair for due in list_due(standings, [DueReason.SEARCH])] == [
        (MINE, search.create_opponent("adversary")),
        (search.create_opponent("learner"), HARD),
    ]


def test_a_wide_interval_gets_a_rematch_until_max_batches():
    standings = make_standings(SCORES | {(YOURS, HARD): [3, 4, 5, 5], (YOURS, EASY): [2, 2]})
    rematch = DuePairing((YOURS, HARD), DueReason.REMATCH, range(4, 6), YOURS)
    assert list_due(standings, [DueReason.REMATCH]) == [rematch]
    assert list_due(standings, [DueReason.REMATCH], max_batches=2) == []


def test_a_pairing_keeps_its_stored_form():
    text = f'[1, 8, {{"learner": 1, "adversary": 0}}, {2**65}, {2**130}]'
    pairing = Pairing()
    pairing.add(GameScore(7, 20, 2, "learner"))
    assert pairing.serialize() == text
    assert Pairing.deserialize(text) == pairing


def test_a_bot_that_has_not_met_the_whole_house_has_no_rank():
    rows = get_columns(
        make_standings(SCORES | {(YOURS, EASY): [0, 0]}), "learners", "rank", "provisional"
    )
    assert list(rows.items())[-1] == ("yours", (None, True))


def test_with_house_opponents_no_entrant_counts_for_anyone():
    standings = make_standings(SCORES, house_only=True)
    assert get_columns(standings, "learners", "worst")["mine"] == (5,)
    assert get_columns(standings, "adversaries", "forced")["easy"] == (2,)


def test_a_bot_that_is_away_keeps_its_score_and_leaves_the_others():
    standings = make_standings(SCORES, [SOA, MINE, HARD, EASY, replace(RIVAL, away=True)])
    assert get_columns(standings, "learners", "worst")["mine"] == (5,)
    assert get_columns(standings, "adversaries", "forced", "away", "rank")["rival"] == (3, True, 2)


def test_overall_is_the_clipped_gap_and_a_skipped_arena_costs_one():
    overall = Leaderboard(
        "t", [make_standings(SCORES), make_standings({}, [SOA], name="skipped")]
    ).as_json()["overall"]
    assert [(r["name"], r["gap"]) for r in overall["learners"]] == [("soa", 0.5), ("mine", 0.875)]
    assert [r["gap"] for r in overall["adversaries"]] == [0.5, 0.625, 0.875]
    unknown = Leaderboard("t", [make_standings(SCORES | {(SOA, HARD): [5, 5]}, value=Bounds(0, 9))])
    assert [row.gap for row in unknown.overall["learner"]] == [0, 0.4]


def test_shuffling_the_games_leaves_the_standings_the_same():
    rng = Random(0)
    scores = {pair: [rng.random() * 10 for _ in range(50)] for pair in SCORES}
    expected = Leaderboard("t", [make_standings(scores)]).as_json()
    for _ in range(10):
        shuffled = {pair: rng.sample(scores[pair], 50) for pair in rng.sample(list(scores), 6)}
        assert Leaderboard("t", [make_standings(shuffled)]).as_json() == expected


def test_standings_built_on_earlier_ones_equal_fresh_ones():
    rng, pairings, standings = Random(1), Pairings(), None
    learners, adversaries = [SOA, MINE, YOURS], [HARD, EASY, RIVAL]
    parts = "a", RULES, Bounds(4, 4), learners + adversaries, pairings
    for number in range(60):
        pair = rng.choice(learners), rng.choice(adversaries)
        pairings.add(pair, [GameScore(number, 20, rng.randrange(9), None)])
        standings = ArenaStandings(*parts, previous=standings)
        assert standings.as_json() == ArenaStandings(*parts).as_json()


def test_forfeiting_never_improves_the_offenders_scores():
    rng = Random(0)
    for _ in range(200):
        scores = {pair: [rng.randint(0, 20) for _ in range(3)] for pair in SCORES}
        offender, table, key, sign = rng.choice(
            [(MINE, "learners", "worst", 1), (RIVAL, "adversaries", "forced", -1)]
        )
        before = get_columns(make_standings(scores), table, key, "mean")[offender.name]
        pair = rng.choice([pair for pair in SCORES if offender in pair])
        scores[pair][rng.randrange(3)] = RULES.get_forfeit_score(offender.role)
        after = get_columns(make_standings(scores), table, key, "mean")[offender.name]
        assert all(sign * new >= sign * old for new, old in zip(after, before, strict=True))


@pytest.mark.parametrize(
    ("degrees_of_freedom", "expected"),
    [(1, 12.706), (6, 2.447), (9, 2.262), (29, 2.045), (1000, 1.962)],
)
def test_the_t_quantile_is_the_published_one(degrees_of_freedom, expected):
    assert compute_t_quantile(degrees_of_freedom) == pytest.approx(expected, abs=6e-4)


def test_names_stay_text_on_the_page():
    hostile = make_entry("<script>alert(1)</script>", "learner")
    page = PageRenderer(
        Leaderboard("<u>", [make_standings({(hostile, HARD): [1]})]), Links("")
    ).render_leaderboard("all")
    assert "<script>" not in page
    assert "<u>" not in page
    assert "&lt;script&gt;alert(1)" in page
