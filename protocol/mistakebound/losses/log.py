import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .base import Loss

_MIN_PROBABILITY = 1e-15
_SLOPE = 1 - _MIN_PROBABILITY


class LogLoss(Loss):
    """-y ln p - (1 - y) ln(1 - p), the cross-entropy in nats.

    Each probability q counts as 1e-15 + (1 - 1e-15)·q. This bounds the loss, which defines the
    score of a forfeit, and unlike clipping it keeps the loss convex.
    """

    max_value = -math.log(_MIN_PROBABILITY)
    lipschitz = math.inf  # It is about 1e15, which is of no use for a learning rate.
    degree = 0
    exp_concavity = mixability = 1
    domain = "a probability from 0 to 1"

    def evaluate(self, p: Any, y: Any) -> Any:
        one, zero = _MIN_PROBABILITY + _SLOPE * p, _MIN_PROBABILITY + _SLOPE * (1 - p)
        return (y - 1) * np.log(zero) - y * np.log(one)

    def differentiate(self, p: Any, y: Any) -> Any:
        one, zero = _MIN_PROBABILITY + _SLOPE * p, _MIN_PROBABILITY + _SLOPE * (1 - p)
        return _SLOPE * ((1 - y) / zero - y / one)

    def accepts_labels(self, labels: NDArray[Any]) -> Any:
        return (labels >= 0) & (labels <= 1)

    def accepts_predictions(self, predictions: NDArray[Any]) -> Any:
        return self.accepts_labels(predictions)
