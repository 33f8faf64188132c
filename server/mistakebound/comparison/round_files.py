"""Writes each round's predictions or weights as CSV, through Arrow, which is slow to import."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv

from mistakebound.common.csv_writer import escape_formula
from mistakebound.common.errors import BadInput

from .dataset_results import DatasetResults, SettingRun

_Columns = list[tuple[str, Any]]
"""The name and the Arrow array of each column."""


def write_predictions(results: DatasetResults, path: Path) -> None:
    """Writes to `path` a row for each setting and round, with a column for each learner.

    The cells of a learner that forfeited are empty.
    """
    _write_blocks(path, _iter_prediction_blocks(results))


def write_weights(results: DatasetResults, path: Path) -> None:
    """Writes to `path` a row for each setting, learner and round, with a column for each expert.

    Learners that forfeited or have no weights are omitted. Raises BadInput if none is left.
    """
    blocks = _iter_weight_blocks(results)
    if (first := next(blocks, None)) is None:
        raise BadInput(f"{path} was not written, because no learner finished with weights")
    _write_blocks(path, chain([first], blocks))


def _iter_prediction_blocks(results: DatasetResults) -> Iterator[_Columns]:
    row_columns = _create_row_columns(results)
    for setting in results.settings:
        rounds = setting.arena.rules.rounds
        count = len(results.data.points) if rounds == len(results.data.labels) else rounds
        columns = _create_key_columns(setting, [], row_columns, count)
        for name, run in zip(results.learner_names, setting.learners, strict=True):
            values = np.full(count, np.nan) if run.forfeit else results.fetch_predictions(run)
            columns.append((name, _to_arrow(values)))
        yield columns


def _iter_weight_blocks(results: DatasetResults) -> Iterator[_Columns]:
    row_columns = _create_row_columns(results)
    for setting in results.settings:
        for name, run in zip(results.learner_names, setting.learners, strict=True):
            if not run.forfeit and (weights := results.compute_weights(run)) is not None:
                keys = _create_key_columns(setting, [("learner", name)], row_columns, len(weights))
                experts = zip(results.summary["columns"], map(_to_arrow, weights.T), strict=True)
                yield [*keys, *experts]


def _create_row_columns(results: DatasetResults) -> _Columns:
    """Returns the number, the dates and the label of every row of the dataset."""
    data, row_count = results.data, len(results.data.points)
    columns: _Columns = [("row", pyarrow.array(np.arange(1, row_count + 1)))]
    if data.dates is not None:
        for name, cells in zip(data.dates.column_names, data.dates.columns, strict=True):
            columns.append((name, pyarrow.array(map(escape_formula, cells.to_pylist()), "string")))
    if (label_name := results.summary["label"]) is not None:
        missing = np.full(row_count - len(data.labels), np.nan)
        columns.append(
            (label_name, _to_arrow(np.append(results.restore_units(data.labels), missing)))
        )
    return columns


def _create_key_columns(
    setting: SettingRun, constants: Sequence[tuple[str, str]], row_columns: _Columns, count: int
) -> _Columns:
    """Returns `count` rows of the swept values, of `constants` and of `row_columns`."""
    repeated = [
        (name, pyarrow.repeat(str(escape_formula(value)), count))
        for name, value in (*setting.values.items(), *constants)
    ]
    return repeated + [(name, cells[:count]) for name, cells in row_columns]


def _to_arrow(values: Any) -> Any:
    """NaN becomes an empty cell."""
    return pyarrow.array(values, from_pandas=True)


def _write_blocks(path: Path, blocks: Iterator[_Columns]) -> None:
    """Writes one block at a time, since the weights of all learners may not fit in memory."""
    try:
        with path.open("wb") as file:
            for index, block in enumerate(blocks):
                names, arrays = zip(*block, strict=True)
                table = pyarrow.table(list(arrays), names=_create_header(names))
                pyarrow.csv.write_csv(
                    table, file, pyarrow.csv.WriteOptions(include_header=not index)
                )
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror or error}") from None


def _create_header(names: Sequence[str]) -> list[str]:
    """Appends underscores to a repeated name, such as that of an expert called "row"."""
    header: dict[str, None] = {}
    for name in map(escape_formula, names):
        while name in header:
            name += "_"
        header[name] = None
    return list(header)
