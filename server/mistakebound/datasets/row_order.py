"""Orders the rows of a dataset by its date columns, oldest first."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from mistakebound.common.errors import BadInput

from .arrow_arrays import convert_from_numpy, convert_to_numpy
from .cells import has_value
from .schema import Schema

_DATE_FORMATS = [
    *(
        separator.join(fields.split())
        for fields in ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%Y %m", "%b %Y")
        for separator in "-/. "
    ),
    "%b %d, %Y",
]
_TIME_FORMATS = "", " %H:%M", " %H:%M:%S", "T%H:%M:%S", " %I:%M %p", " %I:%M:%S %p"
_CALENDAR_FORMATS = [
    date.replace("%Y", year) + time
    for date, year, time in product(_DATE_FORMATS, ("%Y", "%y"), _TIME_FORMATS)
    if year == "%Y" or date.endswith("%Y")
]
_ISO_TYPES = pyarrow.timestamp("us"), pyarrow.timestamp("ns"), pyarrow.timestamp("ns", "UTC")
_YEAR_1000 = float(np.datetime64("1000", "s").astype(int))
_SAMPLE_SIZE = 200
_HINT = "write the dates as YYYY-MM-DD, or play the rows as they are with --keep-order"


class RowOrder(NamedTuple):
    """The `indices` that sort the rows, and the date `column` that they come from."""

    column: int
    indices: slice | NDArray[np.intp]


class _ParsedTimes(NamedTuple):
    """A column's times under one format, with NaN for the cells that do not match it."""

    column: int
    times: NDArray[Any]

    def get_directions(self) -> tuple[bool, bool]:
        """Whether the time ever increases, and whether it ever decreases."""
        times = self.times[~np.isnan(self.times)]
        return bool((times[1:] > times[:-1]).any()), bool((times[1:] < times[:-1]).any())


def find_row_order(schema: Schema, cells_by_column: dict[int, Any]) -> RowOrder | None:
    """Returns the order of the rows, or None if they are sorted or no column gives an order.

    `cells_by_column` holds the date columns of `schema` as Arrow strings, by column index. Raises
    BadInput if the dates are ambiguous, or if a cell among them is not a date.
    """
    parses = [
        _ParsedTimes(column, times)
        for column, cells in cells_by_column.items()
        if not schema.is_numeric(column)
        for times in _parse_dates(cells)
    ]
    for parsed in parses:
        _check_for_text(schema, parsed, cells_by_column[parsed.column])
    directions = [parsed.get_directions() for parsed in parses]
    if not any(map(any, directions)):
        return _find_reversal(cells_by_column)
    varying = [pair for pair in zip(parses, directions, strict=True) if any(pair[1])]
    # A format under which the rows are sorted is the one that the file was written in.
    candidates = [pair for pair in varying if not all(pair[1])]
    candidates = candidates or [pair for pair in varying if pair[0].column == varying[0][0].column]
    if not any(decreases for _, (_, decreases) in candidates):
        return None
    orders = [_sort_rows(parsed, increases) for parsed, (increases, _) in candidates]
    column, times = candidates[0][0]
    indices = np.arange(len(times))
    checks = [(np.isnan(times), "is not a date like the others, and the rows are not oldest first")]
    for order in orders[1:]:
        checks.append((indices[order] != indices[orders[0]], "could be ordered in two ways"))
    for is_invalid, problem in checks:
        if is_invalid.any():
            location, cell = schema.locate_cell(int(is_invalid.argmax()), column)
            raise BadInput(f"{location}: {cell!r} {problem}; {_HINT}")
    return RowOrder(column, orders[0])


def _sort_rows(parsed: _ParsedTimes, increases: bool) -> slice | NDArray[np.intp]:
    """A file that is newest first is reversed, including the rows that share a date."""
    return np.argsort(parsed.times, kind="stable") if increases else slice(None, None, -1)


def _find_reversal(cells_by_column: dict[int, Any]) -> RowOrder | None:
    """Detects a reversed file by a cyclic column, such as the week, which is not a sort key."""
    for column, cells in cells_by_column.items():
        for times in _parse_numbers(cells):
            match _ParsedTimes(column, times).get_directions():
                case True, False:
                    return None
                case False, True:
                    return RowOrder(column, slice(None, None, -1))
    return None


def _parse_numbers(cells: Any) -> list[NDArray[Any]]:
    with suppress(pyarrow.ArrowInvalid):
        return [convert_to_numpy(cells.cast(pyarrow.float64()))]
    return _parse_formats(cells, _TIME_FORMATS[1:])


def _parse_dates(cells: Any) -> list[NDArray[Any]]:
    for iso_type in _ISO_TYPES:
        with suppress(pyarrow.ArrowInvalid):
            cells[:_SAMPLE_SIZE].cast(iso_type)  # A cast that fails is slow on a whole column.
            return [convert_to_numpy(cells.cast(iso_type).cast(pyarrow.int64()))]
    return _parse_formats(cells, _CALENDAR_FORMATS)


def _parse_formats(cells: Any, formats: Sequence[str]) -> list[NDArray[Any]]:
    """Returns the times under the formats that match the most cells, if that is at least half."""
    cells = compute.ascii_trim_whitespace(cells)
    indices = np.linspace(0, len(cells) - 1, min(len(cells), _SAMPLE_SIZE), dtype=int)
    sample = cells.take(convert_from_numpy(indices))
    failure_rates = {fmt: np.isnan(_parse_format(sample, fmt)).mean() for fmt in formats}
    best_rate = min(0.5, *failure_rates.values())
    parses = [_parse_format(cells, fmt) for fmt in formats if failure_rates[fmt] == best_rate]
    min_failures = min((np.isnan(times).sum() for times in parses), default=0)
    return [times for times in parses if np.isnan(times).sum() == min_failures]


def _parse_format(cells: Any, time_format: str) -> NDArray[Any]:
    parsed = compute.strptime(cells, time_format, "s", error_is_null=True)
    times = convert_to_numpy(parsed.cast(pyarrow.int64()))
    # %Y also matches two digits, which would make 03/01/24 a date in the year 3.
    return np.where(times >= _YEAR_1000, times, np.nan) if "%Y" in time_format else times


def _check_for_text(schema: Schema, parsed: _ParsedTimes, cells: Any) -> None:
    """Raises BadInput for a word among the dates, which marks a row such as a subtotal."""
    for index in np.flatnonzero(np.isnan(parsed.times)).tolist():
        cell = (cells[index].as_py() or "").strip()
        if has_value(cell) and not any(map(str.isdigit, cell)):
            location, _ = schema.locate_cell(index, parsed.column)
            raise BadInput(
                f"{location}: {cell!r} is not a date; "
                "remove the row if it is a summary row, or else play it with --keep-order"
            )
