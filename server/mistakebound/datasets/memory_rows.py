"""Converts new rows to a matrix of known columns, without guessing the role of any column."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import format_value

from .memory_columns import format_cells, normalize_column
from .memory_tables import format_name, format_row, is_pandas_object, is_sequence, split_columns
from .schema import create_index_names


def read_rows_in_memory(
    data: Any, columns: Sequence[str] | None
) -> tuple[list[str], NDArray[np.float64]]:
    """Returns the column names, and a new matrix of `data` with NaN for a missing value.

    `data` is one row (a list, dict or Series) or many (an array, a frame or a list of rows). If
    `columns` is given, named values are matched to it by name and others by position. Extra names
    are ignored and absent ones are missing values, but both together are taken for a misspelling.

    Raises BadInput, with the row and column of a value that is text or infinite.
    """
    if row := _split_row(data):
        names, cells = row
        result_names, indices = _match_names(names, columns)
        cells = [None if index is None else cells[index] for index in indices]
        if set(map(type, cells)) <= {float, int, np.float64, type(None)}:
            with suppress(OverflowError):
                if not np.isinf(matrix := np.array([cells], float)).any():
                    return result_names, matrix
        return result_names, _convert_columns(result_names, [[cell] for cell in cells])
    table = split_columns(data)
    result_names, indices = _match_names(table.names, columns)
    if table.matrix is not None and indices == list(range(len(table.names))):
        matrix = np.array(table.matrix, float, order="C")
        if not np.isinf(matrix).any():
            return result_names, matrix
    missing = np.full(len(table.columns[0]), np.nan)
    selected = [missing if index is None else table.columns[index] for index in indices]
    return result_names, _convert_columns(result_names, selected)


def _split_row(data: Any) -> tuple[list[str], list[Any]] | None:
    """Returns the names and the values of `data`, or None if it is not a single row."""
    keys: Iterable[Any]
    if isinstance(data, Mapping):
        keys, cells = data.keys(), list(data.values())
    elif isinstance(data, list | tuple):
        keys, cells = getattr(data, "_fields", ()), list(data)
    elif len(getattr(data, "shape", ())) == 1 and not getattr(data.dtype, "names", None):
        keys = data.index if is_pandas_object(data) else ()
        cells = data.tolist() if hasattr(data, "tolist") else list(data)
    else:
        return None
    if cells and is_sequence(cells[0]):
        return None
    return list(map(format_name, keys)) or create_index_names(len(cells)), cells


def _match_names(
    names: list[str], columns: Sequence[str] | None
) -> tuple[list[str], list[int | None]]:
    """Returns the result's names, and the index of each in `names`, or None if it is absent."""
    if not names:
        raise BadInput("data is empty; it needs a value for each expert")
    expected = names if columns is None else list(columns)
    is_unnamed = names != expected and names == create_index_names(len(names))
    if len(set(names)) < len(names):
        for name in (name for name in expected if names.count(name) > 1):
            raise BadInput(f"{names.count(name)} columns are called {name!r}")
    if names == expected or (is_unnamed and len(names) == len(expected)):
        return expected, list(range(len(names)))
    if is_unnamed:
        raise BadInput(f"a row has {len(names)} values, but there are {len(expected)} experts")
    index_by_name = {name: index for index, name in enumerate(names)}
    absent = [name for name in expected if name not in index_by_name]
    if absent and (unknown := sorted(index_by_name.keys() - expected)):
        raise BadInput(
            f"data lacks the column {absent[0]!r}, and has the unknown column {unknown[0]!r}; "
            "correct the name, or give None for an expert that is asleep"
        )
    return expected, list(map(index_by_name.get, expected))


def _convert_columns(names: list[str], columns: list[Any]) -> NDArray[np.float64]:
    matrix = np.empty((len(columns[0]), len(columns)))
    for index, column in enumerate(map(normalize_column, columns)):
        if isinstance(column, np.ndarray):
            matrix[:, index] = column
        else:
            from .text_columns import parse_numbers  # This imports Arrow.

            matrix[:, index] = parse_numbers(column, ".")
        if (is_invalid := np.isinf(matrix[:, index])).any():
            row = int(is_invalid.argmax())
            cell = format_value(*format_cells(column[row : row + 1]))
            location = f"{format_row(row)}, column {names[index]!r}"
            raise BadInput(f"{location}: {cell} is not a finite number")
    return matrix
