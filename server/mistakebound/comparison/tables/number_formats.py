"""Chooses how a column of numbers is written, so that it is readable at any scale."""

import math
import re
from collections.abc import Iterable, Sequence
from statistics import median_low
from typing import NamedTuple

_PLAIN_MAGNITUDES = range(-4, 8)
"""The powers of ten at which a mean or a prediction is written without a factor."""
_PLAIN_TOTAL_MAGNITUDES = range(-2, 5)
"""The same for totals, several of which share a row."""
_MIN_DIGITS, _MAX_DIGITS, _TOTAL_DIGITS = 5, 9, 3
_MAX_TOTAL_WIDTH = 8
_ROUNDING_ERROR = 1e-12
"""A value counts as 0 if its ratio to the median is below this."""


class NumberFormat(NamedTuple):
    """Fixed-point notation with `decimal_count` decimals, in units of 10 to the `exponent`."""

    decimal_count: int
    exponent: int = 0
    max_width: int = 13
    """A cell that would be wider than this is written in scientific notation."""

    def format_cell(self, value: float | None) -> str:
        """Returns `value` as text, or "" for None."""
        if value is None:
            return ""
        scaled = value / 10.0**self.exponent
        if len(text := f"{scaled:z.{self.decimal_count}f}") <= self.max_width:
            return text
        return re.sub(r"e\+?(-?)0?", r"e\1", f"{scaled:z.2e}")


def select_value_format(
    values: Iterable[float | None], digit_count: int = _MIN_DIGITS
) -> NumberFormat:
    """Returns a format that gives the median of `values` `digit_count` significant digits."""
    sizes = _list_sizes(values)
    # A much smaller value adds up to two decimals, so that it keeps some digits too.
    typical = median_low(sizes)
    magnitude = _get_magnitude(min(typical, max(10 * sizes[0], typical / 100)))
    exponent = 0 if magnitude in _PLAIN_MAGNITUDES else magnitude // 3 * 3
    return NumberFormat(max(0, digit_count - 1 - magnitude + exponent), exponent)


def select_ranking_format(values: Sequence[float | None]) -> NumberFormat:
    """Returns the shortest format of five to nine digits that tells the most `values` apart."""
    formats = (select_value_format(values, count) for count in range(_MIN_DIGITS, _MAX_DIGITS + 1))
    return max(formats, key=lambda candidate: len({*map(candidate.format_cell, values)}))


def select_total_format(values: Iterable[float | None]) -> NumberFormat:
    """Returns a compact format, which gives the median of `values` three digits."""
    magnitude = _get_magnitude(median_low(_list_sizes(values)))
    exponent = 0 if magnitude in _PLAIN_TOTAL_MAGNITUDES else magnitude // 3 * 3
    decimal_count = max(0, _TOTAL_DIGITS - 1 - magnitude + exponent)
    return NumberFormat(decimal_count, exponent, _MAX_TOTAL_WIDTH)


def select_game_format(regrets: Iterable[float]) -> NumberFormat:
    """Returns the format for a game against an adversary, in which a round's loss is about 1."""
    largest = max(map(abs, regrets))
    if 1e-15 < largest < 0.001:
        return NumberFormat(2, _get_magnitude(largest))
    return NumberFormat(2 if largest >= 1 else 4)


def _list_sizes(values: Iterable[float | None]) -> list[float]:
    """Returns the ascending absolute `values` that are finite and not 0, or else [1]."""
    sizes = sorted(abs(value) for value in values if value and math.isfinite(value))
    return [size for size in sizes if size > _ROUNDING_ERROR * median_low(sizes)] or [1]


def _get_magnitude(size: float) -> int:
    return math.floor(math.log10(size))
