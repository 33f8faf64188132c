import math
from typing import Any

from .base import Loss


class LinearLoss(Loss):
    """p - y. A loss matrix is played under it, with the losses as forecasts and labels of 0."""

    max_value = math.inf  # It has no minimum at the label, so no adversary may play under it.
    is_linear = True

    def evaluate(self, p: Any, y: Any) -> Any:
        return p - y

    def differentiate(self, p: Any, y: Any) -> Any:
        return 1.0
