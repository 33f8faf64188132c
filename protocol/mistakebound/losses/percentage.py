import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .base import Loss


class PercentageLoss(Loss):
    """|p - y| / |y|, the absolute error as a fraction of the label."""

    max_value = lipschitz = math.inf
    degree = 0
    is_piecewise_linear = True
    domain = "a number other than 0, of magnitude at least 1e-50"

    def evaluate(self, p: Any, y: Any) -> Any:
        return abs((p - y) / y)

    def differentiate(self, p: Any, y: Any) -> Any:
        return np.sign(p - y) / abs(y)

    def accepts_labels(self, labels: NDArray[Any]) -> Any:
        return abs(labels) >= 1e-50
