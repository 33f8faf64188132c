"""Presents an array or a frame as a table, and reads its selected columns into arrays."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.csv_reader import SAMPLE_ROW_COUNT
from mistakebound.common.errors import BadInput

from .column_selection import ColumnSelection, TableValues, check_row_count
from .memory_columns import convert_to_text, format_cells, normalize_column
from .memory_tables import MemoryTable, format_row
from .number_format import infer_decimal_mark
from .schema import Schema, find_summary_names

_BLOCK_ROWS = 2048
"""Rows are converted in blocks that fit in the CPU's cache."""


class MemorySchema(Schema):
    """The columns of `table`, of which the last `index_count` come from a frame's index."""

    def __init__(self, table: MemoryTable, index_count: int = 0) -> None:
        super().__init__("data", table.names, table.is_named)
        self.index_columns = range(len(table.names) - index_count, len(table.names))
        self._table, self._row_count = table, len(table.columns[0])
        self._normalized: dict[int, Any] = {}

    def get_sample(self, column: int) -> list[str]:
        return format_cells(self._get_column(column)[: self.sample_size])

    def iter_cells(self, column: int) -> Iterator[str]:
        for start in range(0, self._row_count, _BLOCK_ROWS):
            yield from format_cells(self._get_column(column)[start : start + _BLOCK_ROWS])

    def find_cell(self, row_index: int, column: int) -> tuple[str, str]:
        (cell,) = format_cells(self._get_column(column)[row_index : row_index + 1])
        return format_row(row_index), cell

    def is_numeric(self, column: int) -> bool:
        return not self._is_text(column) or super().is_numeric(column)

    def check_summary_rows(self) -> None:
        start = max(0, self._row_count - SAMPLE_ROW_COUNT)
        for column in filter(self._is_text, [*self.index_columns, 0]):
            names = format_cells(self._get_column(column)[start:])
            for name in find_summary_names(names):
                row = format_row(start + len(names) - 1 - names[::-1].index(name))
                raise BadInput(f"{row}, {name!r}, is a summary row; remove it")

    def read_values(self, selection: ColumnSelection, decimal_mark: str | None) -> TableValues:
        """Reads the columns in `selection`. If `decimal_mark` is None, it is inferred."""
        check_row_count(self._row_count, len(selection.inputs))
        coded = selection.categorical | selection.undecided
        texts = [c for c in selection.get_played() if self._is_text(c) and c not in coded]
        mark = decimal_mark or self._infer_decimal_mark(texts)

        def read_numbers(column: int) -> NDArray[np.float64]:
            cells = self._get_column(column)
            if column not in coded and not self._is_text(column):
                return np.asarray(cells)
            from .text_columns import decode_categories, parse_numbers  # These import Arrow.

            if column in coded:
                return decode_categories(convert_to_text(cells), column, selection, mark)
            return parse_numbers(cells, mark)

        label, matrix = selection.label, self._table.matrix
        labels = np.zeros(self._row_count) if label is None else np.array(read_numbers(label))
        dates = {c: convert_to_text(self._get_column(c)) for c in selection.get_dates()}
        inputs = selection.inputs
        if matrix is None or coded.intersection(inputs) or max(inputs) >= matrix.shape[1]:
            return TableValues(_stack_columns(list(map(read_numbers, inputs))), labels, dates, mark)
        if inputs != list(range(matrix.shape[1])):
            matrix = matrix.take(inputs, axis=1)
        return TableValues(np.ascontiguousarray(matrix, float), labels, dates, mark, is_shared=True)

    def _get_column(self, column: int) -> Any:
        if column not in self._normalized:
            self._normalized[column] = normalize_column(self._table.columns[column])
        return self._normalized[column]

    def _is_text(self, column: int) -> bool:
        if (matrix := self._table.matrix) is not None and column < matrix.shape[1]:
            return False
        return not isinstance(self._get_column(column), np.ndarray)

    def _infer_decimal_mark(self, columns: list[int]) -> str:
        rows = enumerate(map(list, zip_longest(*map(self.iter_cells, columns))))
        return infer_decimal_mark(rows, range(len(columns)), ",", format_row) or "."


def _stack_columns(columns: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    points = np.empty((len(columns[0]), len(columns)))
    for start in range(0, len(points), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        points[rows] = np.array([column[rows] for column in columns]).T
    return points
