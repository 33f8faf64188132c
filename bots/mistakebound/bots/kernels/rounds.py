"""One round of combining forecasts, and the interface of the kernels that play it."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from .primitives import Array, compute_dot, compute_sum, each, find_max, find_min


class Round(NamedTuple):
    """The working arrays of one round. All but `limits` have an element for each expert."""

    forecasts: Array
    """An expert that is asleep has the value of the lowest forecast."""
    awake: Array
    """1 for an expert that gave a forecast, and otherwise 0."""
    weights: Array
    """The weights of the prediction. They sum to 1."""
    regrets: Array
    """The learner's loss minus the expert's, or 0 if it is asleep."""
    limits: Array
    """The lowest forecast, the highest, and a bound on the rounding error of their mean."""

    @classmethod
    def create(cls, size: int) -> Self:
        """Returns uninitialized arrays for `size` experts."""
        return cls(np.empty(size), np.empty(size), np.empty(size), np.empty(size), np.empty(3))


class Kernel(Protocol):
    """The state of an aggregator, and its step."""

    def predict(self, current: Round) -> float:
        """Returns the prediction for the `current` round, and fills in its weights."""

    def learn(self, current: Round, p: float, y: float, loss: Any) -> None:
        """Follows `predict`, which returned `p`. `loss` has `evaluate` and `differentiate`."""


def load_forecasts(current: Round, forecasts: Array) -> None:
    """Starts the `current` round with `forecasts`, in which NaN marks an expert that is asleep."""
    values, awake = current.forecasts, current.awake
    for i in each(values):
        awake[i] = forecasts[i] == forecasts[i]
        values[i] = np.fmin(forecasts[i], 1e300)
    low = current.limits[0] = find_min(values)
    for i in each(values):
        values[i] = np.fmax(forecasts[i], low)
    high = current.limits[1] = find_max(values)
    current.limits[2] = 1e-12 * max(-low, high)


def vote(current: Round, weights: Array) -> float:
    """Returns the mean forecast of the `current` round under `weights`, among the awake experts.

    If those have no weight, they get equal weights.
    """
    total = compute_dot(weights, current.awake)
    if total < 1e-300:
        weights, total = current.awake, compute_sum(current.awake)
    factor = 1 / total
    for i in each(weights):
        current.weights[i] = weights[i] * current.awake[i] * factor
    p = compute_dot(current.weights, current.forecasts)
    # If all forecasts are equal, a rounding error here would look like a signal on a tiny scale.
    return float(min(max(p, current.limits[0]), current.limits[1]))


def play_rows(
    kernel: Kernel,
    current: Round,
    loss: Any,
    forecasts: Array,
    labels: Array,
    predictions: Array,
    weights: Array,
) -> None:
    """Fills `predictions` for the rows of `forecasts`, and learns from each that has a label.

    It also fills `weights`, unless that has no rows.
    """
    for t in range(len(forecasts)):
        load_forecasts(current, forecasts[t])
        p = predictions[t] = kernel.predict(current)
        if len(weights):
            for i in each(current.weights):
                weights[t, i] = current.weights[i]
        if t < len(labels):
            kernel.learn(current, p, labels[t], loss)
