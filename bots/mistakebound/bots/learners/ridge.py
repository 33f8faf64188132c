import math
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from mistakebound.classes.points import MAX_MAGNITUDE

from ..game import Game
from ..kernels.bases import KernelAggregator
from ..kernels.primitives import Array, add_outer, combine_rows, compute_dot, compute_sum, each
from ..kernels.rounds import Round, vote

_MAX_SIZE = 256
_DATA_FORGETTING, _NOISE_FORGETTING = 0.003, 0.01
_MIN_RELATIVE_NOISE = 1e-12
"""Keeps the covariance positive definite if the fit is perfect."""


class Ridge(KernelAggregator):
    """Online ridge regression, with weights of any sign that sum to 1 (Vovk, 2001).

    The penalty pulls the weights towards the uniform ones. With forgetting f, the weights of rounds
    k apart have correlation (1 - f)^k. It is 0.003 by default on data, and otherwise 0.
    Plays: agnostic games of probabilities that are not proper, on at most 256 hypotheses, under a
    loss other than log.
    Guarantee: under square loss and with no forgetting, regret at most
    penalty + N ln(1 + t/(4·penalty)).
    """

    def __init__(
        self,
        forgetting: Annotated[float | None, Field(ge=0, lt=1)] = None,
        penalty: Annotated[float, Field(ge=1e-6, le=1e12)] = 10.0,
    ) -> None:
        is_dataset = self.game.rules.dataset
        self.forgetting = _DATA_FORGETTING * is_dataset if forgetting is None else forgetting
        self.penalty = penalty
        self.kernel = RidgeKernel.create(self.size, self.forgetting, penalty, is_dataset)

    @classmethod
    def supports(cls, game: Game) -> bool:
        rules = game.rules
        if not (rules.is_forecasting and rules.predictions != "proper" and super().supports(game)):
            return False
        is_small = len(game.hypothesis_class.listing) <= _MAX_SIZE
        return is_small and rules.loss_function.allows_any_prediction

    @classmethod
    def is_default(cls, game: Game) -> bool:
        return game.rules.dataset

    def regret_bound(self, rounds: int) -> float | None:
        if self.forgetting or self.game.rules.dataset or self.game.rules.loss != "square":
            return None
        return self.penalty + self.size * math.log(1 + rounds / (4 * self.penalty))


class RidgeKernel(NamedTuple):
    """A Kalman filter for the weights' `offsets` from uniform, which costs N² in each round.

    It regresses the label minus the mean forecast on the forecasts minus their mean, so that a
    shift of the data changes nothing.
    """

    offsets: Array
    covariance: Array
    gain: Array
    noise: Array
    """The discounted sum of the squared errors, and the discounted number of rounds."""
    limits: Array
    """The range of the predictions: that of the rules, or else of the values seen so far."""
    retention: float
    prior_variance: float
    is_calibrated: bool
    """If false, the range is 0 to 1, and the variance of the noise is 1."""

    @classmethod
    def create(cls, size: int, forgetting: float, penalty: float, is_calibrated: bool) -> Self:
        """Returns the initial state for `size` experts."""
        arrays = np.zeros(size), np.eye(size) / penalty, np.zeros(size), np.zeros(2)
        limits = np.array([MAX_MAGNITUDE, -MAX_MAGNITUDE] if is_calibrated else [0.0, 1.0])
        return cls(*arrays, limits, 1.0 - forgetting, 1 / penalty, is_calibrated)

    def predict(self, current: Round) -> float:
        awake, deviations = current.awake, current.regrets
        mean = self.center_forecasts(current)
        low, high = min(self.limits[0], current.limits[0]), max(self.limits[1], current.limits[1])
        shift = compute_dot(self.offsets, deviations)
        p = min(max(mean + shift, low), high)
        factor = 1.0 if p == mean + shift else (p - mean) / shift  # Keeps p the weighted sum.
        base = (1 - factor * compute_dot(self.offsets, awake)) / compute_sum(awake)
        for i in each(awake):
            current.weights[i] = (base + factor * self.offsets[i]) * awake[i]
        return float(p)

    def learn(self, current: Round, p: float, y: float, loss: Any) -> None:
        deviations, gain, noise = current.regrets, self.gain, self.noise
        error = y - self.center_forecasts(current) - compute_dot(self.offsets, deviations)
        self.limits[0] = min(self.limits[0], current.limits[0], y)
        self.limits[1] = max(self.limits[1], current.limits[1], y)
        noise[0] = (1 - _NOISE_FORGETTING) * noise[0] + error * error
        noise[1] = (1 - _NOISE_FORGETTING) * noise[1] + 1
        combine_rows(deviations, self.covariance, gain)
        floor = _MIN_RELATIVE_NOISE * self.prior_variance * compute_dot(deviations, deviations)
        variance = max(noise[0] / noise[1] if self.is_calibrated else 1.0, floor, 1e-300)
        variance += max(compute_dot(deviations, gain), 0.0)
        for i in each(gain):
            self.offsets[i] = self.retention * (self.offsets[i] + gain[i] * error / variance)
        decay = self.retention**2
        add_outer(self.covariance, decay, -decay / variance, gain, gain)
        diagonal = self.covariance.reshape(-1)[:: len(gain) + 1]
        for i in each(diagonal):
            diagonal[i] += (1 - decay) * self.prior_variance

    def center_forecasts(self, current: Round) -> float:
        """Returns the mean forecast, and stores the deviations from it in `current.regrets`."""
        mean = vote(current, current.awake)
        for i in each(current.awake):
            current.regrets[i] = (current.forecasts[i] - mean) * current.awake[i]
        return mean
