"""Validates the forecasts and the labels of rows that arrive after the experts are known."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import pluralize
from mistakebound.game.rules import Rules

from .memory_rows import read_rows_in_memory
from .memory_tables import format_row

Array = NDArray[np.float64]


def read_forecasts(rows: Any, experts: Sequence[str], rules: Rules) -> Array:
    """Returns the forecasts of `experts` in `rows`. Raises BadInput unless `rules` allow them."""
    _, forecasts = read_rows_in_memory(rows, experts)
    if (is_empty := np.isnan(forecasts).all(axis=1)).any():
        raise BadInput(f"{format_row(int(is_empty.argmax()))}: every expert's forecast is missing")
    _check_values(forecasts, experts, rules, rules.loss_function.accepts_predictions)
    return forecasts


def read_labels(labels: Any, row_count: int, rules: Rules) -> Array:
    """Returns `labels`, a number or a sequence. Raises BadInput unless there are `row_count`."""
    try:
        column = np.asanyarray(labels).reshape(-1, 1)
    except ValueError:  # The nested sequences differ in length.
        raise BadInput("labels must be one number for each row") from None
    if len(column) != row_count:
        raise BadInput(f"got {pluralize(len(column), 'label')} for {pluralize(row_count, 'row')}")
    _, values = read_rows_in_memory(column, ["label"])
    if (is_missing := np.isnan(values)).any():
        raise BadInput(f"{format_row(int(is_missing.argmax()))}: the label is missing")
    _check_values(values, ["label"], rules, rules.loss_function.accepts_labels)
    return values[:, 0]


def _check_values(
    values: Array, names: Sequence[str], rules: Rules, is_in_domain: Callable[[Array], Any]
) -> None:
    is_valid = is_in_domain(values) & (abs(values) <= rules.limits[1]) | np.isnan(values)
    if not is_valid.all():
        row, column = np.argwhere(~is_valid)[0].tolist()
        requirement = rules.loss_function.domain
        if is_in_domain(values[row, column]):
            requirement = f"at most {rules.limits[1]:g} in magnitude"
        location = f"{format_row(row)}, column {names[column]!r}"
        raise BadInput(f"{location}: {values[row, column]:.15g} must be {requirement}")
