"""Reads an arena of a tournament file that names a data file. It imports Arrow, which is slow."""

from pathlib import Path
from typing import Any

import numpy as np

from mistakebound.classes.dataset_forecasters import fill_missing_forecasts
from mistakebound.common.digests import compute_digest
from mistakebound.common.errors import BadInput
from mistakebound.datasets.dataset import Dataset, DatasetOptions, InputKind, read_dataset
from mistakebound.game.data_arena import (
    DataArena,
    DataDescription,
    compute_loss_scale,
    create_public_arena,
    pack_rows,
)
from mistakebound.game.data_regret import compute_regret_curve
from mistakebound.game.rules import Rules
from mistakebound.losses import get_loss

from .arena_options import DataArenaOptions

_MAX_NUMBERS = 2**23
"""A bot keeps the points of its game, at 32 bytes a number, within its memory limit."""
_MAX_FORFEIT_SCORE = 1e120
"""The variance of scores up to this does not overflow."""


def load_data_arena(options: DataArenaOptions, file: Path) -> DataArena:
    """Returns the arena with `options` that plays the data in `file`. Raises BadInput."""
    get_loss(loss := options.loss or "absolute")
    selection = options.spec, options.label, options.experts, options.range, options.positive
    parsing = options.decimal, options.keep_order, loss, options.loss_matrix
    dataset = read_dataset(file, DatasetOptions.parse(*selection, *parsing))
    rules, summary = _create_rules(options, dataset), dataset.summary
    rows = np.column_stack([dataset.points[: rules.rounds], dataset.labels[: rules.rounds]])
    if len(absent := np.flatnonzero(np.isnan(rows).all(axis=0))):
        raise BadInput(
            f"{summary['columns'][absent[0]]!r} is asleep in all {rules.rounds} rounds, so no "
            "regret could be below 0; list the other columns as experts"
        )
    rows[np.isnan(rows)] = np.nan  # A NaN has several encodings, which would change the digest.
    loss_scale = compute_loss_scale(rules, summary["range"])
    with np.errstate(over="ignore", invalid="ignore"):
        forfeit_score = loss_scale * dataset.compute_forfeit_score(rules)
    if not forfeit_score < _MAX_FORFEIT_SCORE:
        raise BadInput(f"its {rules.loss} loss can exceed {_MAX_FORFEIT_SCORE:g}; rescale the data")
    if not forfeit_score:
        raise BadInput("all its values are equal, so no score could be worse than another")
    value_range = summary["range"] and [float(limit) for limit in summary["range"]]
    description = DataDescription(
        label=summary["label"],
        columns=summary["columns"],
        range=value_range,
        digest=compute_digest(pack_rows(rows) + repr(value_range).encode()),
        forfeit_score=forfeit_score,
        score_unit=loss_scale * _compute_best_loss(rules, dataset.input_kind, rows)
        or forfeit_score / rules.rounds,
        is_secret=options.final,
    )
    return DataArena.from_rows(
        options.name or file.name.partition(".")[0], rules, rows, description
    )


def _create_rules(options: DataArenaOptions, dataset: Dataset) -> Rules:
    implied, given = dataset.infer_rules(), {"rounds", "predictions", "loss"}
    rules = Rules.from_json(implied | options.model_dump(include=given, exclude_none=True))
    if options.spec and ":" in options.spec and options.spec.strip().lower() != rules.spec:
        raise BadInput(f"this data is played as {rules.spec}, not {options.spec}")
    if rules.rounds > implied["rounds"]:
        raise BadInput(f"this data has labels for {implied['rounds']} rounds, not {rules.rounds}")
    if rules.rounds > (max_rounds := _MAX_NUMBERS // dataset.points.shape[1]):
        raise BadInput(
            f"a data arena holds at most {_MAX_NUMBERS} numbers; set rounds to at most {max_rounds}"
        )
    if rules.predictions == "label" and dataset.input_kind is InputKind.FORECASTS:
        raise BadInput("predictions cannot be 'label', because a forecast is a number")
    return rules


def _compute_best_loss(rules: Rules, input_kind: InputKind, rows: Any) -> float:
    """Returns the loss of the best hypothesis above that of a perfect predictor."""
    if input_kind is InputKind.FEATURES:
        arena, losses = create_public_arena(rules), np.zeros(len(rows))
        return max(0, -compute_regret_curve(arena, rows, losses, [len(rows)], 1)[0])
    compute_losses, labels = rules.loss_function.compute_losses, rows[:, -1:]
    losses = compute_losses(fill_missing_forecasts(rows[:, :-1]), labels)
    # A loss matrix has no natural 0, so there a perfect predictor follows each round's best expert.
    is_loss_matrix = rules.loss == "linear"
    losses -= (
        losses.min(axis=1, keepdims=True) if is_loss_matrix else compute_losses(labels, labels)
    )
    return max(0, float(losses.sum(axis=0).min()))
