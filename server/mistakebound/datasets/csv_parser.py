"""Parses a dataset with Arrow's multithreaded CSV reader, one slice of the file at a time."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from pyarrow import csv

from mistakebound.common.csv_reader import CsvRow, Dialect, read_rows
from mistakebound.common.errors import BadInput

from .arrow_arrays import convert_from_numpy
from .cells import MISSING_MARKERS
from .csv_schema import DECODE_ERRORS, CsvSchema
from .number_format import infer_decimal_mark
from .text_columns import parse_numbers


class TableParser:
    """Parses the `number_columns` and `text_columns` of the file that `schema` describes.

    If `decimal_mark` is None, it is inferred from the numbers. A missing-value marker that is
    one of the label's `categories` is read as text.
    """

    def __init__(
        self,
        schema: CsvSchema,
        number_columns: Sequence[int],
        text_columns: Sequence[int],
        decimal_mark: str | None,
        categories: Collection[str],
    ) -> None:
        self._schema = schema
        self._number_columns, self._text_columns = number_columns, text_columns
        self._block_size = 2**21 + 64 * len(schema.header)
        self._null_values = _list_spellings(MISSING_MARKERS.difference(categories))
        self.decimal_mark = decimal_mark
        with suppress(BadInput):  # Later rows may resolve what the first ones leave ambiguous.
            self.decimal_mark = decimal_mark or self._infer_decimal_mark(schema.sample_rows)

    def get_decimal_mark(self) -> str:
        """Returns the decimal mark. Scans the whole file if the sample rows were ambiguous."""
        if self.decimal_mark is None:
            self.decimal_mark = self._infer_decimal_mark(self._schema.iter_rows()) or "."
        return self.decimal_mark

    def _infer_decimal_mark(self, rows: Iterable[CsvRow]) -> str | None:
        return infer_decimal_mark(rows, self._number_columns, self._schema.delimiter)

    def parse_tables(self) -> Iterator[Any]:
        """Yields Arrow tables whose columns are named by their indices. Raises ArrowInvalid."""
        schema, are_quotes_checked = self._schema, False
        for content in read_slices(schema.path, 4 * self._block_size, schema.header_line):
            table = self._parse_slice(content)
            if not (are_quotes_checked or _are_rows_intact(content, len(table), schema.delimiter)):
                are_quotes_checked = True
                for _ in schema.iter_rows():  # Raises for a stray quote, with its line number.
                    pass
            yield table

    def _parse_slice(self, content: bytes) -> Any:
        """Tries Arrow first. Only thousands separators and typos need parsing in Python."""
        # Until the decimal mark is known, only integers have a certain value.
        is_mark_known = self.decimal_mark or self._schema.delimiter == ","
        number_type = pyarrow.float64() if is_mark_known else pyarrow.int64()
        table = None
        with suppress(pyarrow.ArrowInvalid):
            table = self._parse(content, number_type)
            if not all(table[str(column)].null_count for column in self._number_columns):
                return table
        # A blank row is skipped, but a row of NA is not, and Arrow parses both as nulls.
        blank_line = rf'\n(?:[ \t{self._schema.delimiter}]|\xc2\xa0|" *")+(?=\n)'.encode()
        lines = b"\n%b\n" % content.replace(b"\r", b"\n")
        content, blank_count = re.subn(blank_line, b"", lines)
        if blank_count:
            with suppress(pyarrow.ArrowInvalid):
                return self._parse(content, number_type)
        elif table is not None:
            return table
        mark = self.get_decimal_mark()
        with suppress(pyarrow.ArrowInvalid):
            return self._parse(content, pyarrow.float64())
        table = self._parse(content, pyarrow.string())
        columns = {name: table[name] for name in table.column_names}
        for name in map(str, self._number_columns):
            columns[name] = convert_from_numpy(parse_numbers(table[name], mark))
        return pyarrow.Table.from_arrays(list(columns.values()), list(columns))

    def _parse(self, content: bytes, number_type: Any) -> Any:
        types = {str(column): number_type for column in self._number_columns}
        types |= {str(column): pyarrow.string() for column in self._text_columns}
        # A thread of Arrow's that releases a Python object while Python exits aborts the process,
        # so Arrow gets a copy of the bytes, and no callback.
        buffer = pyarrow.allocate_buffer(len(content))
        pyarrow.FixedSizeBufferWriter(buffer).write(content)
        return csv.read_csv(
            buffer,
            csv.ReadOptions(
                column_names=[str(column) for column in range(len(self._schema.header))],
                block_size=self._block_size,
            ),
            csv.ParseOptions(delimiter=self._schema.delimiter, newlines_in_values=b'"' in content),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=self._null_values,
                strings_can_be_null=True,
                decimal_point=self.decimal_mark or ".",
            ),
        )


def _list_spellings(markers: set[str]) -> list[str]:
    """Arrow matches a null value exactly. Rarer spellings than these are parsed in Python."""
    cases = {case(marker) for marker in markers for case in (str.lower, str.upper, str.title)}
    return [padding + marker for marker in {*cases, "NaN", "NaT"} for padding in ("", " ")]


def read_slices(path: Path, size: int, skipped_line_count: int) -> Iterator[bytes]:
    """Yields the file at `path`, after `skipped_line_count` lines, in slices of whole rows.

    A slice ends at the first line break outside quotes after `size` bytes.
    """
    with path.open(encoding="latin-1", newline="") as text:  # One character for each byte.
        offset = sum(map(len, islice(text, skipped_line_count)))
    with path.open("rb") as file:
        if not offset and file.read(len(BOM_UTF8)) == BOM_UTF8:
            offset = len(BOM_UTF8)
        while True:
            # The end is found first, so that one read fills the slice with no further copy.
            file.seek(offset + size)
            length = size + len(file.readline())
            file.seek(offset)
            if not (chunk := file.read(length)):
                return
            parts, quote_count = [chunk], _count_quotes(chunk)
            while quote_count % 2 and (line := file.readline()):
                parts.append(line)
                quote_count += line.count(b'"')
            offset, rows = file.tell(), b"".join(parts)
            # Arrow accepts only UTF-8.
            yield rows if rows.isascii() else rows.decode(errors=DECODE_ERRORS).encode()


def _are_rows_intact(content: bytes, row_count: int, delimiter: str) -> bool:
    """Whether no stray quote merged rows, which Arrow does silently. False if in doubt."""
    if b'"' not in content or not (merged_line_count := _count_lines(content) - row_count):
        return True
    # Only the lines that start or end inside quotes are read again.
    codes = np.frombuffer(content, np.uint8)
    offsets = np.concatenate([[0], np.flatnonzero(codes == ord("\n")) + 1, [len(codes)]])
    is_quoted = np.flatnonzero(codes == ord('"')).searchsorted(offsets) % 2
    indices = np.flatnonzero(is_quoted[:-1] | is_quoted[1:])
    excerpt = b"".join(content[offsets[index] : offsets[index + 1]] for index in indices)
    with suppress(BadInput):
        rows = list(read_rows(io.StringIO(excerpt.decode(), newline=""), Dialect(delimiter)))
        return bool(rows) and _count_lines(excerpt) - len(rows) == merged_line_count
    return False


def _count_quotes(content: bytes) -> int:
    return int(b'"' in content and np.count_nonzero(np.frombuffer(content, np.uint8) == ord('"')))


def _count_lines(content: bytes) -> int:
    """Counts the lines that are not empty."""
    codes = np.frombuffer(content, np.uint8)
    is_break = codes == ord("\n")
    if b"\r" in content:
        is_break |= codes == ord("\r")
    return int(np.count_nonzero(is_break[1:] > is_break[:-1])) + (not is_break[-1])
