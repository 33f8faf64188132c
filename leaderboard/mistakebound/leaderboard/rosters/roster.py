"""Reads a course roster from CSV, including the exports of course platforms."""

import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from mistakebound.common.csv_reader import Rank, detect_dialect, read_rows, split_at_header
from mistakebound.common.errors import BadInput
from mistakebound.common.file_io import read_text

from . import roster_columns as columns
from .roster_columns import RosterRow, normalize_text, select_cells

MAX_ROSTER_BYTES = 2**22


def read_roster(
    path: Path,
    column: str | None = None,
    include_staff: bool = False,
    on_skip: Callable[[int, str], object] = lambda line_number, reason: None,
) -> dict[str, dict[str, str]]:
    """Returns each person's row of the CSV file `path`, by account name. Raises BadInput.

    Account names come from the heading `column` if it is given. Rows with a staff role are skipped
    unless `include_staff` is set. `on_skip` receives each skipped row's line number and the reason.
    """
    text = read_text(path, MAX_ROSTER_BYTES)
    rows_by_name: dict[str, dict[str, str]] = {}
    first_occurrences: dict[str, tuple[int, RosterRow]] = {}
    try:
        for line, row in _parse_rows(text, column):
            name = _select_account_name(row, column)
            reason = columns.describe_non_person(row)
            reason = reason or (None if include_staff else columns.describe_staff(row))
            if not (reason or name):
                reason = "has no username, id, email address or name"
            if not reason and name.lower() in first_occurrences:
                first_line, first = first_occurrences[name.lower()]
                if not columns.is_same_person(first, row) or _get_name(first) != _get_name(row):
                    raise BadInput(f"lines {first_line} and {line} both give the account {name!r}")
                reason = f"repeats line {first_line}"
            if reason:
                description = _get_name(row) or next(filter(None, row.values()), "")
                on_skip(line, f"{description[:80]!r} {reason}")
            else:
                rows_by_name[name], first_occurrences[name.lower()] = row, (line, row)
        if not rows_by_name:
            raise BadInput("there is no student below the headings")
    except BadInput as error:
        raise BadInput(f"{path.name}: {error}") from None
    return rows_by_name


def create_account_name(cell: str) -> str:
    """Converts `cell` to a valid account name, dropping the domain of an email address."""
    return re.sub(r"[^\w.+-]+", "-", cell.partition("@")[0]).strip("-.+")


def _select_account_name(row: RosterRow, column: str | None) -> str:
    """Uses the first identifying cell that is not blank. Returns "" if there is none."""
    headings = (normalize_text(column), *columns.ID_HEADINGS) if column else columns.ID_HEADINGS
    cells = [*select_cells(row, headings).values(), _get_name(row)]
    return next(filter(None, map(create_account_name, cells)), "")


def _get_name(row: RosterRow) -> str:
    full_name = next(iter(select_cells(row, columns.NAME_HEADINGS).values()), "")
    return full_name or " ".join(select_cells(row, columns.NAME_PART_HEADINGS).values())


def _parse_rows(text: str, column: str | None) -> Iterator[tuple[int, dict[str, str]]]:
    """Yields the line number and the cells by heading of each row below the header."""
    expected_headings = {normalize_text(column)} if column else columns.IDENTIFYING_HEADINGS

    def rank_header(index: int, cells: list[str], next_cells: list[str]) -> Rank:
        """The header is the widest row that has an expected heading. A title is narrower."""
        has_heading = not expected_headings.isdisjoint(map(normalize_text, cells))
        return (sum(bool(cell.strip()) for cell in cells),) if has_heading else ()

    dialect, _ = detect_dialect(
        lambda: io.StringIO(text), lambda _, rows: split_at_header(rows, rank_header).rank, ",;\t|"
    )
    split = split_at_header(read_rows(io.StringIO(text), dialect), rank_header)
    if not (header := [heading.strip() for heading in split.header[1]]):
        expected = repr(column) if column else "account, username, id, email or name"
        raise BadInput(f"no row of headings has a column {expected}; add one, or give --column")
    for line, cells in split.data_rows:
        if any(map(str.strip, cells[len(header) :])):
            raise BadInput(f"line {line} has more cells than there are headings")
        pairs = zip(header, cells + [""] * len(header), strict=False)
        yield line, {heading: cell.strip() for heading, cell in pairs if heading}
