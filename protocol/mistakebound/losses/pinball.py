from contextlib import suppress
from typing import Any, Self

from mistakebound.common.errors import BadInput

from .base import Loss


class PinballLoss(Loss):
    """q·(y - p) if p is below y, and (1 - q)·(p - y) otherwise, where q is the `quantile`."""

    is_linear_on_binary_labels = is_piecewise_linear = True

    def __init__(self, quantile: float) -> None:
        self.quantile = quantile
        self.max_value = self.lipschitz = max(quantile, 1 - quantile)

    @classmethod
    def parse(cls, family: str, parameter: str | None) -> Self:
        with suppress(ValueError):
            if 0 < (quantile := float((parameter or "").removeprefix("quantile="))) < 1:
                return cls(quantile)
        raise BadInput(f"the {family} loss needs a quantile between 0 and 1, as in {family}:0.9")

    def format_name(self, family: str) -> str:
        return f"{family}:{self.quantile}"

    def evaluate(self, p: Any, y: Any) -> Any:
        return abs((p - y) * ((p > y) - self.quantile))

    def differentiate(self, p: Any, y: Any) -> Any:
        return (p > y) - self.quantile * (p != y)
