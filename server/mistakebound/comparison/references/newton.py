"""Minimizes any convex loss over combinations of experts, from its values and derivatives alone.

The loss may have kinks, so Newton's method runs on its mean over an interval around each
prediction. The intervals shrink until the duality gap of the loss itself is small.
"""

from typing import NamedTuple

import numpy as np

from mistakebound.losses import Loss

from ..recurrences import Array
from .least_squares import compress_rows, solve_least_squares, solve_on_simplex

_TOLERANCE = 1e-8
_MAX_ROUNDING = 1e-6
"""The gap may also be as large as the effect of rounding the predictions, up to this share."""
_NEGLIGIBLE = 1e-13
"""A gap this small, relative to the loss and the errors of `offsets`, is always accepted."""
_MAX_ITERATIONS, _MAX_BISECTIONS = 1000, 60
_SHRINK_FACTOR = 0.1
_MIN_CURVATURE = 1e-10
"""Relative to that of a typical kink. It keeps a step finite where the loss is linear."""


class _Derivatives(NamedTuple):
    """For each row: the loss's derivatives at the ends of its interval, and their mean on it."""

    lower: Array
    upper: Array
    mean: Array
    widths: Array
    positions: Array
    """The relative position of the prediction in the interval."""


class SmoothedNewton:
    """Minimizes `loss` on `labels` over x, for the predictions `offsets` + `design`·x.

    If `hull` is given, x is in the simplex, and `hull` has the least and the greatest forecast of
    each row, outside which the loss is never evaluated. Otherwise `design` must be orthonormal.
    """

    def __init__(
        self, loss: Loss, design: Array, offsets: Array, labels: Array, hull: Array | None = None
    ) -> None:
        self._loss, self._design, self._offsets = loss, design, offsets
        self._labels, self._hull = labels, hull

    def minimize(self, x: Array) -> Array | None:
        """Returns the optimum, starting from `x`, or None if the duality gap stays large."""
        loss, design, labels = self._loss, self._design, self._labels
        predictions = self._clip(self._offsets + design @ x)
        width = float(abs(predictions - labels).mean())
        initial_total = abs(loss.evaluate(self._offsets, labels)).sum()
        initial_error = abs(self._offsets - labels).mean()
        for _ in range(_MAX_ITERATIONS):
            predictions = self._clip(self._offsets + design @ x)
            total = abs(loss.evaluate(predictions, labels)).sum()
            slopes = loss.differentiate(predictions, labels)
            negligible = _NEGLIGIBLE * min(initial_total, initial_error * abs(slopes).sum())
            rounding = np.finfo(float).eps * abs(slopes * predictions).sum()
            if total <= negligible + rounding < np.inf or not np.any(slopes):
                return x
            allowed_gap = _TOLERANCE * total + negligible + min(rounding, _MAX_ROUNDING * total)
            smoothed = self._differentiate(predictions, width)
            curvatures = np.nan_to_num((smoothed.upper - smoothed.lower) / smoothed.widths)
            curvatures += _MIN_CURVATURE * np.median(abs(slopes[slopes != 0])) / width
            if not np.isfinite(total + smoothed.mean.sum() + curvatures.sum()):
                return None
            step = self._compute_step(x, smoothed.mean, curvatures)
            changes = design @ step
            # The step's optimality conditions make these a solution of the dual problem, provided
            # that each is a derivative of the loss within its row's interval.
            duals = smoothed.mean + curvatures * changes
            excess = abs(duals - duals.clip(smoothed.lower, smoothed.upper)) @ (smoothed.widths > 0)
            solver_gap = excess * abs(predictions - labels).mean() + abs(duals @ changes)
            smoothing_gap = abs(duals - slopes) @ smoothed.widths
            if solver_gap + smoothing_gap <= allowed_gap:
                return x
            if solver_gap < 0.01 * smoothing_gap:
                # Predicts the next optimum: a row near a kink approaches it as the width shrinks.
                interpolated = smoothed.upper + smoothed.positions * (
                    smoothed.lower - smoothed.upper
                )
                targets = smoothed.mean + (1 - _SHRINK_FACTOR) * (smoothed.mean - interpolated)
                step, width = self._compute_step(x, targets, curvatures), width * _SHRINK_FACTOR
            x = x + self._search_line(predictions, design @ step, width) * step
        return None

    def _clip(self, predictions: Array) -> Array:
        return predictions if self._hull is None else predictions.clip(*self._hull)

    def _differentiate(self, predictions: Array, width: float) -> _Derivatives:
        loss, labels = self._loss, self._labels
        widths, positions = np.array(width), np.array(0.5)
        if self._hull is not None:
            low, high = self._hull
            widths = np.minimum(width, (high - low) / 2)
            positions = (predictions - low) / np.maximum(high - low, np.finfo(float).tiny)
        starts = self._clip(predictions - widths * positions)
        stops = self._clip(starts + widths)
        lower, upper = loss.differentiate(starts, labels), loss.differentiate(stops, labels)
        chords = (loss.evaluate(stops, labels) - loss.evaluate(starts, labels)) / (stops - starts)
        # Clipping removes rounding errors where the loss is linear, and NaN at a width of 0.
        mean = np.fmin(np.fmax(chords, lower), upper)
        return _Derivatives(lower, upper, mean, stops - starts, positions)

    def _compute_step(self, x: Array, slopes: Array, curvatures: Array) -> Array:
        """Minimizes the quadratic model with these `slopes` and `curvatures` for the rows."""
        rows = np.column_stack([self._design, slopes / curvatures])
        rows *= np.sqrt(curvatures)[:, None]
        factor = compress_rows(rows)
        solve = solve_least_squares if self._hull is None else solve_on_simplex
        return solve(factor[:, :-1], factor[:, -1], x)

    def _search_line(self, predictions: Array, changes: Array, width: float) -> float:
        """Returns a step length of at most 1 near the minimum of the smoothed loss."""

        def compute_slope(length: float) -> float:
            moved = self._clip(predictions + length * changes)
            return float(self._differentiate(moved, width).mean @ changes)

        low, high, length, threshold = 0.0, 1.0, 1.0, -0.1 * compute_slope(0)
        for _ in range(_MAX_BISECTIONS if threshold > 0 else 0):
            slope = compute_slope(length)
            if abs(slope) <= threshold or (slope < 0 and length == 1):
                return length
            low, high = (length, high) if slope < 0 else (low, length)
            length = (low + high) / 2
        return low
