"""What a replay shows, against brute force."""

import numpy as np
import pytest
from helpers.support import make_arena, play_game

from mistakebound.game.record import Moves
from mistakebound.leaderboard.site.replays import (
    compute_score_curves,
    create_live_replay,
    create_replay,
)
from mistakebound.solver import Bounds, review_game

SPECS = (
    "thresholds:9",
    "intervals:7",
    "sparse:6,2",
    "rectangles:3,3",
    "halfplanes:3,3",
    "projective:2",
    "parities:3",
)


@pytest.mark.parametrize("rules", [{}, {"lies": 1}, {"agnostic": True}])
@pytest.mark.parametrize("spec", SPECS)
def test_each_frame_is_the_class_after_its_round(spec, rules):
    arena = make_arena(spec, rounds=6, **rules)
    record = play_game("ftl", "coin" if arena.rules.agnostic else "bisect", arena)
    replay, hypothesis_class = (
        create_replay(arena, record, review_game(arena, record)),
        arena.hypothesis_class,
    )
    losses = np.zeros(hypothesis_class.size)
    columns = np.array([hypothesis_class.column(x) for x in replay["shape"].points])
    curve = compute_score_curves(arena, [record])[1][0]
    for frame, x, y in zip(replay["frames"][1:], replay["x"], replay["y"], strict=True):
        losses += hypothesis_class.column(x) != y
        assert frame["best"] == losses.min()
        if arena.rules.agnostic:
            assert frame["cells"] in [
                "".join(map(str, row)) for row in columns.T[losses == losses.min()]
            ]
        else:
            legal = [
                [str(y) for y in (0, 1) if (losses + (column != y)).min() <= arena.rules.lies]
                for column in columns
            ]
            assert frame["cells"] == "".join("?" if labels[1:] else labels[0] for labels in legal)
            assert frame["left"] == str((losses <= arena.rules.lies).sum())
    assert sum(replay["losses"]) == pytest.approx(record.outcome.loss)
    assert curve[-1] == pytest.approx(record.outcome.score)


def test_the_losses_are_those_of_the_arenas_loss_function():
    arena = make_arena("experts:3", rounds=3, agnostic=True, loss="square")
    moves = Moves(None, [(0, 1, 1)] * 2, [0.5, 0.25], [1, 0], [])
    assert create_live_replay(arena, moves, Bounds(0, 1))["losses"] == [0.25, 0.0625]


def test_a_long_game_has_few_frames_and_ends_on_its_last_round():
    arena = make_arena("experts:3", rounds=5000, agnostic=True, predictions="hidden")
    record = play_game("hedge", "coin", arena)
    frames = create_replay(arena, record, review_game(arena, record, 0))["frames"]
    assert len(frames) < 400
    assert frames[-1]["round"] == 5000
    assert frames[-1]["best"] == pytest.approx(record.outcome.loss - record.outcome.regret)
