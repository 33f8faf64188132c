"""Computes the data of a replay: the moves, the losses, the state of the class and the slips."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from time import monotonic
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from mistakebound.classes import Point, Tally, VersionSpace
from mistakebound.classes.loss_trackers import DenseLossTracker
from mistakebound.common.checkpoints import select_checkpoints
from mistakebound.game.arena import Arena
from mistakebound.game.data_arena import DataArena
from mistakebound.game.label_constraints import create_label_constraint
from mistakebound.game.record import Moves, Record
from mistakebound.game.rules import Role
from mistakebound.protocol.messages import WirePoint
from mistakebound.solver import Bounds, Review, Slips, review_game

from ..formatting import format_bounds_compact
from ..json_types import OutcomeJson, RulesJson, serialize_outcome
from ..slip_explanations import explain_slips
from .class_layouts import ClassLayout, create_layout, has_rows
from .data_replays import DataReplayJson, create_data_replay

_MAX_EXPLAINED_ROUNDS, _INITIAL_FRAMES, _SPACED_FRAMES, _CURVE_POINTS = 1000, 64, 192, 64
_FRAMES_TIMEOUT_SECONDS = 10

_Notes = list[tuple[Role, str]]
ScoreCurves = tuple[list[int], list[list[float]]]
"""Round numbers and, for each game, its score after those rounds."""


class FrameJson(TypedDict):
    """The class after a round.

    `best` is the loss of the best hypothesis, and `left` counts the hypotheses that remain legal.
    `cells` has 0, 1 or ? for each point of the layout, and `losses` a loss for each hypothesis.
    """

    round: int
    best: float
    left: str | None
    cells: str
    losses: NotRequired[list[float]]


class SlipsJson(TypedDict):
    """Each round's slips and best moves. `notes` explains the largest slips, by round number."""

    learner: list[float]
    adversary: list[float]
    best_p: list[float]
    best_x: list[WirePoint | None]
    notes: dict[int, _Notes]


class LiveReplayJson(TypedDict):
    """A game's finished rounds. `losses` has the learner's loss in each."""

    rules: RulesJson
    optimum: str
    lower: float
    upper: float | None
    x: Sequence[WirePoint]
    p: Sequence[float]
    y: Sequence[float]
    losses: list[float]
    announced: Sequence[WirePoint] | None
    shape: ClassLayout
    frames: list[FrameJson]
    slips: SlipsJson | None


class ReplayJson(LiveReplayJson, OutcomeJson):
    """The replay of a finished game."""


def review_and_replay(arena: Arena, record: Record) -> ReplayJson | DataReplayJson:
    """Returns the replay of the stored `record` in `arena`, with slips if they can be computed."""
    if isinstance(arena, DataArena):
        return create_data_replay(arena, record)
    return create_replay(arena, record, review_game(arena, record))


def create_replay(arena: Arena, record: Record, review: Review) -> ReplayJson:
    """Returns the replay of `record` in `arena`, with the value and the slips in `review`."""
    replay = create_live_replay(arena, record.moves, review.bounds)
    if review.slips:
        replay["slips"] = {
            "learner": [slips.learner for slips in review.slips],
            "adversary": [slips.adversary for slips in review.slips],
            "best_p": [slips.best_prediction for slips in review.slips],
            "best_x": [slips.best_point for slips in review.slips],
            "notes": dict(_explain_rounds(record, review.slips)),
        }
    return {**replay, **serialize_outcome(record.outcome)}


def create_live_replay(arena: Arena, moves: Moves, value: Bounds) -> LiveReplayJson:
    """Returns the replay of `moves` in `arena`, whose game has the given `value`.

    It has no slips or seeds, which could help a bot in the next round.
    """
    points, hypothesis_losses = _normalize_points(moves.points), None
    if has_rows(arena.hypothesis_class):
        tracker = DenseLossTracker(arena.hypothesis_class, arena.rules.loss)
        _add_examples(tracker, points, moves.labels)
        hypothesis_losses = tracker.losses
    layout = create_layout(arena.hypothesis_class, points, hypothesis_losses)
    losses = arena.rules.loss_function.compute_losses(moves.predictions, moves.labels)
    return {
        "rules": arena.rules.as_json(),
        "optimum": format_bounds_compact(value),
        "lower": value.lower,
        "upper": value.upper,
        "x": points,
        "p": moves.predictions,
        "y": moves.labels,
        "losses": losses.tolist(),
        "announced": moves.announced,
        "shape": layout,
        "frames": list(_iter_frames(arena, layout, points, moves)),
        "slips": None,
    }


def _explain_rounds(record: Record, slips: list[Slips]) -> Iterator[tuple[int, _Notes]]:
    moves, sizes = record.moves, [item.learner + item.adversary for item in slips]
    for index in heapq.nlargest(_MAX_EXPLAINED_ROUNDS, range(len(sizes)), key=sizes.__getitem__):
        move = moves.points[index], moves.predictions[index], moves.labels[index]
        if explanations := list(explain_slips(record.rules, *move, slips[index])):
            yield index + 1, explanations


def _select_frame_rounds(moves: Moves) -> list[int]:
    """Returns the first rounds, the first mistakes, and evenly spaced rounds up to the last."""
    mistakes = np.flatnonzero(np.not_equal(moves.predictions, moves.labels))[:_INITIAL_FRAMES] + 1
    initial = range(min(len(moves.labels), _INITIAL_FRAMES) + 1)
    spaced = select_checkpoints(len(moves.labels), _SPACED_FRAMES)
    return sorted({*initial, *mistakes.tolist(), *spaced.tolist()})


def _iter_frames(
    arena: Arena, layout: ClassLayout, points: Sequence[Point], moves: Moves
) -> Iterator[FrameJson]:
    hypothesis_class, rules = arena.hypothesis_class, arena.rules
    tracker: Tally | None = None
    if layout.hypotheses or (hypothesis_class.is_listed and rules.lies):
        tracker = DenseLossTracker(hypothesis_class, rules.loss)
    elif not rules.realizable:
        tracker = hypothesis_class.tally(rules.loss)
    constraint, cells = create_label_constraint(arena), ["?"] * len(layout.points)
    deadline = monotonic() + _FRAMES_TIMEOUT_SECONDS
    for start, stop in pairwise([0, *_select_frame_rounds(moves)]):
        new_points, new_labels = points[start:stop], moves.labels[start:stop]
        frame: FrameJson = {"round": stop, "best": 0, "left": None, "cells": ""}
        if tracker:
            _add_examples(tracker, new_points, new_labels)
            leader, frame["best"] = tracker.erm()
        if rules.agnostic:
            cells = [str(int(hypothesis_class.evaluate(leader, x))) for x in layout.points]
        else:
            examples = zip(new_points, new_labels, strict=True)
            for x, y in examples if rules.lies else dict.fromkeys(examples):
                constraint = constraint.restrict(x, y)
            for index, x in enumerate(layout.points):
                if cells[index] == "?" and len(labels := constraint.labels(x)) != 2:
                    cells[index] = str(labels[0])
        frame["cells"] = "".join(cells)
        if isinstance(tracker, DenseLossTracker):
            frame["losses"] = tracker.losses[layout.hypotheses].round(3).tolist()
            frame["left"] = None if rules.agnostic else f"{(tracker.losses <= rules.lies).sum():,}"
        elif isinstance(constraint, VersionSpace) and (count := constraint.count()) is not None:
            exponent = count.bit_length() - 1
            frame["left"] = f"{count:,}" if count < 10**18 else f"at least 2^{exponent}"
        yield frame
        if monotonic() > deadline:
            return


def compute_score_curves(arena: Arena, records: Sequence[Record]) -> ScoreCurves:
    """Returns the score by round of each of `records` in `arena` that was not forfeited."""
    rules = arena.rules
    rounds, curves = [0, *select_checkpoints(rules.rounds, _CURVE_POINTS).tolist()], []
    for moves in (record.moves for record in records if not record.outcome.forfeit):
        if isinstance(arena, DataArena):
            curves.append(arena.compute_regrets(moves.predictions, rounds))
            continue
        losses = rules.loss_function.compute_losses(moves.predictions, moves.labels)
        curve = np.append(0, losses.cumsum())[rounds]
        if rules.agnostic:
            tracker = arena.hypothesis_class.tally(rules.loss)
            points = _normalize_points(moves.points)
            for index, (start, stop) in enumerate(pairwise(rounds), 1):
                _add_examples(tracker, points[start:stop], moves.labels[start:stop])
                curve[index] -= tracker.erm()[1]
        curves.append(curve.tolist())
    return rounds, curves


def _add_examples(tracker: Tally, points: Sequence[Point], labels: Sequence[float]) -> None:
    for (x, y), count in Counter(zip(points, labels, strict=True)).items():
        tracker.add(x, y, count)


def _normalize_points(points: Sequence[Point]) -> list[Point]:
    """Restores the tuples that JSON turned into lists."""
    return [tuple(x) if isinstance(x, list) else x for x in points]
