"""Infers the delimiter and the header of a CSV file from its first rows."""

from functools import partial
from itertools import islice
from pathlib import Path

from mistakebound.common import csv_reader
from mistakebound.common.csv_reader import CsvRow, Rank
from mistakebound.common.errors import BadInput

from .cells import has_value, is_date, is_number
from .column_roles import DATE_NAMES, ID_NAMES
from .csv_schema import CsvSchema, open_text
from .schema import normalize_name


def infer_schema(path: Path, label: str | None) -> CsvSchema:
    """Infers the schema of the file at `path`, whose label column is named `label`, if any.

    The header is the first row that contains `label` and is as wide as the row below it. A file
    in which no row contains `label` may have no header.
    """
    # A label such as "1" may be a column's index, and occur among the values.
    name = None if label is None or is_number(label) else label

    def split_rows(delimiter: str, rows: list[CsvRow]) -> csv_reader.HeaderSplit:
        return csv_reader.split_at_header(rows, partial(_rank_header, name, delimiter))

    (delimiter, _), rows = csv_reader.detect_dialect(
        partial(open_text, path),
        lambda delimiter, rows: split_rows(delimiter, rows).rank,
        skip_initial_space=False,  # Arrow has no such option.
    )
    rank, title_rows, (header_line, cells), data_rows = split_rows(delimiter, rows)
    if not rank:
        raise BadInput("it needs a row of column names, and rows of data below")
    if "\0" in "".join(cells):
        raise BadInput("it is not UTF-8 text; save it as UTF-8")
    rows = list(data_rows)
    header = _parse_names(cells, rows[0][1])
    names_label = _has_label(header, label) and (name or all(label not in row for _, row in rows))
    if not (names_label or _is_header(header, rows)):
        rows.insert(0, (header_line, cells))
        # The ranking passes over first rows that are malformed, or in which few experts are awake.
        while title_rows and not any(map(_is_text, title_rows[-1][1])):
            rows.insert(0, title_rows.pop())
        header_line, cells = title_rows[-1] if title_rows else (0, [])
        header = _parse_names(cells, rows[-1][1])
        if len(header) != len(rows[-1][1]) or sum(map(bool, header)) < 2:
            return CsvSchema(path, delimiter, None, header_line, rows)
    if name is None:
        header[0] = header[0].removeprefix("# ")
    return CsvSchema(path, delimiter, _complete_header(path, header, rows), header_line, rows)


def _rank_header(
    label: str | None, delimiter: str, index: int, cells: list[str], next_cells: list[str]
) -> Rank:
    if not next_cells:
        return ()
    cells = _parse_names(cells, next_cells)
    has_columns = sum(map(bool, cells)) > 1
    is_aligned = has_columns and len(cells) == len(next_cells)
    if label is not None:
        has_label = has_columns and _has_label(cells, label)
        return has_label or is_aligned, has_label, is_aligned, delimiter != " ", -index
    # R writes no name above the row names.
    is_plausible = has_columns and len(next_cells) - len(cells) in (0, 1)
    is_above_data = is_plausible and not all(map(_is_text, next_cells))
    # Decimal commas split a row into cells too, but leave its true delimiter in them.
    is_fully_split = not any(mark in cell for cell in next_cells for mark in ";\t|")
    return is_above_data, is_above_data and is_fully_split, delimiter != " ", -index


def _has_label(cells: list[str], label: str | None) -> bool:
    return label is not None and normalize_name(label) in map(normalize_name, cells)


def _parse_names(cells: list[str], next_cells: list[str]) -> list[str]:
    """`numpy.savetxt` starts a header with "# ", which is a cell if spaces are the delimiter."""
    has_comment_mark = cells[:1] == ["#"] and len(cells) == len(next_cells) + 1
    return [name.strip() for name in cells[has_comment_mark:]]


def _is_text(cell: str) -> bool:
    has_letters = any(map(str.isalpha, cell := cell.strip()))
    return has_letters and has_value(cell) and not is_number(cell) and not is_date(cell)


def _is_header(cells: list[str], rows: list[CsvRow]) -> bool:
    """Whether `cells` are the names of the columns of `rows`, and not one more row of data."""
    below = rows[0][1]
    if len(cells) != len(below):
        return any(map(_is_text, cells))
    # A typo in a first row of data must not make it a header.
    pairs = zip(cells, below, strict=True)
    are_names = [_is_text(cell) for cell, lower in pairs if has_value(cell) and not _is_text(lower)]
    if 2 * sum(are_names) > len(are_names):
        return True
    # Experts may be named by numbers, beside a column of rounds or dates.
    row_names = [row[0].strip() for _, row in rows]
    if (not cells[0] or _is_text(cells[0])) and (_is_count(row_names) or is_date(row_names[0])):
        return True
    # pandas names the columns of an array 0, 1, 2, which could also be a row of integer losses.
    names = cells[1:] if _is_text(cells[0]) else cells
    values = {cell.strip() for _, row in rows for cell in row[-len(names) :]}
    is_long = len(names) >= (3 if names[:1] == ["0"] else 5)
    are_integers_below = any(map(str.isdigit, values))
    return _is_count(names) and (not are_integers_below or (is_long and names[-1] not in values))


def _is_count(cells: list[str]) -> bool:
    """Whether `cells` are at least two consecutive integers from 0 or from 1."""
    counts = ([str(start + index) for index in range(len(cells))] for start in (0, 1))
    return len(cells) > 1 and cells in counts


def _complete_header(path: Path, header: list[str], rows: list[CsvRow]) -> list[str]:
    """Adds an empty name if every row has one more cell: a trailing delimiter, or R's row names."""
    if any(len(cells) != len(header) + 1 for _, cells in rows):
        return header
    if not any(cells[-1].strip() for _, cells in rows):
        return [*header, ""]
    names = [cells[0] for _, cells in rows]
    with open_text(path) as file:
        is_quoted = next(islice(file, rows[0][0] - 1, None)).startswith('"')
    is_numbered = names == [str(number) for number in range(1, len(names) + 1)]
    # If the first name describes the first cells, then it is another name that is missing.
    is_described = normalize_name(header[0]).rpartition(" ")[2] in DATE_NAMES | ID_NAMES
    are_row_names = len(set(names)) == len(names) and (
        is_quoted or (is_numbered and len(names) > 2 and not is_described)
    )
    return ["", *header] if are_row_names else header
