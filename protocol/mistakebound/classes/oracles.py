"""ERM oracles for a fixed list of points, for callers that query many cost vectors.

The cost of a hypothesis is the sum of the costs of the points that it labels 1. An example (x, y)
of weight w adds w·(1 - 2y) to the cost of x, and w·y to the loss of every hypothesis.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .points import Hypothesis, Point

if TYPE_CHECKING:
    from .base import HypothesisClass

Costs = NDArray[Any]
Oracle = Callable[[Costs], tuple[Hypothesis, float]]
"""Takes a cost for each point, and returns a hypothesis of minimal cost, and that cost."""

_MAX_TABLE_BYTES = 2**26


def create_default_oracle(hypothesis_class: HypothesisClass, points: Sequence[Point]) -> Oracle:
    """Returns an oracle for `points` that works for any `hypothesis_class`."""
    use_table = hypothesis_class.is_listed and points
    if use_table and hypothesis_class.column(points[0]).nbytes * len(points) <= _MAX_TABLE_BYTES:
        table = np.array([hypothesis_class.column(x) for x in points])

        def minimize_by_table(costs: Costs) -> tuple[Hypothesis, float]:
            totals = np.einsum("p,ph->h", costs, table)  # Unlike @, it makes no float copy.
            return hypothesis_class.listing[best := int(totals.argmin())], float(totals[best])

        return minimize_by_table

    def minimize_by_erm(costs: Costs) -> tuple[Hypothesis, float]:
        pairs = zip(points, costs.tolist(), strict=True)
        return hypothesis_class.erm((x, 0, cost) for x, cost in pairs if cost)

    return minimize_by_erm


class PrefixCosts:
    """Computes prefix sums of costs over the sorted, distinct values of `numbers`."""

    def __init__(self, numbers: Any) -> None:
        self.numbers, self._ranks = np.unique(numbers, return_inverse=True)
        self._ranks += 1

    def compute_sums(self, costs: Costs) -> NDArray[Any]:
        """Returns the total of `costs` over the first 0, 1, 2, ... distinct numbers."""
        return np.bincount(self._ranks, costs).cumsum()
