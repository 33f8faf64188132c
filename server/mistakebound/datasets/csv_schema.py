"""The structure of a CSV file, and slow access to its rows for samples and error messages."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from mistakebound.common import csv_reader
from mistakebound.common.csv_reader import CsvRow, Dialect
from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import pluralize

from .schema import Schema, create_index_names, find_summary_names

_TAIL_BYTES = 2**17
DECODE_ERRORS = "backslashreplace"
"""Bytes that are not UTF-8 are escaped, so that distinct labels stay distinct."""


class CsvSchema(Schema):
    """The file at `path`, whose data starts below line `header_line` with `first_rows`.

    `header` is None if the file has no row of names.
    """

    def __init__(
        self,
        path: Path,
        delimiter: str,
        header: list[str] | None,
        header_line: int,
        first_rows: list[CsvRow],
    ) -> None:
        names = header or create_index_names(len(first_rows[0][1]))
        super().__init__(path.name, names, is_named=header is not None)
        self.path, self.delimiter, self.header_line = path, delimiter, header_line
        self.sample_rows = first_rows[: self.sample_size]
        self._samples = [
            [_get_cell(cells, column) for _, cells in self.sample_rows]
            for column in range(len(names))
        ]

    def get_sample(self, column: int) -> list[str]:
        return self._samples[column]

    def iter_cells(self, column: int) -> Iterator[str]:
        return (_get_cell(cells, column) for _, cells in self.iter_rows())

    def find_cell(self, row_index: int, column: int) -> tuple[str, str]:
        ((line_number, cells),) = deque(islice(self.iter_rows(), row_index + 1), maxlen=1)
        return _format_row(line_number, row_index), _get_cell(cells, column)

    def check_summary_rows(self) -> None:
        tail_bytes = max(_TAIL_BYTES, 256 * len(self.header))
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - tail_bytes))
            lines = file.read().splitlines()[-csv_reader.SAMPLE_ROW_COUNT :]
        padding = f' \t"{self.delimiter}'
        texts = (line.decode(errors=DECODE_ERRORS).lstrip(padding) for line in lines)
        names = [text.partition(self.delimiter)[0].strip(padding) for text in texts if text]
        for name in find_summary_names(names):
            for line_number, cells in self.iter_rows():
                if next(filter(None, map(str.strip, cells))) == name:
                    raise csv_reader.create_summary_row_error(line_number, name)

    def check_row_widths(self) -> None:
        """Raises BadInput for the first row that is not as wide as the header."""
        width = len(self.header)
        for row_index, (line_number, cells) in enumerate(self.iter_rows()):
            if len(cells) != width:
                reference = "the header" if self.is_named else "the first row"
                hint = f"name every column, and quote a cell that contains {self.delimiter!r}"
                if len(cells) < width:
                    hint = "write a missing value as an empty cell or as NA"
                raise BadInput(
                    f"{_format_row(line_number, row_index)} has {pluralize(len(cells), 'cell')}, "
                    f"but {reference} has {width}; {hint}"
                )

    def iter_rows(self) -> Iterator[CsvRow]:
        """Reads the file again, and yields every row below the header that is not blank."""
        with open_text(self.path) as file:
            rows = csv_reader.read_rows(file, Dialect(self.delimiter))
            yield from (row for row in rows if row[0] > self.header_line)


def open_text(path: Path) -> TextIO:
    """Opens the CSV file at `path` for `csv.reader`."""
    return path.open(encoding="utf-8-sig", errors=DECODE_ERRORS, newline="")


def _get_cell(cells: list[str], column: int) -> str:
    return cells[column].strip() if column < len(cells) else ""


def _format_row(line_number: int, row_index: int) -> str:
    return f"line {line_number} (row {row_index + 1} of the data)"
