"""Parses CSV rows, and detects a file's dialect and its header.

Class tables, rosters and datasets all use `detect_dialect` and `split_at_header`. Each reader
supplies only a ranking function, which says what its kind of file looks like.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple, TextIO

from .errors import BadInput

CsvRow = tuple[int, list[str]]
"""The number of a row's last line, and its cells."""
Rank = tuple[int, ...]
"""The sort key of a candidate dialect or header. The highest wins, and () rejects a candidate."""

CSV_SUFFIXES = ".csv", ".tsv"
MISSING_MARKERS = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
SAMPLE_ROW_COUNT = 200
_MAX_HEADER_CANDIDATES = 20
_NUMBER = re.compile(r'[\s"]*[-+]?[.,]?\d[-+\d.,:/eE]*[\s"]*')
_SUMMARY_NAME = re.compile(
    r"((grand |sub-? ?)?totals?|sum|mean|average|avg|median|overall|summe|gesamt|mittelwert)"
    r"[.:]?( \(.*\))?",
    re.IGNORECASE,
)


class Dialect(NamedTuple):
    """The `delimiter` and `skipinitialspace` options of `csv.reader`."""

    delimiter: str
    skipinitialspace: bool = False


class HeaderSplit(NamedTuple):
    """A file's rows, split at its header. Without one, `rank` is () and `header` has no cells."""

    rank: Rank
    title_rows: list[CsvRow]
    header: CsvRow
    data_rows: Iterator[CsvRow]


def detect_dialect(
    open_sample: Callable[[], TextIO],
    rank_sample: Callable[[str, list[CsvRow]], Rank],
    delimiters: str = ",;\t| ",
    skip_initial_space: bool = True,
) -> tuple[Dialect, list[CsvRow]]:
    """Returns the dialect with the highest rank, and the sample's first rows in that dialect.

    `open_sample` opens the text once for each of `delimiters`, of which the first wins a tie.
    `rank_sample` ranks a delimiter by the rows that it produces, with a first element of 0 if they
    are implausible. `skip_initial_space` ignores spaces after any delimiter but a tab.

    Raises BadInput if the sample has a syntax error and no dialect produces plausible rows.
    """
    candidates, errors = [], []
    for delimiter in delimiters:
        dialect = Dialect(delimiter, skip_initial_space and delimiter != "\t")
        rows: list[CsvRow] = []
        try:
            with open_sample() as sample:
                rows.extend(islice(read_rows(sample, dialect), SAMPLE_ROW_COUNT))
        except BadInput as error:  # If this dialect wins, reading the file raises it again.
            errors.append(error)
        candidates.append((rank_sample(delimiter, rows), dialect, rows))
    rank, dialect, rows = max(candidates, key=lambda candidate: candidate[0])
    if errors and not any(rank[:1]):
        raise errors[0]
    return dialect, rows


def split_at_header(
    rows: Iterable[CsvRow],
    rank_header: Callable[[int, list[str], list[str]], Rank],
    is_candidate: Callable[[int, list[str]], bool] = lambda i, _: i < _MAX_HEADER_CANDIDATES,
) -> HeaderSplit:
    """Splits `rows` at the header: the leading row with the highest rank. The first wins a tie.

    `rank_header` receives a row's index, its cells and the next row's cells. `is_candidate`
    receives the first two, and ends the search when it is false: by default after 20 rows. The
    remaining rows are consumed lazily.
    """
    remaining = iter(rows)
    candidates: list[CsvRow] = []
    while (row := next(remaining, None)) and is_candidate(len(candidates), row[1]):
        candidates.append(row)
    pairs = pairwise(cells for _, cells in [*candidates, row or (0, [])])
    ranks = [rank_header(index, *pair) for index, pair in enumerate(pairs)]
    end = ranks.index(rank) + 1 if (rank := max(ranks, default=())) else 0
    *title_rows, header = candidates[:end] or [(0, [])]
    data_rows = chain(candidates[end:], [row] if row else [], remaining)
    return HeaderSplit(rank, title_rows, header, data_rows)


def read_rows(lines: Iterable[str], dialect: Dialect) -> Iterator[CsvRow]:
    """Parses `lines` in `dialect`, and yields the rows that are not blank.

    Raises BadInput if a stray quote would merge several rows into one.
    """
    row_lines: list[str] = []

    def record_lines() -> Iterator[str]:
        # The extra line makes an unclosed quote in the last row span lines too.
        for line in chain(lines, ["\n"]):
            row_lines.append(line)
            yield line

    reader = csv.reader(record_lines(), **dialect._asdict())
    try:
        for cells in reader:
            if len(row_lines) > 1:
                _check_multiline_row(row_lines, cells, dialect)
            row_lines.clear()
            if any(map(str.strip, cells)):
                yield reader.line_num, cells
    except csv.Error as error:
        if len(row_lines) == 1:
            raise BadInput(f"line {reader.line_num}: {error}") from None
        first_line = row_lines[0].strip()
        quoted_text = first_line[first_line.rfind('"') :][:40]
        raise BadInput(
            f"line {reader.line_num - len(row_lines) + 1}: the quote in {quoted_text!r} is not "
            "closed in its row, so the next rows would be read as one cell; close it or remove it"
        ) from None


def _check_multiline_row(lines: list[str], cells: list[str], dialect: Dialect) -> None:
    """Raises csv.Error unless the line breaks are part of a cell's text."""
    next(csv.reader(lines, **dialect._asdict(), strict=True))
    # Two stray quotes, such as ditto marks, are valid CSV, but enclose complete rows.
    numeric_columns = [index for index, cell in enumerate(cells) if _NUMBER.fullmatch(cell)]
    complete_row_count = sum(
        len(parts) >= max(len(cells), 2)
        and all(_NUMBER.fullmatch(parts[index]) for index in numeric_columns)
        for parts in (line.split(dialect.delimiter) for line in lines)
    )
    if complete_row_count > 1:
        raise csv.Error("a quoted cell contains complete rows")


def is_summary_name(cell: str) -> bool:
    """Whether a row that starts with `cell` holds a spreadsheet's totals or averages."""
    return bool(_SUMMARY_NAME.fullmatch(cell.strip()))


def create_summary_row_error(line_number: int, name: str) -> BadInput:
    """Returns the error for a row of totals at `line_number`, whose first cell is `name`."""
    return BadInput(f"line {line_number}, {name.strip()!r}, is a summary row; remove it")
