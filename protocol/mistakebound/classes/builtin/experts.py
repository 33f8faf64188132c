from collections.abc import Callable
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.bitsets import list_set_bits, pack_bits, unpack_bits
from mistakebound.common.coercion import coerce_floats
from mistakebound.common.errors import require_int_in_range

from ..base import MAX_LISTED, HypothesisClass, IntegerHypotheses
from ..version_spaces import BitsetVersionSpace, LieBoundedVersionSpace, VersionSpace
from .bits import BitPoints, Bits


class Experts(BitPoints, IntegerHypotheses):
    """N experts. A point is their advice, and hypothesis i follows expert i."""

    usage = "experts:N"
    closed_form = uniform = accepts_weights = True

    def __init__(self, experts: int) -> None:
        self.size = self.width = require_int_in_range("N", experts, 1, MAX_LISTED)
        self.domain = 1 << self.width
        self.quick = self.width <= 1024

    def evaluate(self, h: int, x: tuple[float, ...]) -> float:
        return x[h]

    def column(self, x: Any) -> NDArray[Any]:
        return np.frombuffer(bytes(x), dtype=np.uint8)

    @cached_property
    def get_column_bitset(self) -> Callable[[Bits], int]:
        return pack_bits

    def version_space(self) -> VersionSpace:
        return ExpertVersionSpace.create_full(self)

    def create_search_space(self, lies: int = 0) -> VersionSpace:
        space = self.version_space()
        return _LieBoundedExpertSpace(((lies, space),)) if lies else space

    def get_forecasting_class(self) -> HypothesisClass:
        forecasters = Forecasters(self.width)
        forecasters.spec = self.spec
        return forecasters


class Forecasters(Experts):
    """A number of `experts` whose advice is any number in [0, 1]."""

    def __init__(self, experts: int) -> None:
        super().__init__(experts)
        self.domain = None
        self._last: tuple[Any, NDArray[Any]] = None, np.zeros(0)

    def read_point(self, x: Any) -> tuple[float, ...]:
        advice = coerce_floats(x, self.width)
        if advice is None or min(advice) < 0 or max(advice) > 1:
            raise self.create_form_error("point", x, f"a list of {self.width} numbers from 0 to 1")
        return advice

    def random_point(self, rng: Random) -> tuple[float, ...]:
        return tuple(map(float, super().random_point(rng)))

    def column(self, x: Any) -> NDArray[Any]:
        last_x, column = self._last
        if x is not last_x or type(x) is not tuple:  # A round queries its point several times.
            column = np.fromiter(x, float, self.width)
            column.flags.writeable = False
            self._last = x, column
        return column

    @cached_property
    def get_column_bitset(self) -> Callable[[Any], int]:
        return lambda x: pack_bits((self.column(x) >= 0.5).tolist())


def _create_even_advice(groups: list[Any]) -> Bits:
    """Returns the point at which every second expert of `groups`, in order, advises 1."""
    experts = [i for group in groups for i in list_set_bits(group.mask)]
    return unpack_bits(sum(1 << i for i in experts[1::2]), groups[0].hypothesis_class.width)


class ExpertVersionSpace(BitsetVersionSpace):
    """The experts that have made no mistake."""

    __slots__ = ()

    def splitter(self) -> Bits | None:
        return _create_even_advice([self]) if self.count() > 1 else None


class _LieBoundedExpertSpace(LieBoundedVersionSpace):
    __slots__ = ()

    def splitter(self) -> Bits | None:
        x = _create_even_advice([piece for _, piece in self.pieces])
        return x if len(self.labels(x)) == 2 else None
