"""Chooses the label, the inputs and the dates among the columns of a table."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.errors import BadInput
from mistakebound.game.arena import MAX_NUMBERS_PLAYED
from mistakebound.game.rules import MAX_ROUNDS

from .column_roles import Exclusion, find_exclusions
from .dataset import DatasetOptions, InputKind
from .label_codes import holds_categories, infer_label_codes
from .schema import Schema


class ColumnSelection(NamedTuple):
    """The role of each column of a table, by its index. A loss matrix has no `label`."""

    label: int | None
    inputs: list[int]
    exclusions: dict[int, Exclusion]
    codes: dict[str, int]
    """The value of each category of the label, in lower case; {} if the labels are numbers."""
    categorical: set[int]
    """The columns that hold those categories."""
    undecided: set[int]
    """The inputs that may hold categories or numbers, since their sample is empty."""
    category_values: dict[str, float]
    """The number that each category stands for: one end of the range."""

    def get_dates(self) -> list[int]:
        """Returns the date columns."""
        return sorted(c for c, reason in self.exclusions.items() if reason is Exclusion.DATE)

    def get_played(self) -> list[int]:
        """Returns the inputs, followed by the label if there is one."""
        return self.inputs if self.label is None else [*self.inputs, self.label]


class TableValues(NamedTuple):
    """The selected columns in the table's order and units.

    A missing value is NaN, and a cell that is not a number or a category is infinity.
    """

    points: NDArray[np.float64]
    labels: NDArray[np.float64]
    dates: dict[int, Any]
    """The date columns as Arrow strings, by column index."""
    decimal_mark: str
    is_shared: bool = False
    """Whether `points` is the caller's memory, which must not be modified."""


def select_columns(schema: Schema, options: DatasetOptions) -> ColumnSelection:
    """Assigns the roles of the columns of `schema` under `options`. Raises BadInput."""
    label = None if options.loss_matrix else schema.find_column(options.label)
    schema.check_summary_rows()
    codes = {} if label is None else infer_label_codes(schema, label, options)
    others = [column for column in range(len(schema.header)) if column != label]
    categorical = {
        c for c in others if codes and holds_categories(schema, c, codes, options.input_kind)
    }
    are_features = options.input_kind is InputKind.FEATURES
    candidates = [column for column in others if column not in categorical]
    reasons = find_exclusions(
        schema, candidates, None if are_features or codes else label, are_features
    )
    inputs = [column for column in others if column not in reasons]
    if options.columns is not None:
        inputs = list(dict.fromkeys(map(schema.find_column, options.columns)))
    if label in inputs:
        raise BadInput(f"{schema.get_column_name(label)!r} is the label, so it cannot be an expert")
    require_inputs(schema, inputs, label)
    exclusions = {c: reasons.get(c, Exclusion.NOT_SELECTED) for c in {*others} - {*inputs}}
    categorical &= {*inputs}
    if codes and label is not None:
        categorical.add(label)
    undecided = {column for column in inputs if codes and not schema.get_sample_cells(column)}
    limits = (0, 1) if are_features else options.range or (0, 1)
    values = {word: float(limits[y]) for word, y in codes.items()}
    return ColumnSelection(label, inputs, exclusions, codes, categorical, undecided, values)


def require_inputs(schema: Schema, inputs: list[int], label: int | None) -> None:
    """Raises BadInput if `inputs` is empty."""
    if not inputs:
        other = "" if label is None else f" other than the label {schema.get_column_name(label)!r}"
        raise BadInput(f"there is no column of numbers{other}")


def compute_max_rows(input_count: int) -> int:
    """Returns the largest number of rows that can be played with `input_count` inputs."""
    return min(MAX_ROUNDS, MAX_NUMBERS_PLAYED // input_count)


def check_row_count(row_count: int, input_count: int) -> None:
    """Raises BadInput if `row_count` rows of `input_count` inputs exceed the limits."""
    if row_count > (max_rows := compute_max_rows(input_count)):
        raise BadInput(f"the limit for {input_count} columns is {max_rows} rows")
