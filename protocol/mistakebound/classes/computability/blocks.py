"""The base class of the families that give each program e a block of points [e, tag]."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, ClassVar

import numpy as np

from ..finite import ListedClass
from ..points import Hypothesis, Point
from .machine import read_budget

Shape = tuple[int, ...]
"""The tags that a hypothesis labels 1, all in one block."""
Block = Sequence[Shape]


class BlockClass(ListedClass):
    """A class over `programs` programs, each run for `steps`. A hypothesis is [e, tag, ...]."""

    tags: ClassVar[Shape]
    """The tags of a block.

    Every hypothesis contains the first, and the proof queries the second.
    """
    shapes: ClassVar[Block]
    """Every hypothesis that a block can contain, whatever its program does."""

    def __init__(self, programs: int, steps: int) -> None:
        self.programs, self.steps = read_budget(programs, steps)
        self.initialize_label_table()

    @abstractmethod
    def compute_block(self, e: int, steps: int) -> Block:
        """Returns the hypotheses in the block of program `e`, after running it for `steps`."""

    def points(self) -> Iterable[Point]:
        return product(range(self.programs), self.tags)

    def hypotheses(self) -> Iterable[Hypothesis]:
        for e in range(self.programs):
            yield from ((e, *shape) for shape in self.compute_block(e, self.steps))

    def evaluate(self, h: Hypothesis, x: Point) -> int:
        return int(x[0] == h[0] and x[1] in h[1:])

    def compute_label_row(self, h: Hypothesis) -> Any:
        labels = np.zeros((self.programs, len(self.tags)), np.uint8)
        labels[h[0]] = [self.evaluate(h, (h[0], tag)) for tag in self.tags]
        return labels.ravel()
