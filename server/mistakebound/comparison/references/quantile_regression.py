"""Minimizes a sum of piecewise linear losses, which is a linear program.

The method is that of Portnoy and Koenker, "The Gaussian hare and the Laplacian tortoise" (1997):
an interior-point method, on a problem in which the rows far from the fit are merged.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from ..recurrences import Array
from .least_squares import (
    compress_rows,
    compute_column_norms,
    solve_least_squares,
    solve_on_simplex,
)

_TOLERANCE, _SAMPLE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-9, 1e-3, 1e-13
_MAX_ITERATIONS, _MAX_REDUCED_ITERATIONS, _REFINEMENT_STEPS = 200, 40, 3
_MIN_ROWS_TO_MERGE = 5000
_PENALTY = 4
"""Exceeds every Lagrange multiplier of a normalized problem, so the penalty is exact."""
_SIGNS = np.array([[1.0], [-1.0]])

_ModelSolver = Callable[[Array, Array, Array], Array]
"""Like `solve_least_squares`, under a problem's constraints."""


class QuantileProblem(NamedTuple):
    """With r = offsets + design·x, a row costs slopes·r if r > 0, and (slopes - 1)·r otherwise."""

    design: Array
    offsets: Array
    slopes: Array

    def select_rows(self, indices: Array) -> Self:
        """Returns the problem with only the rows at `indices`."""
        return type(self)(*(part[indices] for part in self))

    def append_rows(self, *others: Self) -> Self:
        """Returns the problem with the rows of `others` as well."""
        return type(self)(*map(np.concatenate, zip(self, *others, strict=True)))

    def compute_loss(self, residuals: Array) -> float:
        """Returns the total cost of `residuals`, which has a value for each row."""
        return float(residuals @ (self.slopes - (residuals < 0)))


def minimize_unconstrained(problem: QuantileProblem) -> Array | None:
    """Returns the best x, or None if it is not found. The design must have orthonormal columns."""
    design, offsets, slopes = problem
    start = -offsets @ design
    residuals = offsets + design @ start
    if not (scale := abs(residuals).sum()):
        return np.asarray(start)
    problem = QuantileProblem(design, residuals / scale, slopes)
    x = _minimize(
        problem, problem.select_rows(np.arange(0)), np.zeros(len(start)), solve_least_squares
    )
    return None if x is None else start + scale * x


def minimize_on_simplex(problem: QuantileProblem) -> Array | None:
    """Returns the best x with x ≥ 0 and sum(x) ≤ 1, or None. Overwrites the design."""
    design, offsets, slopes = problem
    scale, count = abs(offsets).sum(), design.shape[1]
    # After this, the offsets and each column have a 1-norm of at most 1.
    bounds = np.maximum(1, np.sqrt(len(design) * np.einsum("ij,ij->j", design, design)) / scale)
    design /= scale * bounds
    constraints = QuantileProblem(
        _PENALTY * np.vstack([-np.eye(count), 1 / bounds]),
        np.append(np.zeros(count), -_PENALTY),
        np.ones(count + 1),
    )

    def solve_model(matrix: Array, residuals: Array, x: Array) -> Array:
        weights = np.append(x / bounds, 1 - x @ (1 / bounds)).clip(min=0)
        matrix = np.column_stack([matrix * bounds, np.zeros(len(matrix))])
        return np.asarray(
            solve_on_simplex(matrix, residuals, weights / weights.sum())[:-1] * bounds
        )

    start = np.full(count, 1 / (count + 1))
    x = _minimize(QuantileProblem(design, offsets / scale, slopes), constraints, start, solve_model)
    return None if x is None else x / bounds


def _minimize(
    problem: QuantileProblem, constraints: QuantileProblem, x: Array, solve_model: _ModelSolver
) -> Array | None:
    """Solves with the rows near a rough fit, and with more until the merged rows keep sign."""
    design, offsets, _ = problem
    row_count, column_count = design.shape
    near_count = int(1.5 * (row_count * column_count) ** 0.5) + 20 * column_count
    if row_count > max(_MIN_ROWS_TO_MERGE, 2 * near_count):
        sample = np.random.default_rng(0).choice(row_count, near_count, replace=False)
        reduced = problem.select_rows(sample).append_rows(constraints)
        rough, _ = _run_interior_point(reduced, x, _SAMPLE_TOLERANCE, _MAX_REDUCED_ITERATIONS)
        rough, residuals = _refine_fit(problem, rough, 2 * near_count, solve_model)
        is_positive, is_near = residuals > 0, np.zeros(row_count, bool)
        distances = residuals**2 / np.vecdot(design, design)
        is_converged = True
        while is_converged and 2 * near_count < row_count:
            is_near[np.argpartition(distances, near_count)[:near_count]] = True
            merged = _merge_rows(problem, ~is_near & is_positive, ~is_near & ~is_positive)
            reduced = problem.select_rows(np.flatnonzero(is_near)).append_rows(merged, constraints)
            solution, is_converged = _run_interior_point(
                reduced, rough, _TOLERANCE, _MAX_REDUCED_ITERATIONS
            )
            # Merging never raises the loss, so it is exact if it does not lower that of `solution`.
            residuals = offsets + design @ solution
            is_crossed = ~is_near & ((residuals > 0) != is_positive)
            allowed_gap = _TOLERANCE * problem.compute_loss(residuals) + _ABSOLUTE_TOLERANCE
            if is_converged and abs(residuals[is_crossed]).sum() <= allowed_gap:
                return solution
            is_close = is_crossed.sum() < near_count
            is_near |= is_crossed & is_close
            near_count = near_count * 3 // 2 if is_close else near_count * 4
    x, is_converged = _run_interior_point(
        problem.append_rows(constraints), x, _TOLERANCE, _MAX_ITERATIONS
    )
    return x if is_converged else None


def _refine_fit(
    problem: QuantileProblem, x: Array, near_count: int, solve_model: _ModelSolver
) -> tuple[Array, Array]:
    """Returns x and its residuals after Newton steps that smooth the kinks of `near_count` rows."""
    design, offsets, slopes = problem
    residuals = offsets + design @ x
    for _ in range(_REFINEMENT_STEPS):
        near = np.argpartition(abs(residuals), near_count)[:near_count]
        if not (width := 2 * abs(residuals[near]).max()):
            break
        gradient = (slopes - 0.5 + (residuals / width).clip(-0.5, 0.5)) @ design
        matrix = compress_rows(design[near]) / width**0.5
        step = solve_model(matrix, np.linalg.lstsq(matrix.T, gradient)[0], x)
        changes = design @ step
        length = min((1, 0.5, 0.1, 0), key=lambda t: problem.compute_loss(residuals + t * changes))
        x, residuals = x + length * step, residuals + length * changes
    return x, residuals


def _merge_rows(
    problem: QuantileProblem, is_positive: Array, is_negative: Array
) -> QuantileProblem:
    """Returns two rows with the same cost as the selected ones, while those keep their signs."""
    factors = np.array([is_positive * problem.slopes, is_negative * (1 - problem.slopes)])
    return QuantileProblem(factors @ problem.design, factors @ problem.offsets, np.array([1, 0]))


def _run_interior_point(
    problem: QuantileProblem, x: Array, tolerance: float, max_iterations: int
) -> tuple[Array, bool]:
    """Runs Mehrotra's predictor-corrector method from `x`.

    Returns the last iterate, and whether its relative duality gap is within `tolerance`.
    `parts` holds the positive and the negative part of each residual. `slacks` holds the distances
    from each row's dual variable to its bounds, slopes and slopes - 1.
    """
    design, offsets, slopes = problem
    residuals = offsets + design @ x
    barrier = np.median(abs(residuals)) + 0.1 / len(design)
    parts = barrier + (np.hypot(residuals, 2 * barrier) + _SIGNS * residuals) / 2
    slacks = barrier / parts
    for _ in range(max_iterations):
        duals, loss = slopes - slacks[0], problem.compute_loss(residuals)
        infeasibility = duals @ design
        gap = loss - duals @ residuals + abs(infeasibility) @ np.maximum(abs(x), min(1, loss))
        if min(gap, loss) <= tolerance * loss + _ABSOLUTE_TOLERANCE:
            return x, True
        if not np.isfinite(gap + (slacks / parts).sum()):
            break
        system = _NewtonSystem(design, residuals, infeasibility, parts, slacks)
        _, part_step, slack_step = system.solve(np.zeros_like(parts))
        complementarity = np.vdot(parts, slacks)
        predicted = np.vdot(
            parts + _find_step_length(parts, part_step) * part_step,
            slacks + _find_step_length(slacks, slack_step) * slack_step,
        )
        barrier = (predicted / complementarity) ** 3 * complementarity / parts.size
        step, part_step, slack_step = system.solve(barrier - part_step * slack_step)
        length = _find_step_length(parts, part_step)
        x, parts = x + length * step, parts + length * part_step
        slacks = slacks + _find_step_length(slacks, slack_step) * slack_step
        residuals = offsets + design @ x
    return x, False


class _NewtonSystem:
    """The optimality conditions, linearized at one iterate of `_run_interior_point`."""

    def __init__(
        self, design: Array, residuals: Array, infeasibility: Array, parts: Array, slacks: Array
    ) -> None:
        self._design, self._residuals, self._infeasibility = design, residuals, infeasibility
        self._parts, self._slacks, self._ratios = parts, slacks, parts / slacks
        self._weights = 1 / self._ratios.sum(axis=0)
        # The normal equations tend to singular ones if the optimum is not unique.
        factor = compress_rows(design * np.sqrt(self._weights)[:, None])
        norms = compute_column_norms(factor)
        self._inverse = np.linalg.pinv(factor / norms, 1e-15) / norms[:, None]

    def solve(self, products: Array) -> tuple[Array, Array, Array]:
        """Returns the steps of x, `parts` and `slacks` toward `parts`·`slacks` = `products`."""
        targets = products / self._slacks
        errors = self._residuals - targets[0] + targets[1]
        gradient = self._infeasibility + (self._weights * errors) @ self._design
        step = self._inverse @ (-gradient @ self._inverse)
        slack_step = -_SIGNS * (self._weights * (self._design @ step + errors))
        return step, targets - self._parts - self._ratios * slack_step, slack_step


def _find_step_length(values: Array, step: Array) -> float:
    """Returns a length of at most 1 at which `step` keeps `values` positive."""
    return 0.99 / max(0.99, -float((step / values).min()))
