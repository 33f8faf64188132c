"""Computes the reference rows of a table of forecasts."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from mistakebound.classes.dataset_forecasters import fill_missing_forecasts
from mistakebound.game.rules import Rules
from mistakebound.losses import Loss

from ..recurrences import Array, SwitchingLoss, iter_blocks
from .combinations import Combination, CombinationProblem

ReferenceKind = Literal["uniform", "best expert", "best convex", "best linear", "best switching"]

MAX_EXPERTS, MAX_OPERATIONS = 300, 10**10
"""The limits on experts, and on rounds × experts², for the convex and the linear row."""


class Reference(NamedTuple):
    """One reference row. `name` is its text in a table, and `loss` its total over all rounds."""

    name: str
    kind: ReferenceKind
    loss: float
    weights: Array | None = None
    """The fixed weight of each expert; None for the best switching sequence."""
    expert: int | None = None
    """The index of the best expert, in that row only."""


def compute_references(
    rules: Rules, forecasts: Array, labels: Array, switches: int
) -> list[Reference]:
    """Returns the reference rows for the first `rules.rounds` of `forecasts` and `labels`.

    `forecasts` has a column for each expert. A NaN counts as the mean of the others in its row.
    The convex and the linear row are omitted if undefined, too large or not converged.
    The last row is the best sequence with `switches`.
    """
    loss, labels = rules.loss_function, np.asarray(labels, float)[: rules.rounds]
    forecasts = fill_missing_forecasts(np.asarray(forecasts, float)[: len(labels)])
    round_count, expert_count = forecasts.shape
    switching = SwitchingLoss(round_count, expert_count, switches)
    for rounds in iter_blocks(round_count, expert_count):
        block = np.ascontiguousarray(forecasts[rounds])
        switching.add_rounds(loss.compute_losses(block, labels[rounds, None]))
    totals = switching.layers[0]
    index, uniform = int(totals.argmin()), np.full(expert_count, 1 / expert_count)
    uniform_loss = float(loss.evaluate(forecasts.mean(axis=1), labels).sum())
    best = Combination(float(totals[index]), np.eye(1, expert_count, index)[0])
    rows = [
        Reference("uniform", "uniform", uniform_loss, uniform),
        Reference("best expert", "best expert", *best, index),
    ]
    is_small = expert_count <= MAX_EXPERTS and round_count * expert_count**2 <= MAX_OPERATIONS
    if is_small and not loss.is_linear:
        with np.errstate(all="ignore"):  # The solvers check their results.
            rows += _iter_combinations(loss, forecasts, labels, best)
    return [*rows, Reference("best switching", "best switching", switching.get_loss())]


def _iter_combinations(
    loss: Loss, forecasts: Array, labels: Array, best: Combination
) -> Iterator[Reference]:
    """Yields the convex and the linear row. `best` is the best expert."""
    anchor = int(best.weights.argmax())
    problem = CombinationProblem(loss, forecasts, labels, anchor)
    is_perfect = np.array_equal(forecasts[:, anchor], labels)
    if convex := best if is_perfect or len(best.weights) == 1 else problem.find_best_convex():
        best = convex if convex.loss < best.loss else best
        yield Reference("best convex", "best convex", *best)
    if loss.allows_any_prediction and (
        linear := best if is_perfect else problem.find_best_linear()
    ):
        best = linear if linear.loss < best.loss else best
        yield Reference("best linear", "best linear", *best)
