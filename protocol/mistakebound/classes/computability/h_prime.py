from collections.abc import Iterable
from typing import Any

import numpy as np

from mistakebound.common.errors import require_int_in_range

from ..finite import ListedClass
from ..points import Hypothesis


class Prime(ListedClass):
    """Section 3.1: the sets {1, ..., n} for n up to 2^D, and "E", the D-1 points after them."""

    usage = "h-prime:D"

    def __init__(self, depth: int) -> None:
        self.depth = require_int_in_range("D", depth, 3, 12)
        self.set_e = range(2**self.depth + 1, 2**self.depth + self.depth)
        self.initialize_label_table()

    def points(self) -> Iterable[int]:
        return range(self.set_e.stop)

    def hypotheses(self) -> Iterable[Hypothesis]:
        return [*range(1, self.set_e.start), "E"]

    def evaluate(self, h: Hypothesis, x: int) -> int:
        return int(x in self._get_support(h))

    def compute_label_row(self, h: Hypothesis) -> Any:
        labels, support = np.zeros(self.set_e.stop, np.uint8), self._get_support(h)
        labels[support.start : support.stop] = 1
        return labels

    def _get_support(self, h: Hypothesis) -> range:
        return self.set_e if h == "E" else range(1, h + 1)
