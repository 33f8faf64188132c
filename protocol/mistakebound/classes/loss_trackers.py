"""Trackers of the hypotheses' cumulative losses, for incremental ERM."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.losses import LossName, get_loss

from .points import Hypothesis, Point

if TYPE_CHECKING:
    from .base import HypothesisClass


class Tally(ABC):
    """Tracks the cumulative loss of every hypothesis as examples arrive."""

    @abstractmethod
    def add(self, x: Point, y: float, weight: float = 1) -> None:
        """Adds the example (`x`, `y`) with `weight`. A negative weight removes an example."""

    @abstractmethod
    def erm(self) -> tuple[Hypothesis, float]:
        """Returns a hypothesis of minimal loss, and that loss."""

    def compute_min_loss_after(self, x: Point, y: float, weight: float = 1) -> float:
        """Returns what the minimal loss would be after adding (`x`, `y`) with `weight`."""
        self.add(x, y, weight)
        _, min_loss = self.erm()
        self.add(x, y, -weight)
        return min_loss


class DenseLossTracker(Tally):
    """Stores the `loss` of each hypothesis of a listed `hypothesis_class` in an array."""

    def __init__(self, hypothesis_class: HypothesisClass, loss: LossName) -> None:
        self._class, self._loss = hypothesis_class, get_loss(loss)
        self.losses = np.zeros(len(hypothesis_class.listing))

    def add(self, x: Point, y: float, weight: float = 1) -> None:
        losses = self._loss.compute_losses(self._class.column(x), y)
        self.losses += losses if weight == 1 else weight * losses

    def erm(self) -> tuple[Hypothesis, float]:
        best = int(self.losses.argmin())
        return self._class.listing[best], float(self.losses[best])

    def compute_min_loss_after(self, x: Point, y: float, weight: float = 1) -> float:
        losses = self._loss.compute_losses(self._class.column(x), y)
        return float((self.losses + weight * losses).min())


class PointCostTracker(Tally):
    """Tracks `loss` by point: a hypothesis loses `base_loss` plus the costs of its positives."""

    def __init__(self, loss: LossName) -> None:
        self._evaluate_loss = get_loss(loss).evaluate
        self.base_loss: float = 0
        """The loss of labelling every point 0."""

    def add(self, x: Point, y: float, weight: float = 1) -> None:
        loss_of_zero, loss_of_one = self._compute_losses(y)
        self.base_loss += weight * loss_of_zero
        self.add_cost(x, weight * (loss_of_one - loss_of_zero))

    def _compute_losses(self, y: float) -> tuple[float, float]:
        """Returns the losses of predicting 0 and 1 on the label `y`, as built-in numbers."""
        zero, one = self._evaluate_loss(0, y), self._evaluate_loss(1, y)
        return (float(zero), float(one)) if isinstance(zero, float) else (zero, one)

    @abstractmethod
    def add_cost(self, x: Point, change: float) -> None:
        """Adds `change` to the cost of labelling `x` with 1."""


class PartitionedLossTracker(PointCostTracker):
    """Tracks `loss` in `part_count` parts of a class, pruning parts by lower bounds on it."""

    def __init__(self, loss: LossName, part_count: int) -> None:
        super().__init__(loss)
        self._lower_bounds = np.zeros(part_count)

    @abstractmethod
    def compute_min_costs(self, parts: NDArray[Any]) -> Any:
        """Returns the minimal cost of a hypothesis in each of `parts`."""

    def add(self, x: Point, y: float, weight: float = 1) -> None:
        super().add(x, y, weight)
        # Every hypothesis predicts 0 or 1, so its loss changes by one of these two amounts.
        loss_of_zero, loss_of_one = self._compute_losses(y)
        if change := min(weight * loss_of_zero, weight * loss_of_one):
            self._lower_bounds += change

    def find_best_part(self) -> int:
        """Returns the first part that contains a hypothesis of minimal loss."""
        bounds = self._lower_bounds
        incumbent = self.base_loss + self.compute_min_costs(bounds.argmin(0, keepdims=True))[0]
        candidates = (bounds <= incumbent + 1e-6 * (1 + abs(incumbent))).nonzero()[0]
        costs = np.asarray(self.compute_min_costs(candidates))
        bounds[candidates] = self.base_loss + costs
        return int(candidates[costs.argmin()])
