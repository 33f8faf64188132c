from typing import Any

import numpy as np

from .base import Loss


class AbsoluteLoss(Loss):
    """|p - y|: on a binary label, the expected number of mistakes."""

    is_mistake_probability = is_linear_on_binary_labels = is_piecewise_linear = True

    def evaluate(self, p: Any, y: Any) -> Any:
        return abs(p - y)

    def differentiate(self, p: Any, y: Any) -> Any:
        return np.sign(p - y)
