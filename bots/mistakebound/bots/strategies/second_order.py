"""What BOA and ML-Prod share: a learning rate for each expert, and the regret bound."""

import math
from typing import NamedTuple, Self

import numpy as np

from ..kernels.mixtures import update_scale
from ..kernels.primitives import Array, each, find_max

_MIN_RELATIVE_SCALE = 0.1
"""Keeps the rate finite for an expert whose forecasts have so far equalled the predictions."""


class Rates(NamedTuple):
    """The rate min(1/(2E), sqrt(ln N / (E² + V))) of each expert.

    E is the largest magnitude of its regret in a round, and V the sum of its squared regrets.
    """

    values: Array
    previous: Array
    """The rates before the last round, lowered to 1/(2E) if that round raised E."""
    squares: Array
    scales: Array
    max_scale: Array
    log_size: float

    @classmethod
    def create(cls, size: int, scale: float) -> Self:
        """Returns the rates of `size` experts, whose regrets are at most `scale`, if not 0."""
        log_size = math.log(max(size, 2))
        values = np.full(size, 1 / (2 * scale) if scale else 1e300)
        scales = np.full(size, float(scale))
        return cls(values, np.zeros(size), np.zeros(size), scales, np.zeros(1), log_size)

    def update(self, regrets: Array) -> bool:
        """Adds the `regrets` of a round. Returns False if every regret so far has been 0."""
        floor = _MIN_RELATIVE_SCALE * update_scale(self.max_scale, regrets)
        if not floor:
            return False
        for i in each(regrets):
            scale = self.scales[i] = np.fmax(np.fmax(self.scales[i], floor), np.abs(regrets[i]))
            self.squares[i] += regrets[i] * regrets[i]
            limit, variance = 0.5 / scale, scale * scale + self.squares[i]
            self.previous[i] = np.fmin(self.values[i], limit)
            self.values[i] = np.fmin(np.sqrt(self.log_size / variance), limit)
        return True

    def set_weights(self, sums: Array, weights: Array) -> None:
        """Sets `weights` in proportion to rate·exp(rate·`sums`)."""
        for i in each(weights):
            weights[i] = self.values[i] * sums[i]
        largest = find_max(weights)
        for i in each(weights):
            weights[i] = self.values[i] * np.exp(weights[i] - largest)


def compute_second_order_bound(size: int, rounds: int) -> float:
    """Returns the regret bound after `rounds` for `size` experts with losses in [0, 1].

    The terms eta·r² sum to at most 2·sqrt(t ln N). The mean of the unnormalized weights grows only
    when a rate falls, and stays below `mean_weight`.
    """
    log_size = math.log(max(size, 2))
    mean_weight = 1 + (1 + math.log(1 + rounds)) / (2 * math.e)
    inverse_rate = max(2, math.sqrt((1 + rounds) / log_size))
    return 2 * math.sqrt(rounds * log_size) + inverse_rate * math.log(size * mean_weight)
