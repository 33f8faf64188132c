"""Infers a dataset's decimal mark, and parses numbers that have thousands separators."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from mistakebound.common.csv_reader import CsvRow
from mistakebound.common.errors import BadInput

DECIMAL_MARKS = ".", ","
_SAMPLE_SIZE = 200
_PATTERN_BY_MARK = {
    mark: re.compile(
        rf"[-+−]?(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{separator}'’ \xa0\u202f]\d{{3}})+)"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?",
        re.ASCII,
    )
    for mark, separator in (".,", ",.")
}
_TO_PYTHON_BY_MARK = {
    mark: str.maketrans(f"{mark}−", ".-", f"{separator}'’ \xa0\u202f")
    for mark, separator in (".,", ",.")
}


def parse_number(cell: str, decimal_mark: str) -> float | None:
    """Returns the value of `cell`, or None if it is not a number under `decimal_mark`."""
    if not _PATTERN_BY_MARK[decimal_mark].fullmatch(cell := cell.strip()):
        return None
    return float(cell.translate(_TO_PYTHON_BY_MARK[decimal_mark]))


def infer_decimal_mark(
    rows: Iterable[CsvRow],
    columns: Sequence[int],
    delimiter: str,
    format_row: Callable[[int], str] = "line {}".format,
) -> str | None:
    """Infers the decimal mark from the `columns` of `rows`, whose cells `delimiter` separates.

    Returns None if no cell has a mark. Raises BadInput if every cell with a mark is ambiguous;
    `format_row` describes its row from the row's number.
    """
    votes: Counter[str] = Counter()
    ambiguous: dict[str, tuple[int, str]] = {}
    has_hundreds = False
    for line_number, cells in rows:
        for cell in (cells[column].strip() for column in columns if column < len(cells)):
            if cell.removeprefix("-").isdigit():
                has_hundreds |= len(cell.removeprefix("-")) > 2
                continue
            values = {mark: parse_number(cell, mark) for mark in DECIMAL_MARKS}
            marks = [mark for mark, value in values.items() if value is not None]
            if len(marks) == 1:
                votes.update(marks)
            elif values["."] != values[","]:
                ambiguous.setdefault("," if "," in cell else ".", (line_number, cell))
        if votes.total() >= _SAMPLE_SIZE:
            break
    if votes:
        return votes.most_common(1)[0][0]
    # Locales that write a thousand as 1.000 separate cells by semicolons, or else by tabs.
    may_group_by_point = delimiter == ";" or (delimiter != "," and has_hundreds)
    if "," in ambiguous or (ambiguous and may_group_by_point):
        line_number, cell = ambiguous.get(",") or ambiguous["."]
        raise BadInput(
            f"{format_row(line_number)}: the separator in {cell} could mark decimals or thousands; "
            "name the decimal mark with --decimal . or --decimal ,"
        )
    return "." if ambiguous else None
