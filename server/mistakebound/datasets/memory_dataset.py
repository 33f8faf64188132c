"""Reads a dataset from an array or a frame, whose labels may be given separately."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from mistakebound.common.errors import BadInput

from .builder import build_dataset
from .column_selection import select_columns
from .dataset import Dataset, DatasetOptions
from .memory_columns import format_cells, normalize_column
from .memory_schema import MemorySchema
from .memory_tables import MemoryTable, format_name, is_pandas_object, is_sequence, split_columns

_DIGIT_BY_BOOLEAN = {"false": "0", "true": "1"}


def read_memory_dataset(data: Any, options: DatasetOptions) -> Dataset:
    """Reads the array or frame `data` under `options`, and never modifies it. Raises BadInput."""
    table = split_columns(data)
    if not table.columns or not len(table.columns[0]):
        raise BadInput("data is empty; it needs a row for each round and a column for each expert")
    if is_sequence(options.label):
        _check_alignment(data, options.label)
        table = _append_labels(table, options.label)
        options = options._replace(label=table.names[-1])
    index_levels = _get_index_levels(data, table.names) if is_pandas_object(data) else {}
    table = table._replace(
        names=[*table.names, *index_levels], columns=[*table.columns, *index_levels.values()]
    )
    schema = MemorySchema(table, len(index_levels))
    # Booleans are read as 0 and 1, so the positive label must be written that way too.
    digit = _DIGIT_BY_BOOLEAN.get((options.positive or "").lower())
    if digit and schema.is_numeric(schema.find_column(options.label)):
        options = options._replace(positive=digit)
    selection = select_columns(schema, options)
    values = schema.read_values(selection, options.decimal_mark)
    return build_dataset(schema, selection, values, options)


def _check_alignment(data: Any, labels: Any) -> None:
    """Labels are matched by position, which is wrong if pandas would match them otherwise."""
    if is_pandas_object(data) and is_pandas_object(labels):
        expected = data.index[: len(labels)]
        if not labels.index.equals(expected) and labels.index.isin(data.index).all():
            raise BadInput("label and data order their index differently; reindex label to match")


def _append_labels(table: MemoryTable, labels: Any) -> MemoryTable:
    """Returns `table` with `labels` as its last column, padded with missing values."""
    name, row_count = getattr(labels, "name", None), len(table.columns[0])
    if len(shape := getattr(labels, "shape", ())) > 1:
        if shape[1:] != (1,):
            raise BadInput(f"label has the shape {shape}; it needs one value for each row")
        (labels,) = split_columns(labels).columns
    if isinstance(labels, Mapping | Set):
        raise BadInput(f"label cannot be a {type(labels).__name__}; give a list or an array")
    if (label_count := len(labels)) > row_count:
        raise BadInput(f"label has {label_count} values, but data has only {row_count} rows")
    column, padding = normalize_column(labels), [None] * (row_count - label_count)
    name = format_name(name) if isinstance(name, str) and name.strip() else "label"
    if name in table.names and _starts_with(table.columns[table.names.index(name)], column):
        # The labels were taken from the frame, and must not compete as an expert.
        names, columns = list(table.names), list(table.columns)
        del columns[names.index(name)], names[names.index(name)]
        table = table._replace(names=names, columns=columns)
    while name in table.names:
        name += " (label)"
    if isinstance(column, np.ndarray):
        column = np.concatenate([column, np.array(padding, float)])
    elif padding:
        column = column.to_pylist() + padding
    return table._replace(names=[*table.names, name], columns=[*table.columns, column])


def _starts_with(column: Any, labels: Any) -> bool:
    prefix = normalize_column(column)[: len(labels)]
    if isinstance(prefix, np.ndarray) and isinstance(labels, np.ndarray):
        return bool(((prefix == labels) | np.isnan(labels)).all())
    return format_cells(prefix) == format_cells(labels)


def _get_index_levels(frame: Any, column_names: list[str]) -> dict[str, Any]:
    """Returns the levels of the pandas index by name, except for unnamed row numbers."""
    levels = {}
    for number in range(frame.index.nlevels):
        level = frame.index.get_level_values(number)
        if level.name is not None or level.dtype.kind not in "iuf":
            default_name = "date" if hasattr(level, "year") else "index"
            name = default_name if level.name is None else format_name(level.name)
            while name in column_names or name in levels:
                name += " (index)"
            levels[name] = level.to_series()
    return levels
