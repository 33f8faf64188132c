"""Parses a class table: a CSV file with one row of 0 and 1 for each hypothesis."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mistakebound.common import csv_reader
from mistakebound.common.csv_reader import CsvRow, Dialect, Rank
from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import format_value

from .finite import Table, check_table_size

_NOT_A_BIT = 2
_BIT_STRING = re.compile(r"[01][01 \t,;|]+")
_BIT_BY_BYTE = bytes(b"01".index(byte) if byte in b"01" else _NOT_A_BIT for byte in range(256))


class _DataRow(NamedTuple):
    line_number: int
    first_column: int
    """The index of the first cell that is not blank."""
    first_cell: str
    bits: bytes


class _BitCache(dict[str, int]):
    """Maps the text of a cell to 0, 1 or _NOT_A_BIT."""

    def __missing__(self, cell: str) -> int:
        text = cell.strip().lower()
        if len(text) > 1 and text.isdigit():  # 0001 is a name or a bit string, and not one bit.
            return _NOT_A_BIT
        try:
            bit = {0.0: 0, 1.0: 1}.get(float(text.replace(",", ".")), _NOT_A_BIT)
        except ValueError:
            bit = {"false": 0, "true": 1}.get(text, _NOT_A_BIT)
        if bit != _NOT_A_BIT and len(self) < 64:
            self[cell] = bit
        return bit


_parse_bit = _BitCache().__getitem__


def _parse_row(line_number: int, cells: list[str]) -> _DataRow:
    column = 0 if cells[0].strip() else next(i for i, cell in enumerate(cells) if cell.strip())
    joined = "".join(cells).encode()
    is_one_byte_per_cell = len(joined) == len(cells) and all(cells)
    bits = joined.translate(_BIT_BY_BYTE) if is_one_byte_per_cell else bytes(map(_parse_bit, cells))
    return _DataRow(line_number, column, cells[column].strip(), bits)


def read_table(text: str) -> Table:
    """Parses the CSV `text`, skipping any title, column names and row names.

    Raises BadInput if a cell is not 0 or 1, the rows differ in length, or the last holds totals.
    """
    if "\0" in text:
        raise BadInput("it is not UTF-8 text; save it as UTF-8")
    # The end of the text holds data whatever the header's length, but may start inside quotes.
    sample = text[-4096:].replace('"', "'")
    dialect, _ = csv_reader.detect_dialect(lambda: io.StringIO(sample), _rank_sample, ";\t|, ")
    split = csv_reader.split_at_header(
        _read_rows(text, dialect), lambda index, *_: (index,), lambda _, cells: _is_header(cells)
    )
    if not (rows := [_parse_row(*row) for row in split.data_rows]):
        raise BadInput("there are no rows of 0 and 1")

    header_line, header = split.header
    start, stop = min(row.first_column for row in rows), len(rows[0].bits)
    _check_skipped_rows([*split.title_rows, split.header], start, stop)
    if len(header) > stop > 1 and all(map(str.strip, header[1:])):
        raise BadInput(
            f"line {header_line}: column {stop + 1}, {format_value(header[stop])}, has no values; "
            "fill it in or remove it"
        )
    names = [row.first_cell for row in rows]
    if stop - start > 1 and (_has_row_names(rows) or _implies_names(header, start, stop, names)):
        start += 1
    elif len(header) == stop and not header[start].strip():
        raise BadInput(f"line {header_line}, column {start + 1}: '' is not 0 or 1")
    check_table_size(len(rows), stop - start)
    for line, _, _, bits in rows:
        if len(bits) != stop:
            first_line = rows[0].line_number
            raise BadInput(f"line {line} has {len(bits)} cells, but line {first_line} has {stop}")
        if (column := bits.find(_NOT_A_BIT, start)) >= 0:
            cell = next(cells for n, cells in _read_rows(text, dialect) if n == line)[column]
            raise BadInput(f"line {line}, column {column + 1}: {format_value(cell)} is not 0 or 1")
    all_bits = b"".join(row.bits[start:] for row in rows)
    matrix = np.frombuffer(all_bits, dtype=np.uint8).reshape(len(rows), -1)
    if csv_reader.is_summary_name(names[-1]) and (matrix[:-1].sum(axis=0) == matrix[-1]).all():
        raise csv_reader.create_summary_row_error(rows[-1].line_number, names[-1])
    return Table(matrix)


def _read_rows(text: str, dialect: Dialect) -> Iterator[CsvRow]:
    """Drops trailing blank cells, and splits a row that is one bit string into its bits."""
    for line_number, cells in csv_reader.read_rows(io.StringIO(text), dialect):
        while not cells[-1].strip():
            cells.pop()
        is_bit_string = len(cells) == 1 and _BIT_STRING.fullmatch(cells[0].strip())
        yield line_number, re.findall("[01]", cells[0]) if is_bit_string else cells


def _rank_sample(delimiter: str, rows: list[CsvRow]) -> Rank:
    """The best delimiter produces the most cells that are bits."""
    return (sum(_parse_bit(cell.strip(" '")) != _NOT_A_BIT for _, row in rows for cell in row),)


def _is_header(cells: list[str]) -> bool:
    """Whether a row has no bits, or numbers the columns in a way that cannot be a typo."""
    if all(_parse_bit(cell) == _NOT_A_BIT for cell in cells):
        return True
    has_corner = _parse_bit(cells[0]) == _NOT_A_BIT
    numbers = [cell.strip() for cell in cells[has_corner:]]
    is_consecutive = any(numbers == list(map(str, range(n, n + len(numbers)))) for n in (0, 1))
    return is_consecutive and (
        int(numbers[-1]) > 2 or not cells[0].strip() or (has_corner and numbers[-1] == "2")
    )


def _check_skipped_rows(rows: list[CsvRow], start: int, stop: int) -> None:
    """Raises BadInput for a malformed hypothesis that would be skipped as a title or a header."""
    follows_names = False
    for line_number, cells in rows:
        values = [cell.strip().lower() for cell in cells[start:]]
        if len(values) == 1:
            bit_count = sum(map(values[0].count, "01"))
            is_malformed = follows_names or (len(values[0]) == stop > 2 and bit_count == stop - 1)
        else:
            is_malformed = len(cells) == stop and {*values[1:]} <= csv_reader.MISSING_MARKERS - {
                "-"
            }
        if is_malformed:
            row_text = format_value(" ".join(cells).strip())
            raise BadInput(
                f"line {line_number}: {row_text} is not a row of 0 and 1; correct it or remove it"
            )
        follows_names = len(cells) == stop > 2


def _implies_names(header: list[str], start: int, stop: int, first_cells: list[str]) -> bool:
    """Whether `header` shows that the first column holds row names, even if they are 0 and 1."""
    is_numbered = first_cells in (["0"], ["1"], ["0", "1"], ["1", "2"])
    if len(header) == stop - 1:  # R gives its row names no column name.
        return first_cells == ["1", "2"]
    if len(header) != stop:
        return False
    corner = header[start].strip().lower()
    # ",0,1" above rows of bits is a hypothesis with an empty cell.
    has_names = any(_parse_bit(cell) == _NOT_A_BIT for cell in header[start + 1 :])
    return (is_numbered or has_names) if not corner else is_numbered and corner in ("id", "index")


def _has_row_names(rows: list[_DataRow]) -> bool:
    """Whether the first column holds row names, and not bits with a typo among them."""
    name_count = sum(row.bits[row.first_column] == _NOT_A_BIT for row in rows)
    if len(rows) == 1:
        return name_count == 1 and not rows[0].first_cell.isdigit()
    are_distinct = len({row.first_cell for row in rows}) == len(rows)
    return name_count == len(rows) or (name_count >= 2 and are_distinct)
