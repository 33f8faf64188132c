"""Computes the regret of a finished game: cumulative, on the worst window, and with switching."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes import Point
from mistakebound.classes.builtin.experts import Experts
from mistakebound.classes.dataset_forecasters import DatasetForecasters, fill_missing_forecasts
from mistakebound.classes.points import ArrayPoints
from mistakebound.common.checkpoints import select_checkpoints
from mistakebound.game.arena import Arena

from .recurrences import RegretTracker, SwitchingLoss, iter_blocks

Array = NDArray[Any]

GRID_SIZE = 20
"""The number of rounds at which a window may start, if the class cannot be enumerated."""
_MAX_CELLS = 2**25


class RegretMetrics(NamedTuple):
    """The results of one game. `loss` and `regret` are cumulative, at each checkpoint.

    `regret` and `window_regret` count against each expert only the rounds in which it is awake.
    """

    loss: Array
    regret: Array
    window_regret: float
    """The maximum regret on any interval of rounds, against the best hypothesis for it."""
    switching_regret: float
    """The regret against the best sequence of hypotheses with a given number of switches."""


class _Regrets(NamedTuple):
    """`cumulative` and `windows` have an item for each learner."""

    cumulative: Sequence[Array]
    windows: Sequence[float]
    switching_loss: float


def has_exact_windows(arena: Arena) -> bool:
    """Whether windows and switches in `arena` may start at any round, and not only on a grid."""
    hypothesis_class, rules = arena.hypothesis_class, arena.rules
    if rules.realizable or isinstance(hypothesis_class, Experts) or rules.rounds <= GRID_SIZE:
        return True
    return hypothesis_class.is_listed and (hypothesis_class.size or 0) * rules.rounds <= _MAX_CELLS


def compute_regret_metrics(
    arena: Arena, points: Sequence[Point], labels: Any, predictions: Sequence[Any], switches: int
) -> list[RegretMetrics]:
    """Returns the metrics of several learners that played `points` and `labels` in `arena`.

    `predictions` has one sequence for each learner. `switches` applies to the switching regret.
    """
    rules, labels = arena.rules, np.asarray(labels, float)
    indices = select_checkpoints(rules.rounds) - 1
    losses = [rules.loss_function.compute_losses(row, labels) for row in predictions]
    totals = [row.cumsum()[indices] for row in losses]
    if rules.realizable:
        result = _Regrets(totals, [total[-1] for total in totals], 0)
    elif has_exact_windows(arena) and arena.hypothesis_class.is_listed:
        result = _compute_by_enumeration(arena, points, labels, losses, switches)
    else:
        result = _compute_by_oracle(arena, points, labels, losses, switches)
    return [
        RegretMetrics(total, regret, float(window), float(total[-1] - result.switching_loss))
        for total, regret, window in zip(totals, result.cumulative, result.windows, strict=True)
    ]


def _compute_by_enumeration(
    arena: Arena, points: Sequence[Point], labels: Array, learner_losses: list[Array], switches: int
) -> _Regrets:
    """Dynamic programming over all hypotheses, in blocks of rounds."""
    size, indices = len(arena.hypothesis_class.listing), select_checkpoints(len(labels)) - 1
    switching = SwitchingLoss(len(labels), size, switches)
    trackers = [RegretTracker(losses, size) for losses in learner_losses]
    for rounds in iter_blocks(len(labels), size):
        advice = _get_advice(arena, points, rounds)
        filled, is_awake = fill_missing_forecasts(advice), (advice == advice).astype(float)
        losses = arena.rules.loss_function.compute_losses(filled, labels[rounds, None])
        switching.add_rounds(losses)
        for tracker in trackers:
            tracker.add_rounds(rounds, losses, is_awake)
    cumulative = [tracker.curve[indices] for tracker in trackers]
    windows = [tracker.get_window_regret() for tracker in trackers]
    return _Regrets(cumulative, windows, switching.get_loss())


def _get_advice(arena: Arena, points: Sequence[Point], rounds: slice) -> Array:
    """Returns each hypothesis's predictions in `rounds`, with NaN for an expert that is asleep."""
    hypothesis_class = arena.hypothesis_class
    if isinstance(points, ArrayPoints) and isinstance(hypothesis_class, Experts):
        return np.ascontiguousarray(points.array[rounds])
    selected = [points[t] for t in range(rounds.start, rounds.stop)]
    if isinstance(hypothesis_class, DatasetForecasters):
        return np.array(list(map(hypothesis_class.get_advice, selected)))
    return np.array(list(map(hypothesis_class.column, selected)))


def _compute_by_oracle(
    arena: Arena, points: Sequence[Point], labels: Array, learner_losses: list[Array], switches: int
) -> _Regrets:
    """Uses only ERM, so windows and switches are restricted to a grid of rounds."""
    compute_best_loss = _create_interval_oracle(arena, points, labels)
    grid = np.append(0, select_checkpoints(len(labels), GRID_SIZE))
    costs = np.array([[compute_best_loss(a, b) if a <= b else np.inf for b in grid] for a in grid])
    switching_losses = costs[0]
    for _ in range(min(switches, GRID_SIZE)):
        switching_losses = (switching_losses[:, None] + costs).min(axis=0)
    totals = [np.append(0, row.cumsum()) for row in learner_losses]
    windows = [(total[grid] - total[grid, None] - costs).max() for total in totals]
    checkpoints = select_checkpoints(len(labels))
    best_losses = [compute_best_loss(0, stop) for stop in checkpoints]
    cumulative = [total[checkpoints] - best_losses for total in totals]
    return _Regrets(cumulative, windows, switching_losses[-1])


def _create_interval_oracle(
    arena: Arena, points: Sequence[Point], labels: Array
) -> Callable[[int, int], float]:
    """Returns a function of (start, stop): the best hypothesis's loss on those rounds."""
    if isinstance(points, ArrayPoints):
        distinct_points: Sequence[Point] = ArrayPoints(points.array[: len(labels)])
        indices = np.arange(len(labels))
    else:
        index_by_point: dict[Point, int] = {}
        indices = np.array([index_by_point.setdefault(x, len(index_by_point)) for x in points])
        distinct_points = list(index_by_point)
    oracle = arena.hypothesis_class.oracle(distinct_points)
    zero_losses, one_losses = (arena.rules.loss_function.compute_losses(p, labels) for p in (0, 1))
    costs, zero_totals = one_losses - zero_losses, np.append(0, zero_losses.cumsum())

    def compute_best_loss(start: int, stop: int) -> float:
        _, cost = oracle(np.bincount(indices[start:stop], costs[start:stop], len(distinct_points)))
        return float(zero_totals[stop] - zero_totals[start] + cost)

    return compute_best_loss
