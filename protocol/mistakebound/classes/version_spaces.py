"""Version spaces: the hypotheses that are consistent with a sample."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from importlib import import_module
from operator import or_
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

from .points import Hypothesis, Point

if TYPE_CHECKING:
    from .base import HypothesisClass


@cache
def import_closed_forms() -> ModuleType:
    """Imports the module on first use, because `house_code = false` denies it to bots."""
    return import_module(".closed_forms", __package__)


class VersionSpace(ABC):
    """An immutable set of hypotheses, so a bot can look ahead from it without copying it."""

    __slots__ = ()

    @abstractmethod
    def restrict(self, x: Point, y: float) -> VersionSpace:
        """Returns the hypotheses that label `x` with `y`, or EMPTY if there are none."""

    @abstractmethod
    def hypothesis(self) -> Hypothesis:
        """Returns one of the hypotheses, deterministically."""

    def count(self) -> int | None:
        """Returns the number of hypotheses, or None if counting is intractable."""
        return None

    def compute_weight(self) -> int | None:
        """Returns the count, in which a hypothesis with j lies left counts 2^j times."""
        return self.count()

    def ldim(self) -> int | None:
        """Returns the Littlestone dimension, or None if no closed form is known."""
        dimension: int | None = import_closed_forms().compute_ldim(self)
        return dimension

    def splitter(self) -> Point | None:
        """Returns a point that divides the space well, or None if there is no known one.

        A space that overrides `ldim` must return the root of a deepest shattered tree.
        """
        return None

    def split(self, x: Point) -> tuple[VersionSpace, VersionSpace]:
        """Returns the restrictions to label 0 and to label 1 at `x`."""
        return self.restrict(x, 0), self.restrict(x, 1)

    def labels(self, x: Point) -> tuple[int, ...]:
        """Returns the labels of `x` that some hypothesis gives."""
        return tuple(y for y in (0, 1) if self.restrict(x, y) is not EMPTY)

    def compute_split_weights(self, x: Point) -> tuple[int, int]:
        """Returns the weights of the two sides of `x`. A side that cannot be counted weighs 1."""
        weight_0, weight_1 = (side.compute_weight() for side in self.split(x))
        return 1 if weight_0 is None else weight_0, 1 if weight_1 is None else weight_1

    def find_most_even_split(self, points: Sequence[Point]) -> Point | None:
        """Returns the one of `points` with the heaviest lighter side; None if none splits."""
        best, best_weight = None, 0
        for x in points:
            min_weight = min(self.compute_split_weights(x))
            if min_weight > best_weight:
                best, best_weight = x, min_weight
        return best

    @staticmethod
    def merge(spaces: list[Any]) -> list[VersionSpace]:
        """Merges the disjoint `spaces` of this type into as few spaces as the type allows."""
        return spaces


class _EmptyVersionSpace(VersionSpace):
    def restrict(self, x: Point, y: float) -> VersionSpace:
        return self

    def hypothesis(self) -> Hypothesis:
        raise LookupError("no hypothesis is left")

    def count(self) -> int:
        return 0

    def ldim(self) -> int:
        return -1

    def __reduce__(self) -> str:
        return "EMPTY"  # It is compared by identity, also in copies of a bot.


EMPTY: VersionSpace = _EmptyVersionSpace()


@dataclass(slots=True, unsafe_hash=True)
class BitsetVersionSpace(VersionSpace):
    """A subset of a listed `hypothesis_class`: bit i of `mask` is set if it has hypothesis i."""

    hypothesis_class: HypothesisClass
    mask: int

    @classmethod
    def create_full(cls, hypothesis_class: HypothesisClass) -> Self:
        """Returns the space of every hypothesis of `hypothesis_class`."""
        return cls(hypothesis_class, (1 << len(hypothesis_class.listing)) - 1)

    def restrict(self, x: Point, y: float) -> VersionSpace:
        ones = self.mask & self.hypothesis_class.get_column_bitset(x)
        mask = ones if y else self.mask ^ ones
        if mask == self.mask:
            return self
        return type(self)(self.hypothesis_class, mask) if mask else EMPTY

    def hypothesis(self) -> Hypothesis:
        return self.hypothesis_class.listing[(self.mask & -self.mask).bit_length() - 1]

    def count(self) -> int:
        return self.mask.bit_count()

    def compute_split_weights(self, x: Point) -> tuple[int, int]:
        ones = (self.mask & self.hypothesis_class.get_column_bitset(x)).bit_count()
        return self.mask.bit_count() - ones, ones

    def splitter(self) -> Point | None:
        if self.count() == 1:
            return None
        x = self.find_most_even_split(self.hypothesis_class.probe_points)
        if x is None and self.hypothesis_class.has_table:
            return next(x for x in self.hypothesis_class.point_listing if len(self.labels(x)) == 2)
        return x

    @staticmethod
    def merge(spaces: list[Any]) -> list[VersionSpace]:
        mask = reduce(or_, (space.mask for space in spaces))
        return [type(spaces[0])(spaces[0].hypothesis_class, mask)]


@dataclass(slots=True, unsafe_hash=True)
class LieBoundedVersionSpace(VersionSpace):
    """The hypotheses within the lie budget, as `pieces` (lies left, space), most lies first."""

    pieces: tuple[tuple[int, VersionSpace], ...]

    def restrict(self, x: Point, y: float) -> VersionSpace:
        layers = defaultdict(list)
        for lies, piece in self.pieces:
            if (consistent := piece.restrict(x, y)) is not EMPTY:
                layers[lies].append(consistent)
            if lies and (inconsistent := piece.restrict(x, 1 - y)) is not EMPTY:
                layers[lies - 1].append(inconsistent)
        pieces = tuple(
            (lies, piece)
            for lies, layer in sorted(layers.items(), reverse=True)
            for piece in (layer[0].merge(layer) if len(layer) > 1 else layer)
        )
        return type(self)(pieces) if pieces else EMPTY

    def hypothesis(self) -> Hypothesis:
        return self.pieces[0][1].hypothesis()

    def count(self) -> int | None:
        counts: list[Any] = [piece.count() for _, piece in self.pieces]
        return None if None in counts else sum(counts)

    def compute_weight(self) -> int | None:
        counts: list[Any] = [(piece.count(), lies) for lies, piece in self.pieces]
        return None if any(n is None for n, _ in counts) else sum(n << j for n, j in counts)

    def compute_split_weights(self, x: Point) -> tuple[int, int]:
        weight_0 = weight_1 = 0
        for lies, piece in self.pieces:
            zeros, ones = piece.compute_split_weights(x)
            weight_0 += (zeros << lies) + (lies and ones << lies - 1)
            weight_1 += (ones << lies) + (lies and zeros << lies - 1)
        return weight_0, weight_1

    def splitter(self) -> Point | None:
        first = self.pieces[0][1]
        if isinstance(first, BitsetVersionSpace):
            return self.find_most_even_split(first.hypothesis_class.probe_points)
        splitters = (piece.splitter() for _, piece in self.pieces[:8])
        return self.find_most_even_split([x for x in splitters if x is not None])
