"""Finds the best fixed convex and linear combinations of experts in hindsight."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mistakebound.losses import Loss

from ..recurrences import Array
from .least_squares import compress_rows, solve_least_squares, solve_on_simplex
from .newton import SmoothedNewton
from .quantile_regression import QuantileProblem, minimize_on_simplex, minimize_unconstrained

_RANK_TOLERANCE = 3e-14
"""A combination this small, relative to its experts' forecasts, is taken for a rounding error."""
_PERFECT_FIT = 1e-12
"""So are residuals this small, relative to the best expert's."""


class Combination(NamedTuple):
    """The total `loss` of the experts' fixed `weights`."""

    loss: float
    weights: Array


class CombinationProblem:
    """Combines `forecasts` to predict `labels` under `loss`. `anchor` indexes the best expert.

    Predictions are written as the anchor's forecasts plus `_columns`·x. A column holds an expert's
    difference from the anchor if that is smaller than its forecasts, so a common offset cancels.
    """

    def __init__(self, loss: Loss, forecasts: Array, labels: Array, anchor: int) -> None:
        self._loss, self._forecasts, self._labels, self._anchor = loss, forecasts, labels, anchor
        self._base = base = forecasts[:, anchor].copy()
        self._unit = np.eye(1, forecasts.shape[1], anchor)[0]
        self._shifts = (2 * base @ forecasts > base @ base) * (1 - self._unit)
        table = np.multiply.outer(base, np.append(self._shifts, 0))
        self._columns, self._errors = table[:, :-1], base - labels
        np.subtract(forecasts, self._columns, out=self._columns)
        table[:, -1] = self._errors
        if loss.is_piecewise_linear:  # Scales each row so that its two slopes differ by 1.
            distances = 1 + abs(labels)
            below, above = (loss.differentiate(labels + d, labels) for d in (-distances, distances))
            self._slopes = above / (above - below)
            table *= (above - below)[:, None]
            self._errors = table[:, -1].copy()
        self._factor = compress_rows(table)

    def find_best_convex(self) -> Combination | None:
        """Returns the best weights that are at least 0 and sum to 1, or None if not converged."""
        # Column j gives the x at which expert j has all the weight.
        vertices = np.eye(len(self._unit)) - np.outer(self._unit, 1 - self._shifts)
        weights = self._solve_convex(vertices)
        if weights is None:
            return None
        weights = weights.clip(min=0)
        weights /= weights.sum()
        changes = self._columns @ (vertices @ weights)
        return Combination(self._compute_loss(changes, is_convex=True), weights)

    def find_best_linear(self) -> Combination | None:
        """Returns the best weights of any sign and sum, or None if not converged."""
        basis = self._compute_basis()
        if self._loss.is_squared_error or not basis.size:
            x = basis @ solve_least_squares(self._factor[:, :-1] @ basis, self._factor[:, -1])
            changes = self._columns @ x
        else:
            design = self._columns @ basis
            if (coordinates := self._solve_linear(design)) is None:
                return None
            x, changes = basis @ coordinates, design @ coordinates
        weights = x + self._unit * (1 - self._shifts @ x)
        return Combination(self._compute_loss(changes, is_convex=False), weights)

    def _solve_convex(self, vertices: Array) -> Array | None:
        if self._loss.is_squared_error:
            matrix, residuals = self._factor[:, :-1] @ vertices, self._factor[:, -1]
            return np.asarray(self._unit + solve_on_simplex(matrix, residuals, self._unit))
        if self._loss.is_piecewise_linear:
            design = self._columns @ np.delete(vertices, self._anchor, axis=1)
            others = minimize_on_simplex(QuantileProblem(design, self._errors, self._slopes))
            return None if others is None else np.insert(others, self._anchor, 1 - others.sum())
        # Where the experts agree the loss is constant, but its slope can be large enough to harm.
        rows = np.flatnonzero(self._hull[0] < self._hull[1])
        design, hull = (self._columns @ vertices)[rows], self._hull[:, rows]
        solver = SmoothedNewton(self._loss, design, self._base[rows], self._labels[rows], hull)
        return solver.minimize(self._unit) if len(rows) else self._unit

    @cached_property
    def _hull(self) -> Array:
        return np.array([self._forecasts.min(axis=1), self._forecasts.max(axis=1)])

    def _solve_linear(self, design: Array) -> Array | None:
        if self._loss.is_piecewise_linear:
            return minimize_unconstrained(QuantileProblem(design, self._errors, self._slopes))
        solver = SmoothedNewton(self._loss, design, self._base, self._labels)
        return solver.minimize(-self._errors @ design)

    def _compute_basis(self) -> Array:
        """Returns B such that `_columns`·B is an orthonormal basis of the combinations."""
        norms = np.linalg.norm(self._factor[:, :-1], axis=0)
        magnitudes = norms + self._shifts * norms[self._anchor]
        magnitudes[magnitudes == 0] = 1
        _, values, vectors = np.linalg.svd(self._factor[:, :-1] / magnitudes, full_matrices=False)
        is_kept = values > _RANK_TOLERANCE
        return np.asarray((vectors[is_kept] / magnitudes).T / values[is_kept])

    def _compute_loss(self, changes: Array, *, is_convex: bool) -> float:
        """Returns the total loss after adding `changes` to the anchor's forecasts."""
        residuals = self._errors + changes
        if abs(residuals).sum() <= _PERFECT_FIT * abs(self._errors).sum():
            return float(self._loss.evaluate(self._labels, self._labels).sum())
        if self._loss.is_piecewise_linear:
            return float(residuals @ (self._slopes - (residuals < 0)))
        if self._loss.is_squared_error:
            return float(self._loss.compute_losses(residuals, 0).sum())
        predictions = self._base + changes
        if (
            is_convex
        ):  # Near the end of the log loss's domain, one rounding error changes the total.
            predictions = predictions.clip(*self._hull)
        return float(self._loss.evaluate(predictions, self._labels).sum())
