from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from mistakebound.common.bitsets import list_set_bits, pack_bits, unpack_bits

from ..version_spaces import EMPTY, VersionSpace
from .bits import Bits, VariableSets
from .sparse import Members


class Parities(VariableSets):
    """The sums modulo 2 of any of D bits. A hypothesis lists its variables."""

    usage = "parities:D"
    closed_form = uniform = True

    def __init__(self, variables: int) -> None:
        super().__init__(variables)
        self.quick = self.width <= 128

    def evaluate(self, h: Members, x: Bits) -> int:
        return sum(x[i] for i in h) & 1

    def column(self, x: Bits) -> NDArray[Any]:
        odd: NDArray[Any] = self.count_overlaps(pack_bits(x)) & 1
        return odd

    def version_space(self) -> VersionSpace:
        return ParityVersionSpace(0, tuple(1 << i for i in range(self.width)), self.width)


@dataclass(slots=True, unsafe_hash=True)
class ParityVersionSpace(VersionSpace):
    """An affine space over GF(2): `origin`, plus any sum of the `directions`."""

    origin: int
    directions: tuple[int, ...]
    width: int

    def restrict(self, x: Bits, y: float) -> VersionSpace:
        mask = pack_bits(x)
        is_wrong = (self.origin & mask).bit_count() & 1 != y
        pivot = next((d for d in self.directions if (d & mask).bit_count() & 1), None)
        if pivot is None:
            return EMPTY if is_wrong else self
        others = (d for d in self.directions if d != pivot)
        directions = tuple(d ^ pivot if (d & mask).bit_count() & 1 else d for d in others)
        origin = self.origin ^ pivot if is_wrong else self.origin
        return ParityVersionSpace(origin, directions, self.width)

    def hypothesis(self) -> Members:
        return list_set_bits(self.origin)

    def count(self) -> int:
        return 1 << len(self.directions)

    def splitter(self) -> Bits | None:
        return next((unpack_bits(d & -d, self.width) for d in self.directions), None)
