"""A dataset, the options under which it is read, and the call that reads one from a file."""

import math
from collections.abc import Sequence
from enum import StrEnum
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.coercion import coerce_floats
from mistakebound.common.compression import decompress
from mistakebound.common.errors import BadInput
from mistakebound.common.file_io import require_path
from mistakebound.game.rules import Rules
from mistakebound.losses import get_loss

from .number_format import DECIMAL_MARKS
from .summary import DatasetSummary

_MAX_FILE_BYTES = 2**32


class InputKind(StrEnum):
    """What the input columns hold. The value is the class family that plays them."""

    FORECASTS = "experts"
    """Predictions of the label, within its range."""
    FEATURES = "stumps"
    """Any finite numbers."""


class DatasetOptions(NamedTuple):
    """How to interpret a dataset. `api.compare` documents the options."""

    label: Any = None
    """A column's name. For data in memory, it may be a column's index, or the labels themselves."""
    columns: Sequence[str | int] | None = None
    """The names or indices of the input columns. None selects every column of numbers."""
    range: tuple[float, float] | None = None
    positive: str | None = None
    input_kind: InputKind = InputKind.FORECASTS
    decimal_mark: str | None = None
    keep_order: bool = False
    loss: str = "absolute"
    """The loss function, whose domain the values must be in."""
    loss_matrix: bool = False

    @classmethod
    def parse(
        cls,
        spec: object,
        label: Any,
        experts: Sequence[str | int] | None,
        range: Sequence[float] | None,
        positive: str | None,
        decimal: str | None,
        keep_order: bool,
        loss: str = "absolute",
        loss_matrix: bool = False,
    ) -> Self:
        """Validates the arguments of `api.compare` that have these names. Raises BadInput."""
        family = str(spec or InputKind.FORECASTS).strip().lower().partition(":")[0]
        if family not in tuple(InputKind):
            raise BadInput(f"with data, the class is experts or stumps, not {str(spec)!r}")
        low, high = (0, 1) if range is None else coerce_floats(range, 2) or (0, 0)
        if not 0 < high - low < 1e100:
            raise BadInput("the range is two numbers, the lower one first")
        if decimal not in (None, *DECIMAL_MARKS):
            raise BadInput(f"decimal must be '.' or ',', not {decimal!r}")
        names = experts.split(",") if isinstance(experts, str) else experts
        options = cls(
            label=int(label) if isinstance(label, Integral) else label,
            columns=None if names is None else list(map(_parse_column_key, names)),
            range=None if range is None else (low, high),
            positive=None if positive is None else str(positive),
            input_kind=InputKind(family),
            decimal_mark=decimal,
            keep_order=keep_order,
            loss=str(loss),
            loss_matrix=loss_matrix,
        )
        options.check_consistency()
        return options

    def check_consistency(self) -> None:
        """Raises BadInput if the label is missing, or if two options contradict each other."""
        if self.loss_matrix:
            if self.label is not None or self.positive is not None:
                raise BadInput("a loss matrix has no labels, so it takes no label or positive")
            if self.input_kind is InputKind.FEATURES:
                raise BadInput("a loss matrix holds the losses of experts, so it cannot be stumps")
        elif self.label is None:
            raise BadInput(
                "name the column that holds the labels with --label, "
                "or give --loss-matrix if the columns are the experts' losses"
            )
        else:
            get_loss(self.loss)
        # Subtracting the low end would change these losses, and not only their scale.
        if self.range and self.range[0] and (self.loss_matrix or self.loss == "percentage"):
            subject = "a loss matrix" if self.loss_matrix else "the percentage loss"
            raise BadInput(
                f"{subject} cannot take a range that starts at {self.range[0]:g}; "
                "omit the range, or start it at 0"
            )


def _parse_column_key(key: object) -> str | int:
    return int(key) if isinstance(key, Integral) else str(key)


class Dataset(NamedTuple):
    """The inputs in `points` and the `labels`, one row for each example.

    A missing forecast is NaN. The last rows of `points` may have no label. If `summary` has a
    range, labels and forecasts are rescaled from it to [0, 1]; features never are.
    """

    points: NDArray[np.float64]
    labels: NDArray[np.float64]
    input_kind: InputKind
    summary: DatasetSummary
    dates: Any = None
    """An Arrow table of the date columns, as text, with a row for each of `points`; or None."""

    def infer_rules(self) -> dict[str, Any]:
        """Returns the rules under which every labeled row is played, by their keys."""
        labels = "real" if (self.labels % 1).any() else "binary"
        rules = {
            "class": f"{self.input_kind}:{self.points.shape[1]}",
            "rounds": len(self.labels),
            "agnostic": True,
            "labels": labels if self.summary["range"] else "unbounded",
            "dataset": True,
        }
        is_loss_matrix = self.summary["label"] is None
        return rules | {"predictions": "proper", "loss": "linear"} if is_loss_matrix else rules

    def compute_forfeit_score(self, rules: Rules) -> float:
        """Returns a learner's score for a forfeit under `rules`: the loss of the worst predictions.

        If the rules allow any prediction, it is the worst among those within the data's range.
        """
        if math.isfinite(rules.max_loss):
            return rules.get_forfeit_score("learner")
        points, labels = self.points[: rules.rounds], self.labels[: rules.rounds]
        extremes = [0.0, 1.0]
        if rules.labels == "unbounded":
            extremes = [min(np.nanmin(points), labels.min()), max(np.nanmax(points), labels.max())]
        losses = rules.loss_function.compute_losses(extremes, labels[:, None])
        return float((losses.max(axis=1) - losses.min(axis=1).clip(max=0)).sum())


def read_dataset(path: Path, options: DatasetOptions) -> Dataset:
    """Reads the CSV file at `path`, which may be compressed, according to `options`.

    Raises BadInput, with the line number of an invalid value.
    """
    # These modules import this one, and Arrow, which is slow to import.
    from .builder import build_dataset
    from .column_selection import select_columns
    from .csv_header import infer_schema
    from .csv_values import read_csv_values

    options.check_consistency()
    if not isinstance(label := options.label, str | int | None):
        raise BadInput(f"with a file, label is a column's name, not a {type(label).__name__}")
    require_path(path)
    try:
        with decompress(path, _MAX_FILE_BYTES) as plain_path:
            if plain_path.stat().st_size > _MAX_FILE_BYTES:
                raise BadInput(f"it is larger than the limit of {_MAX_FILE_BYTES} bytes")
            schema = infer_schema(plain_path, label if isinstance(label, str) else None)
            selection = select_columns(schema, options)
            values = read_csv_values(schema, selection, options.decimal_mark)
            return build_dataset(schema, selection, values, options)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror or error}") from None
    except BadInput as error:
        raise BadInput(f"{path.name}: {error}") from None
