"""Splits arrays, lists, dicts and frames into named columns, without importing their libraries."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.errors import BadInput

from .schema import create_index_names

_FORMS = "a two-dimensional array, a list of rows, or a pandas, Polars or Arrow table"


class MemoryTable(NamedTuple):
    """Columns of equal length, each in the form that its source gave."""

    names: list[str]
    columns: list[Any]
    is_named: bool = True
    matrix: NDArray[Any] | None = None
    """The array of numbers that `columns` are views of, if there is one."""


def split_columns(data: Any) -> MemoryTable:
    """Returns the columns of `data`, without a pandas index. Raises BadInput."""
    if is_pandas_object(data) and data.ndim == 2:
        names = [format_name(name) for name in data.columns]
        is_named = names != create_index_names(len(names))
        return MemoryTable(names, [column for _, column in data.items()], is_named)
    if isinstance(data, Mapping):
        return _split_mapping(data)
    if hasattr(data, "__arrow_c_stream__") and not is_pandas_object(data):
        return _split_arrow_stream(data)
    if isinstance(data, list | tuple):
        if data and all(isinstance(row, Mapping) for row in data):
            keys = dict.fromkeys(key for row in data for key in row)
            return _split_mapping({key: [row.get(key) for row in data] for key in keys})
        return _split_array(_stack_rows(data))
    if not hasattr(data, "__array__"):
        raise BadInput(f"data cannot have the type {type(data).__name__}; give a path, {_FORMS}")
    return _split_array(data if np.ma.isMaskedArray(data) else np.asarray(data))


def is_pandas_object(data: Any) -> bool:
    """Whether `data` is a pandas DataFrame or Series."""
    return hasattr(data, "iloc")


def is_sequence(value: Any) -> bool:
    """Whether `value` holds several cells, and is not one cell."""
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", 1) == 0
    return hasattr(value, "__len__") and not is_scalar


def format_name(name: Any) -> str:
    """Returns the column `name` as text. The levels of a pandas MultiIndex are joined."""
    return (" ".join(map(str, name)) if isinstance(name, tuple) else str(name)).strip()


def _split_mapping(data: Mapping[Any, Any]) -> MemoryTable:
    lengths = {len(column) if is_sequence(column) else -1 for column in data.values()}
    if len(lengths) > 1 or -1 in lengths:
        raise BadInput("the values of a dict of columns must be sequences of equal length")
    return MemoryTable(list(map(format_name, data)), list(data.values()))


def _split_arrow_stream(data: Any) -> MemoryTable:
    import pyarrow  # Only frames need Arrow, which is slow to import.

    try:
        table = pyarrow.RecordBatchReader.from_stream(data).read_all()
    except pyarrow.ArrowException as error:
        raise BadInput(f"data must be {_FORMS}: {error}") from None
    return MemoryTable(list(map(format_name, table.column_names)), table.columns)


def _stack_rows(rows: Sequence[Any]) -> NDArray[Any]:
    with suppress(ValueError):
        if (array := np.array(rows)).dtype.kind in "biuf":
            return array
    for index, row in enumerate(rows):
        if not is_sequence(row):
            raise BadInput(f"{format_row(index)} is not a list; data must be {_FORMS}")
        if len(row) != len(rows[0]):
            problem = f"has the length {len(row)}, but the first row has {len(rows[0])}"
            raise BadInput(f"{format_row(index)} {problem}; write a missing value as None")
    cells = (cell for row in rows for cell in row)
    return np.fromiter(cells, object).reshape(len(rows), len(rows[0]))


def _split_array(array: NDArray[Any]) -> MemoryTable:
    if array.dtype.names and array.ndim == 1:
        return MemoryTable(list(array.dtype.names), [array[name] for name in array.dtype.names])
    if array.ndim != 2:
        raise BadInput(
            f"data has the shape {array.shape}; it needs a row for each round "
            "and a column for each expert"
        )
    is_numeric = array.dtype.kind in "biuf"
    if is_numeric and np.ma.isMaskedArray(array):
        array = np.asarray(np.ma.filled(array.astype(float), np.nan))
    names = create_index_names(array.shape[1])
    return MemoryTable(names, list(array.T), False, array if is_numeric else None)


def format_row(row_index: int) -> str:
    """Describes the row at `row_index` for an error message."""
    return f"row {row_index + 1} (index {row_index})"
