import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from helpers.support import make_arena

from mistakebound.common.errors import BadInput, IllegalMove
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.game.record import Moves, Participant
from mistakebound.game.referee import OutOfTurnError, Referee

PARTICIPANTS = Participant("a", "1", 0), Participant("b", "1", 1)


def play_rounds(arena, *rounds):
    referee = Referee(arena)
    for x, p, y in rounds:
        referee.pick(x), referee.predict(p), referee.label(y)
    return referee


def test_agnostic_games_score_regret():
    arena = make_arena("thresholds:2", agnostic=True, rounds=3)
    outcome = (
        play_rounds(arena, (0, 0.25, 1), (0, 0.5, 0), (1, 1, 1))
        .create_record(*PARTICIPANTS)
        .outcome
    )
    assert (outcome.loss, outcome.regret, outcome.score) == (1.25, 0.25, 0.25)


def test_forecasts_take_real_advice_real_labels_and_square_loss():
    arena = make_arena("experts:2", agnostic=True, rounds=2, labels="real", loss="square")
    outcome = (
        play_rounds(arena, ([0.5, 1], 0, 0.5), ([0.25, 1], 1, 0.75))
        .create_record(*PARTICIPANTS)
        .outcome
    )
    assert (outcome.loss, outcome.regret) == (0.3125, 0.3125 - 0.25)
    with pytest.raises(IllegalMove, match="2 zeros and ones"):
        play_rounds(make_arena("experts:2", agnostic=True, predictions="label"), ([0.5, 1], 0, 0))


def test_a_hidden_label_is_recorded_only_after_the_prediction():
    referee = Referee(make_arena("thresholds:3", predictions="hidden"))
    referee.pick(1)
    with pytest.raises(OutOfTurnError):
        referee.predict(0.5)
    referee.label(1)
    assert referee.labels == []
    referee.predict(0.25)
    assert (referee.labels, referee.next_move) == ([1], "pick")


def test_a_proper_learner_proposes_a_hypothesis_or_weights_before_the_point():
    referee = Referee(make_arena("experts:3", predictions="proper", agnostic=True, rounds=2))
    with pytest.raises(OutOfTurnError):
        referee.pick([0, 0, 0])
    for invalid in (3, [1, 1], [0, 0, 0], [-1, 1, 1], [math.inf, 1, 1]):
        with pytest.raises(IllegalMove):
            referee.propose(invalid)
    for proposal in (2, np.array([1, 1, 2])):
        referee.propose(proposal), referee.pick([1, 0, 0.5]), referee.label(1)
    assert referee.predictions == [0.5, 0.5]
    with pytest.raises(IllegalMove, match="not a hypothesis"):
        Referee(make_arena("thresholds:2", predictions="proper")).propose([1, 1, 1])


@pytest.mark.parametrize(
    ("announce", "announced", "points", "message"),
    [
        ("set", [], [], "too few"),
        ("set", [1, 2, 3, 4], [], "too many"),
        ("set", range(10**30), [], "too many"),
        ("set", [1, 1], [], "twice"),
        ("set", 3, [], "must be a list"),
        ("set", [9], [], "not a point"),
        ("set", [1, 2], [2, 2, 3], "not in the announced set"),
        ("sequence", [1, 2], [], "too few"),
        ("sequence", [1, 1, 2], [1, 1, 1], "announced 2"),
    ],
)
def test_an_announcement_binds_the_adversary(announce, announced, points, message):
    referee = Referee(make_arena("thresholds:5", announce=announce, rounds=3))
    with pytest.raises(IllegalMove, match=message):
        referee.announce(announced)
        for x in points:
            referee.pick(x), referee.predict(0), referee.label(1)
    assert len(referee.labels) == max(len(points) - 1, 0)


@pytest.mark.parametrize(
    "value", [True, 1.0, np.int8(1), np.float32(1), np.True_, np.array(1), np.array([1.0]),
            Fraction(1), Decimal(1)],
)  # fmt: skip
def test_every_numeric_type_is_recorded_as_a_builtin_number(value):
    referee = play_rounds(make_arena("thresholds:3", rounds=1), (value, value, value))
    moves = referee.create_record(*PARTICIPANTS).moves
    assert [repr(c) for c in (moves.points, moves.predictions, moves.labels)] == ["[1]"] * 3
    assert Moves.from_bytes(moves.to_bytes()) == moves


@pytest.mark.parametrize(
    ("agnostic", "move_count", "score"), [(False, 1, 5), (False, 2, 0), (True, 1, 5), (True, 0, -5)]
)
def test_a_forfeit_is_the_offenders_worst_score(agnostic, move_count, score):
    referee = play_rounds(make_arena("thresholds:3", agnostic=agnostic, rounds=5), (0, 0, 1))
    for move in [referee.pick, referee.predict][:move_count]:
        move(1)
    referee.forfeit(BotFailure(FailureKind.RESIGNATION, "left"))
    record = referee.create_record(*PARTICIPANTS)
    assert (record.outcome.forfeit.by, record.outcome.forfeit.reason) == (
        "learner" if move_count == 1 else "adversary",
        "round 2: left",
    )
    assert (record.outcome.score, record.outcome.loss) == (score, 1)
    assert record.as_json()["rounds"] == [{"x": 0, "p": 0, "y": 1}]


@pytest.mark.parametrize(
    ("spec", "rules", "message"),
    [
        ("thresholds:3", {"round": 3}, "unknown key 'round'; did you mean 'rounds'"),
        ("thresholds:3", {"rounds": 0}, "rounds is 0, but it should be greater"),
        ("thresholds:3", {"rounds": 1_000_001}, "rounds is 1000001"),
        ("thresholds:3", {"rounds": "3"}, "rounds is '3', but it should be a valid integer"),
        ("thresholds:3", {"predictions": "probabilty"}, "did you mean 'probability'"),
        ("thresholds:3", {"agnostic": True, "lies": 1}, "takes no lies"),
        ("thresholds:3", {"loss": "square"}, "needs agnostic"),
        ("parities:40", {"agnostic": True}, "too large for agnostic play"),
        ("halfplanes:99,99", {"lies": 1}, "too large for lies"),
        ("experts:9000", {"rounds": 1_000_000}, "play at most 14913 rounds"),
    ],
)
def test_invalid_rules_are_reported_with_their_cause(spec, rules, message):
    with pytest.raises(BadInput, match=message):
        make_arena(spec, **rules)
