"""Detects the columns of a dataset that are not inputs: dates, ids, text and empty columns."""

import math
import re
from collections.abc import Sequence
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes.points import MAX_MAGNITUDE

from .cells import has_value, is_date
from .number_format import parse_number
from .schema import Schema

DATE_NAMES = {"date", "time", "timestamp", "datetime", "year", "month", "week", "day", "hour"}
ID_NAMES = {"id", "index", "idx", "row", "round", "step", "t", "no", "nr", "unnamed"}
_CALENDAR_NAMES = {"yr", "quarter", "weekday", "dow", "doy", "minute", "period", "season"}
_CODE_NAMES = {"code", "key", "number", "num", "zip", "station", "site", "store", "sku", "fold"}
"""These two kinds of names can be useful features, but they are not forecasts."""
_GENERATED_NAME = re.compile(r"X(\.\d+)?|\.\.\.1|V1|C1|Column ?1|_c0|level_0|rn|row[. _]?names?")
"""The names that R, pandas and spreadsheets generate for an unnamed first column."""
_MIN_PATTERN_LENGTH = 5
_OFF_SCALE_FACTOR = 5
_MIN_YEAR, _MAX_YEAR = 1900, 2100


class Exclusion(StrEnum):
    """Why a column is not an input. The values appear in the output."""

    DATE = "a date"
    ID = "an id"
    TEXT = "text"
    EMPTY = "empty"
    NOT_SELECTED = "not chosen"


def find_exclusions(
    schema: Schema, columns: Sequence[int], label_column: int | None, are_features: bool
) -> dict[int, Exclusion]:
    """Returns those of `columns` that are not inputs, judged by the sample rows of `schema`.

    `label_column` is given if the inputs are forecasts of its numbers. A named column that is
    empty in the sample counts as an input, since its expert may wake up later.
    """
    exclusions, candidates = {}, []
    for column in columns:
        if not schema.is_numeric(column):
            cells = schema.get_sample_cells(column)
            are_dates = 2 * sum(map(is_date, cells)) >= len(cells)
            exclusions[column] = Exclusion.DATE if are_dates else Exclusion.TEXT
        elif not schema.is_named:
            continue
        elif (sample := _NumericSample(schema, column, are_features)).values.size:
            candidates.append(sample)
        elif not schema.header[column]:
            exclusions[column] = Exclusion.EMPTY
    exclusions |= _find_numeric_exclusions(schema, candidates, label_column)
    return {c: Exclusion.ID for c in schema.index_columns if c in columns} | exclusions


class _NumericSample:
    """The name and the first values of a `column` of numbers."""

    def __init__(self, schema: Schema, column: int, is_feature: bool) -> None:
        self.column, self.name, self.is_feature = column, schema.header[column], is_feature
        self.words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower())
        self.cells = _estimate_values(schema, column)
        self.values = self.cells[~np.isnan(self.cells)]
        self.steps = np.diff(self.values)
        self.is_long = len(self.values) >= _MIN_PATTERN_LENGTH

    def classify_name(self) -> Exclusion | None:
        last_word = (self.words or [""])[-1]
        if last_word in DATE_NAMES or (last_word in _CALENDAR_NAMES and not self.is_feature):
            return Exclusion.DATE
        is_code = not self.is_feature and (last_word in _CODE_NAMES or self.words[:1] == ["id"])
        return Exclusion.ID if is_code or last_word in ID_NAMES or self.name in ("", "#") else None

    def find_certain_exclusion(self) -> Exclusion | None:
        """Uses only evidence that a change of units preserves: names, and equal steps."""
        if self.words == ["id"] or (self.column == 0 and not self.name):
            return Exclusion.ID
        kind = self.classify_name() if len(self.words) == 1 else None
        if kind and self.is_long and not self.is_feature and (step := np.median(self.steps)):
            return kind if np.isclose(self.steps, step, atol=0).mean() > 0.5 else None
        return None

    def find_likely_exclusion(self, relative_error: float) -> Exclusion | None:
        """Uses evidence that a forecast can show in some units, such as being integers.

        `relative_error` is the distance to the labels, as a multiple of the larger of their range
        and a typical forecast's error. It is NaN if it is unknown.
        """
        is_off_scale = relative_error > _OFF_SCALE_FACTOR
        values, steps, kind = self.values.tolist(), set(self.steps.tolist()), self.classify_name()
        are_counts = all(value % 1 == 0 for value in values) and max(values) > 1
        may_fall = are_counts or not self.is_feature
        is_monotonic = len(set(values)) > 2 and (min(steps) >= 0 or (max(steps) <= 0 and may_fall))
        if kind is Exclusion.DATE and (
            is_monotonic or (are_counts and (len(self.words) == 1 or is_off_scale))
        ):
            return kind
        if is_off_scale and is_monotonic and self.is_long:
            return Exclusion.ID
        are_years = are_counts and min(values) >= _MIN_YEAR and max(values) <= _MAX_YEAR
        if are_years and relative_error > 1 and min(steps, default=0) >= 0:
            return Exclusion.DATE
        if is_off_scale and are_counts and self.name.lower().endswith("id"):
            return Exclusion.ID
        is_counter = self.is_long and steps in ({1}, {-1})
        if are_counts and (kind is Exclusion.ID or is_counter or self._is_row_index(is_off_scale)):
            return Exclusion.ID
        return None

    def _is_row_index(self, is_off_scale: bool) -> bool:
        """Detects the row numbers of filtered or shuffled rows. Two indicators must agree."""
        if self.column or len(set(self.values)) < len(self.values):
            return False
        indicators = (
            _GENERATED_NAME.fullmatch(self.name),
            self.is_long and (self.steps.min() > 0 or self.steps.max() < 0),
            self.is_long and (abs(self.steps) == 1).mean() > 0.5,
            is_off_scale,
        )
        return sum(map(bool, indicators)) > 1


def _find_numeric_exclusions(
    schema: Schema, samples: list[_NumericSample], label_column: int | None
) -> dict[int, Exclusion]:
    """A column that is close to the labels is a forecast, whatever else it resembles.

    Distances are compared only with each other, so the result does not depend on the units.
    """
    exclusions = {s.column: kind for s in samples if (kind := s.find_certain_exclusion())}
    samples = [sample for sample in samples if sample.column not in exclusions]
    suspects = {s.column: s for s in samples if s.find_likely_exclusion(relative_error=math.inf)}
    errors, close_limit, scale = {}, math.nan, math.nan
    labels = _estimate_values(schema, label_column) if label_column is not None else np.empty(0)
    if suspects and (known := labels[~np.isnan(labels)]).size:
        errors = {s.column: _compute_mean_distance(s.cells, labels) for s in samples}
        others = [e for c, e in errors.items() if c not in suspects and not math.isnan(e)]
        # The lower median, because a column among the others may be no forecast either.
        typical_error = sorted(others)[(len(others) - 1) // 2] if others else 0
        close_limit = max(_compute_mean_distance(known, known.mean()), 2 * typical_error)
        scale = max(float(np.ptp(known)), typical_error) or math.nan
    for column, sample in suspects.items():
        error = errors.get(column, math.nan)
        kind = sample.find_likely_exclusion(error / scale)
        if kind and not error <= close_limit * (1 + 1e-9):  # Rounding must not break a tie.
            exclusions[column] = kind
    return exclusions


def _compute_mean_distance(values: NDArray[np.float64], labels: NDArray[np.float64]) -> float:
    distances = abs(values - labels)
    distances = distances[~np.isnan(distances)]
    return float(distances.mean()) if distances.size else math.nan


def _estimate_values(schema: Schema, column: int) -> NDArray[np.float64]:
    """Returns the sample of `column`, with NaN for a missing value."""
    cells = schema.get_sample(column)
    return np.array([_estimate_value(cell) if has_value(cell) else math.nan for cell in cells])


def _estimate_value(cell: str) -> float:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = parse_number(cell, ".") or parse_number(cell, ",") or 0
    return value if abs(value) <= MAX_MAGNITUDE else 0  # Larger ones could overflow.
