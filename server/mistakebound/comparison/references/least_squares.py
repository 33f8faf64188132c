"""Least squares on tall matrices, and over the simplex."""

from contextlib import suppress

import numpy as np

from ..recurrences import Array

_MAX_GRAM_CONDITION = 1e8
_ROWS_PER_BLOCK = 2048


def compute_column_norms(matrix: Array) -> Array:
    """Returns the Euclidean norm of each column, or 1 if it is 0, for use as a divisor."""
    norms = np.linalg.norm(matrix, axis=0)
    return np.where(norms > 0, norms, 1)


def compress_rows(matrix: Array) -> Array:
    """Returns a matrix R that is at most square, with |R x| = |`matrix` x| for every x."""
    gram = matrix.T @ matrix
    norms = np.sqrt(gram.diagonal())
    divisors = np.where(norms > 0, norms, 1)
    with suppress(np.linalg.LinAlgError):
        values, vectors = np.linalg.eigh(gram / divisors / divisors[:, None] + np.diag(norms == 0))
        if values[-1] < values[0] * _MAX_GRAM_CONDITION:
            return np.asarray((vectors * np.sqrt(values)).T * norms)
    # QR is several times slower, but does not square the condition number.
    factor = matrix[:0]
    for start in range(0, len(matrix), _ROWS_PER_BLOCK):
        rows = np.vstack([factor, matrix[start : start + _ROWS_PER_BLOCK]])
        factor = np.asarray(np.linalg.qr(rows, "r"))
    return factor


def solve_least_squares(matrix: Array, residuals: Array, x: Array | None = None) -> Array:
    """Returns the step from any `x` that minimizes |`residuals` + `matrix`·step|."""
    norms = compute_column_norms(matrix)
    return np.asarray(np.linalg.lstsq(matrix / norms, -residuals, 1e-14)[0] / norms)


def solve_on_simplex(matrix: Array, residuals: Array, x: Array) -> Array:
    """Returns the best such step among those that keep `x` at least 0, with a sum of 1.

    This is Wolfe's algorithm for the point of least norm in a polytope.
    """
    points = matrix + (residuals - matrix @ x)[:, None]
    weights = _minimize_on_face(points, x, x > 0)
    while True:
        nearest = points @ weights
        directions = points - nearest[:, None]
        slopes = np.where(weights > 0, 0, nearest @ directions / compute_column_norms(directions))
        if slopes.min() >= 0:
            return np.asarray(weights - x)
        support = weights > 0
        support[slopes.argmin()] = True
        candidate = _minimize_on_face(points, weights, support)
        if not np.linalg.norm(points @ candidate) < np.linalg.norm(nearest):
            return np.asarray(weights - x)  # The slope was a rounding error.
        weights = candidate


def _minimize_on_face(points: Array, weights: Array, support: Array) -> Array:
    """Moves toward the least norm in the affine hull of `support`, dropping blocking columns."""
    while True:
        pivot = int(weights.argmax())
        others = np.flatnonzero(support & (np.arange(len(weights)) != pivot))
        step = np.zeros(len(weights))
        step[others] = solve_least_squares(points[:, others] - points[:, [pivot]], points @ weights)
        step[pivot] = -step.sum()
        blocking = np.flatnonzero(weights + step < 0)
        if not len(blocking):
            return np.asarray(weights + step)
        lengths = weights[blocking] / -step[blocking]
        weights = np.maximum(weights + lengths.min() * step, 0)
        dropped = blocking[lengths.argmin()]
        weights[dropped], support[dropped] = 0, False
