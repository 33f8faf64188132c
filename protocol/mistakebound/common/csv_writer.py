"""Writes CSV, escaping any text that a spreadsheet would evaluate as a formula."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Writes the header `columns` to `file`, and then those keys of each of `rows`."""
    writer = csv.writer(file)
    writer.writerow(map(escape_formula, columns))
    writer.writerows([escape_formula(row.get(column)) for column in columns] for row in rows)


def format_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Returns `rows` as CSV text, with the keys of the first row as the header."""
    text = io.StringIO()
    write_csv(text, list(rows[0]) if rows else [], rows)
    return text.getvalue()


def escape_formula(cell: Any) -> Any:
    """Prefixes an apostrophe to text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell
