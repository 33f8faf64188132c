"""Builds a dataset from the values of a table: sorts, validates, rescales and summarizes them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes.points import MAX_MAGNITUDE
from mistakebound.common.errors import BadInput

from .cells import has_value, is_number
from .column_roles import Exclusion
from .column_selection import ColumnSelection, TableValues, require_inputs
from .dataset import Dataset, DatasetOptions, InputKind
from .schema import Schema
from .summary import DatasetSummary
from .validation import InputStatistics, Validator, compute_statistics


def build_dataset(
    schema: Schema, selection: ColumnSelection, values: TableValues, options: DatasetOptions
) -> Dataset:
    """Returns the dataset of `values`, the columns of `schema` in `selection`. Raises BadInput."""
    points, labels, row_indices = values.points, values.labels, np.arange(len(values.labels))
    sorted_by = None
    if values.dates and not options.keep_order:
        from .row_order import find_row_order  # Arrow's compute module is slow to import.

        index_dates = {c: values.dates[c] for c in schema.index_columns if c in values.dates}
        if order := find_row_order(schema, index_dates or values.dates):
            row_indices, sorted_by = (
                row_indices[order.indices],
                schema.get_column_name(order.column),
            )
            points, labels = points.take(row_indices, axis=0), labels[row_indices]
    statistics = compute_statistics(points)
    if options.columns is None and (unused := _find_unused(schema, selection, points, statistics)):
        kept = [index for index, column in enumerate(selection.inputs) if column not in unused]
        inputs = [selection.inputs[index] for index in kept]
        require_inputs(schema, inputs, selection.label)
        selection = selection._replace(inputs=inputs, exclusions=selection.exclusions | unused)
        statistics = compute_statistics(points := points.take(kept, axis=1))

    # Last rows that have only a date have nothing to predict from.
    is_blank = statistics.is_row_empty & np.isnan(labels)
    blank_count = int(is_blank[::-1].argmin())
    rows = slice(len(labels) - blank_count)
    points, labels, row_indices = points[rows], labels[rows], row_indices[rows]
    statistics = statistics._replace(missing_counts=statistics.missing_counts - blank_count)

    limits = _get_required_range(selection, options)
    validator = Validator(schema, selection, options, limits, row_indices, values.decimal_mark)
    validator.check_values(points, labels, statistics)
    labels = labels[: validator.count_labeled_rows(labels)]
    if statistics.is_row_empty[rows].any():
        validator.raise_empty_row_error(int(statistics.is_row_empty.argmax()))

    if limits is None:
        low, high = min(statistics.minimum, labels.min()), max(statistics.maximum, labels.max())
        if 0 < (magnitude := max(-low, high)) < 1 / MAX_MAGNITUDE:
            raise BadInput(
                f"the largest magnitude is {magnitude:g}, but must be at least "
                f"{1 / MAX_MAGNITUDE:g}; use smaller units"
            )
        limits = (0, 1) if low >= 0 and high <= 1 else None
    elif limits != (0, 1):
        labels = _rescale(labels, limits, is_shared=True)
        if options.input_kind is InputKind.FORECASTS:
            points = _rescale(points, limits, values.is_shared)

    names = list(map(schema.get_column_name, selection.inputs))
    counts = statistics.missing_counts.tolist()
    summary = DatasetSummary(
        file=schema.source_name,
        rows=len(labels),
        label=None if selection.label is None else schema.get_column_name(selection.label),
        columns=names,
        left_out={
            schema.get_column_name(column): str(reason)
            for column, reason in sorted(selection.exclusions.items())
            if reason is not Exclusion.EMPTY or schema.header[column]
        },
        words=selection.codes,
        range=limits,
        sorted_by=sorted_by,
        held_out=0,
        asleep={name: count for name, count in zip(names, counts, strict=True) if count},
        unlabeled=len(points) - len(labels),
    )
    dates = _create_date_table(schema, values.dates, row_indices) if values.dates else None
    return Dataset(points, labels, options.input_kind, summary, dates)


def _find_unused(
    schema: Schema,
    selection: ColumnSelection,
    points: NDArray[np.float64],
    statistics: InputStatistics,
) -> dict[int, Exclusion]:
    """Returns the inputs that were empty in the sample, and then had no value or mostly text."""
    unused = {}
    for index in np.flatnonzero(statistics.missing_counts).tolist():
        column, value_count = (
            selection.inputs[index],
            len(points) - statistics.missing_counts[index],
        )
        if not value_count:
            unused[column] = Exclusion.EMPTY
        elif statistics.maximum == np.inf and not schema.get_sample_cells(column):
            is_text = 2 * np.isinf(points[:, index]).sum() > value_count
            if is_text and not is_number(next(filter(has_value, schema.iter_cells(column)), "")):
                unused[column] = Exclusion.TEXT
    return unused


def _get_required_range(
    selection: ColumnSelection, options: DatasetOptions
) -> tuple[float, float] | None:
    """Categories and the labels of stumps are bounded, even if `options` has no range."""
    if options.input_kind is InputKind.FEATURES:
        return (0, 1) if selection.codes else options.range or (0, 1)
    return options.range or ((0, 1) if selection.codes else None)


def _rescale(
    values: NDArray[np.float64], limits: tuple[float, float], is_shared: bool
) -> NDArray[np.float64]:
    low, high = limits
    values = np.subtract(values, low, out=None if is_shared else values)
    values /= high - low
    return values


def _create_date_table(schema: Schema, dates: dict[int, Any], row_indices: NDArray[np.intp]) -> Any:
    import pyarrow  # An array of numbers needs no Arrow, which is slow to import.

    from .arrow_arrays import convert_from_numpy

    names = list(map(schema.get_column_name, dates))
    table = pyarrow.Table.from_arrays(list(dates.values()), names)
    return table.take(convert_from_numpy(row_indices))
