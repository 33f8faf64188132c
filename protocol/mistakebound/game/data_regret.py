"""Regret on the rows of a dataset, each of which is a point followed by its label.

In each function, `losses` are the learner's, and `loss_scale` converts the class's to their units.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes.builtin.experts import Experts
from mistakebound.classes.points import ArrayPoints

from .arena import Arena

Array = NDArray[Any]


def compute_expert_regrets(
    arena: Arena, rows: Array, losses: Array, rounds: Sequence[int], loss_scale: float
) -> Array:
    """Returns the regret against each expert on its awake rounds, after each of `rounds`."""
    rows, regrets = rows[: len(losses)], np.zeros((len(losses) + 1, rows.shape[1] - 1))
    expert_losses = arena.rules.loss_function.compute_losses(rows[:, :-1], rows[:, -1:])
    is_awake = ~np.isnan(rows[:, :-1])
    np.subtract(losses[:, None], loss_scale * expert_losses, out=regrets[1:], where=is_awake)
    return regrets.cumsum(axis=0)[list(rounds)]


def compute_regret_curve(
    arena: Arena, rows: Array, losses: Array, rounds: Sequence[int], loss_scale: float
) -> list[float]:
    """Returns the regret against the best hypothesis of `arena` so far, after each of `rounds`."""
    if isinstance(arena.hypothesis_class, Experts):
        regrets = compute_expert_regrets(arena, rows, losses, rounds, loss_scale)
        return list(map(float, regrets.max(axis=1)))
    compute_losses, labels = arena.rules.loss_function.compute_losses, rows[:, -1]
    zero_losses = loss_scale * compute_losses(0, labels)
    costs = loss_scale * compute_losses(1, labels) - zero_losses
    oracle, indices = arena.hypothesis_class.oracle(ArrayPoints(rows[:, :-1])), np.arange(len(rows))
    return [
        float(losses[:stop].sum() - zero_losses[:stop].sum() - oracle(costs * (indices < stop))[1])
        for stop in rounds
    ]
