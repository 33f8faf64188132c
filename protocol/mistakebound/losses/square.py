from typing import Any

from .base import Loss


class SquareLoss(Loss):
    """(p - y)²."""

    degree = lipschitz = 2
    is_squared_error = True
    exp_concavity = 0.5
    mixability = 2

    def evaluate(self, p: Any, y: Any) -> Any:
        error = p - y
        error *= error
        return error

    def differentiate(self, p: Any, y: Any) -> Any:
        return 2 * (p - y)
