"""The experts of a dataset, whose forecasts may be missing and may have any scale."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.coercion import coerce_floats, coerce_sequence

from .builtin.experts import Forecasters
from .points import MAX_MAGNITUDE


def fill_missing_forecasts(forecasts: NDArray[Any]) -> NDArray[Any]:
    """Returns `forecasts` with each NaN replaced by the mean of the other values in its row."""
    if not np.isnan(forecasts.sum()):
        return forecasts
    return np.where(np.isnan(forecasts), np.nanmean(forecasts, axis=-1, keepdims=True), forecasts)


def compute_votes(weights: NDArray[Any], forecasts: NDArray[Any]) -> Any:
    """Returns each row's mean of `forecasts` under `weights`, and the weights that it used.

    A forecast of NaN gets no weight. If that leaves none, the other forecasts get equal weights.
    Signed weights cannot be renormalized, so they share the missing weight equally instead.
    """
    if np.isnan(forecasts.sum()):
        is_awake = ~np.isnan(forecasts)
        missing = (weights * ~is_awake).sum(axis=-1, keepdims=True)
        is_signed, weights = weights.min(axis=-1, keepdims=True) < 0, weights * is_awake
        shared = weights + is_awake * missing / is_awake.sum(axis=-1, keepdims=True)
        weights = np.where(is_signed | ~weights.any(axis=-1, keepdims=True), shared, weights)
        forecasts = np.where(is_awake, forecasts, 0)
    weights = weights / weights.sum(axis=-1, keepdims=True)
    return np.vecdot(weights, forecasts), weights


class DatasetForecasters(Forecasters):
    """A number of `experts` whose advice is a number, in [0, 1] if `is_bounded`, or None.

    An expert that advises None is asleep. It gets no weight in a vote, and as a hypothesis it
    predicts the mean advice of the experts that are awake.
    """

    def __init__(self, experts: int, is_bounded: bool) -> None:
        super().__init__(experts)
        self.spec = f"experts:{experts}"
        self.low = 0 if is_bounded else -MAX_MAGNITUDE
        self.high = 1 if is_bounded else MAX_MAGNITUDE

    def read_point(self, x: Any) -> tuple[Any, ...]:
        items = coerce_sequence(x) or ()
        awake = [item for item in items if item is not None]
        advice = coerce_floats(awake, len(awake)) if len(items) == self.width else None
        if not advice or min(advice) < self.low or max(advice) > self.high:
            form = f"a list of {self.width} numbers from {self.low:g} to {self.high:g}"
            raise self.create_form_error("point", x, f"{form}, of which all but one may be null")
        return tuple(item if item is None else float(item) for item in items)

    def evaluate(self, h: int, x: tuple[Any, ...]) -> float:
        return float(self.column(x)[h] if x[h] is None else x[h])

    def column(self, x: Any) -> NDArray[Any]:
        return fill_missing_forecasts(self.get_advice(x))

    def get_advice(self, x: Any) -> NDArray[Any]:
        return super().column(x)

    def vote(self, weights: NDArray[Any], x: Any) -> float:
        p = compute_votes(weights, self.get_advice(x))[0]
        return math.nan if math.isnan(p) else min(max(float(p), self.low), self.high)
