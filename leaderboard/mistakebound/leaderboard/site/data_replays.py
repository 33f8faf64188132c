"""Computes the replay of a game in a data arena. Every number in it is in the data's units."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from mistakebound.classes.builtin.experts import Experts
from mistakebound.classes.points import ArrayPoints
from mistakebound.common.checkpoints import select_checkpoints
from mistakebound.game.data_arena import DataArena
from mistakebound.game.data_regret import compute_expert_regrets
from mistakebound.game.record import Record

from ..json_types import OutcomeJson, RulesJson, serialize_outcome

_MAX_COLUMNS, _MAX_CELLS, _MAX_FRAME_CELLS = 128, 2**16, 2**15
_MAX_FRAMES, _MAX_ORACLE_FRAMES = 2000, 64
_SIGNIFICANT_DIGITS = 10


class DataFrameJson(TypedDict):
    """The learner's `regret` after a round, and its `regrets` against each expert in `columns`."""

    round: int
    regret: float
    regrets: list[float]


class DataReplayJson(OutcomeJson):
    """A finished game on data, with the name of its `label` and of the `columns` that `x` holds.

    Of many columns it has the best. In a long game, `x` is null for a round that has no frame.
    `ranges` has each round's lowest and highest forecast, and is empty for features.
    """

    rules: RulesJson
    label: str | None
    columns: list[str]
    column_count: int
    x: list[Sequence[float | None] | None]
    ranges: list[list[float]]
    p: list[float]
    y: list[float]
    losses: list[float]
    frames: list[DataFrameJson]


def create_data_replay(arena: DataArena, record: Record) -> DataReplayJson:
    """Returns the replay of `record` in `arena`."""
    predictions, description = record.moves.predictions, arena.description
    round_count, width = len(predictions), len(description.columns)
    losses, (low, high) = arena.compute_losses(predictions), description.range or (0, 1)
    points, indices = arena.points[:round_count], np.arange(min(width, _MAX_COLUMNS))
    if isinstance(arena.hypothesis_class, Experts):
        rounds = _select_rounds(round_count, min(_MAX_FRAMES, _MAX_FRAME_CELLS // len(indices)))
        regrets = compute_expert_regrets(arena, arena.rows, losses, rounds, arena.loss_scale)
        indices = np.sort(np.argsort(-regrets[-1], kind="stable")[:_MAX_COLUMNS])
        points, regrets = low + (high - low) * points, regrets[:, indices]
        extremes = zip(np.nanmin(points, axis=1), np.nanmax(points, axis=1), strict=True)
        ranges = list(map(_round_values, extremes))
    else:
        rounds = _select_rounds(round_count, _MAX_ORACLE_FRAMES)
        regrets, ranges = np.zeros((len(rounds), 0)), []
    rows = ArrayPoints(points[:, indices])
    shown_rounds = {*(range(round_count + 1) if rows.array.size <= _MAX_CELLS else rounds)}
    frames = zip(rounds, arena.compute_regrets(predictions, rounds), regrets, strict=True)
    return {
        **serialize_outcome(record.outcome),
        "rules": arena.rules.as_json(),
        "label": description.label,
        "columns": [description.columns[index] for index in indices.tolist()],
        "column_count": width,
        "x": [
            _round_values(rows[t]) if t + 1 in shown_rounds else None for t in range(round_count)
        ],
        "ranges": ranges,
        "p": _round_values(low + (high - low) * np.array(predictions)),
        "y": _round_values(low + (high - low) * arena.labels[:round_count]),
        "losses": _round_values(losses),
        "frames": [
            {"round": number, "regret": regret, "regrets": _round_values(row)}
            for number, regret, row in frames
        ],
    }


def _select_rounds(round_count: int, max_count: int) -> list[int]:
    return sorted({0, *select_checkpoints(round_count, max_count).tolist()})


def _round_values(values: Any) -> list[Any]:
    """Removes the digits that rescaling adds, which also makes a page smaller."""
    return [
        None if value is None else float(f"{value:.{_SIGNIFICANT_DIGITS}g}") for value in values
    ]
