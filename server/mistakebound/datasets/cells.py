"""Recognizes missing values, dates and numbers in the text of a cell."""

import re

from mistakebound.common import csv_reader

MISSING_MARKERS = {*csv_reader.MISSING_MARKERS, "", "<na>", "nat", "n.a.", ".", "--", "–", "—"}
"""The cells that have no value, in lower case."""
_NUMBER = re.compile(
    r"[-+−]?([$€£]?(\d[\d.,'’ \u00a0\u202f]*|[.,]\d+)(e[-+]?\d+)?\s*[%$€£]?|inf(inity)?)",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"(?!\d{1,3}(\.\d{3})+(,\d*)?$)\d{1,4}([-/.])\w{1,3}\3\d{1,4}.*|\d{4}[-/]\d\d|\d\d?:\d\d.*"
    r"|(\d\d? )?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ](\d\d?,? )?\d{2,4}\b.*",
    re.IGNORECASE,
)


def has_value(cell: str) -> bool:
    """Whether `cell` is neither empty nor a marker such as NA."""
    return cell.lower() not in MISSING_MARKERS


def is_date(cell: str) -> bool:
    """Whether `cell` looks like a date or a time."""
    return bool(_DATE.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Whether `cell` looks like a number. One with a unit does too; the parser rejects it later."""
    return cell.replace(".", "", 1).isdecimal() or bool(
        _NUMBER.fullmatch(cell) and not is_date(cell)
    )
