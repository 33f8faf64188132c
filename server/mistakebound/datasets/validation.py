"""Checks the values of a dataset, and names the row and the column of the first invalid one."""

import math
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes.points import MAX_MAGNITUDE
from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import format_value
from mistakebound.losses import get_loss

from .column_selection import ColumnSelection
from .dataset import DatasetOptions, InputKind
from .number_format import parse_number
from .schema import Schema

_BLOCK_SIZE = 2**15
"""The number of values that stay in the CPU's cache between two passes."""


class InputStatistics(NamedTuple):
    """The extremes of a matrix without its NaNs, and where the NaNs are."""

    minimum: float
    maximum: float
    missing_counts: NDArray[np.int64]
    """The number of NaNs in each column."""
    is_row_empty: NDArray[np.bool_]


def compute_statistics(points: NDArray[np.float64]) -> InputStatistics:
    """Summarizes `points`, and reads them from memory only once."""
    row_count, width = points.shape
    minimum, maximum, step = math.inf, -math.inf, max(1, _BLOCK_SIZE // width)
    missing_counts, is_row_empty = np.zeros(width, np.int64), np.zeros(row_count, bool)
    row_ones, column_ones = np.ones(step, np.float32), np.ones(width, np.float32)
    for start in range(0, row_count, step):
        block = points[start : start + step]
        if math.isnan(block_minimum := block.min()):
            block_minimum = np.fmin.reduce(block, axis=None)
            # A product with ones is several times as fast as a sum along an axis.
            is_missing = np.isnan(block).astype(np.float32)
            missing_counts += (row_ones[: len(block)] @ is_missing).astype(np.int64)
            is_row_empty[start : start + step] = is_missing @ column_ones == width
        minimum = min(minimum, block_minimum)  # The first argument wins against NaN.
        maximum = max(maximum, np.fmax.reduce(block, axis=None))
    return InputStatistics(minimum, maximum, missing_counts, is_row_empty)


@dataclass
class Validator:
    """Checks arrays whose row i is the row `row_indices[i]` of `schema`, in its own units."""

    schema: Schema
    selection: ColumnSelection
    options: DatasetOptions
    limits: tuple[float, float] | None
    """The range that labels and forecasts must be in, if there is one."""
    row_indices: NDArray[np.intp]
    decimal_mark: str

    def check_values(
        self, points: NDArray[np.float64], labels: NDArray[np.float64], statistics: InputStatistics
    ) -> None:
        """Raises BadInput for the first value that is invalid, or is a missing feature."""
        # The valid inputs are an interval, so the extremes decide whether there is an invalid one.
        extremes = [statistics.minimum, statistics.maximum]
        extremes += [math.nan] if statistics.missing_counts.any() else []
        candidates = []
        if self._find_invalid_inputs(np.array(extremes)).any():
            is_invalid = self._find_invalid_inputs(points)
            if is_invalid.any():
                row = self._find_first_row(np.asarray(is_invalid.any(axis=1)))
                index = int(is_invalid[row].argmax())
                candidates.append((row, self.selection.inputs[index], points[row, index]))
        if self.selection.label is not None:
            is_invalid = self._find_invalid(labels, is_label=True)
            if is_invalid.any():
                row = self._find_first_row(is_invalid)
                candidates.append((row, self.selection.label, labels[row]))
        if candidates:
            row, column, value = min(candidates, key=lambda c: (self.row_indices[c[0]], c[1]))
            location, cell = self.schema.locate_cell(int(self.row_indices[row]), column)
            raise BadInput(f"{location}: {self._describe_value(column, cell, value)}")

    def count_labeled_rows(self, labels: NDArray[np.float64]) -> int:
        """Returns the number of `labels` before the first NaN. Raises BadInput if any follow."""
        is_missing = np.isnan(labels)
        count = len(labels) - int(np.count_nonzero(is_missing))
        if self.selection.label is None:
            return count
        if not count:
            name = self.schema.get_column_name(self.selection.label)
            raise BadInput(f"column {name!r} has no label in any row")
        if is_missing[:count].any():
            row_index = int(self.row_indices[is_missing.argmax()])
            location, _ = self.schema.locate_cell(row_index, self.selection.label)
            raise BadInput(
                f"{location}: the label is missing, but a later row has one; "
                "fill it in or remove the row"
            )
        return count

    def raise_empty_row_error(self, row: int) -> NoReturn:
        """Raises BadInput for `row`, in which no expert is awake."""
        location, _ = self.schema.find_cell(int(self.row_indices[row]), self.selection.inputs[0])
        value = "loss" if self.options.loss_matrix else "forecast"
        raise BadInput(
            f"{location}: every expert's {value} is missing; fill in one or remove the row"
        )

    def _find_first_row(self, is_invalid: NDArray[np.bool_]) -> int:
        """Returns the marked row that comes first in the source."""
        rows = np.flatnonzero(is_invalid)
        return int(rows[self.row_indices[rows].argmin()])

    def _find_invalid_inputs(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        if self.options.input_kind is InputKind.FEATURES:
            return ~np.isfinite(values)
        return self._find_invalid(values, is_label=False)

    def _find_invalid(self, values: NDArray[np.float64], is_label: bool) -> NDArray[np.bool_]:
        """Marks the labels or forecasts that are outside the range or the loss's domain."""
        low, high = self.limits or (-MAX_MAGNITUDE, MAX_MAGNITUDE)
        is_valid = (values >= low) & (values <= high)
        if not self.options.loss_matrix:
            loss = get_loss(self.options.loss)
            played = (values.clip(low, high) - low) / (high - low) if self.limits else values
            is_valid &= (loss.accepts_labels if is_label else loss.accepts_predictions)(played)
        return ~(is_valid | np.isnan(values))

    def _describe_value(self, column: int, cell: str, value: float) -> str:
        is_label, text = column == self.selection.label, format_value(cell)
        if not cell:
            return "the value is missing; fill it in or remove the row, or choose other columns"
        if column in self.selection.categorical and math.isinf(value):
            return f"{text} is not {' or '.join(map(format_value, self.selection.codes))}"
        if not math.isfinite(value):
            is_infinity = cell.lower().lstrip("+-") in ("inf", "infinity")
            if math.isnan(value) or is_infinity or parse_number(cell, self.decimal_mark):
                return f"{text} is not a finite number"
            return f"{text} is not a plain number such as 0{self.decimal_mark}25"
        hint = "name the positive label" if is_label else "choose the experts' columns"
        if self.limits and not self.limits[0] <= value <= self.limits[1]:
            problem = f"{cell} is outside the range {self.limits[0]:g} to {self.limits[1]:g}"
            if self.options.range:
                return f"{problem}; widen the range" + ("" if is_label else f", or {hint}")
            return f"{problem}; give the range as LOW,HIGH, or {hint}"
        if not self.limits and abs(value) > MAX_MAGNITUDE:
            return f"{text} exceeds the largest magnitude, {MAX_MAGNITUDE:g}; use larger units"
        name = self.options.loss
        return (
            f"{cell} is outside the domain of the {name} loss; it must be {get_loss(name).domain}"
        )
