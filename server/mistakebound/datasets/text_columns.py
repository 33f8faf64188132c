"""Converts an Arrow column of text to numbers. A cell that is invalid becomes infinity."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray

from .arrow_arrays import combine_chunks, convert_to_numpy
from .cells import has_value
from .column_selection import ColumnSelection
from .number_format import parse_number


def parse_numbers(cells: Any, decimal_mark: str) -> NDArray[np.float64]:
    """Parses `cells` under `decimal_mark`. They may have thousands separators."""
    if decimal_mark == ".":
        with suppress(pyarrow.ArrowInvalid):
            return convert_to_numpy(cells.cast(pyarrow.float64()))
    return _map_cells(cells, partial(_parse_cell, decimal_mark))


def decode_categories(
    cells: Any, column: int, selection: ColumnSelection, decimal_mark: str
) -> NDArray[np.float64]:
    """Replaces the label's categories in `cells`, which are the `column` of `selection`."""

    def decode_cell(cell: str) -> float:
        if (value := selection.category_values.get(cell.lower())) is not None:
            return value
        if column in selection.undecided:
            return _parse_cell(decimal_mark, cell)
        return math.inf if has_value(cell) else math.nan

    return _map_cells(cells, decode_cell)


def _parse_cell(decimal_mark: str, cell: str) -> float:
    if not has_value(cell):
        return math.nan
    return math.inf if (value := parse_number(cell, decimal_mark)) is None else value


def _map_cells(cells: Any, convert: Callable[[str], float]) -> NDArray[np.float64]:
    """Calls `convert` once for each distinct cell."""
    encoded = combine_chunks(cells).dictionary_encode(null_encoding="encode")
    values = [convert((cell or "").strip()) for cell in encoded.dictionary.to_pylist()]
    return np.array(values, float)[convert_to_numpy(encoded.indices).astype(np.intp)]
