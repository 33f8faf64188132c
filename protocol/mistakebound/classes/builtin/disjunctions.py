from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain
from operator import and_
from typing import Any

from numpy.typing import NDArray

from mistakebound.common.bitsets import count_subsets, list_set_bits, pack_bits, unpack_bits
from mistakebound.common.errors import BadInput

from ..version_spaces import EMPTY, VersionSpace
from .bits import Bits, VariableSets
from .sparse import Members

MAX_BRANCHES = 2**16


class Disjunctions(VariableSets):
    """The ORs of at most K of D bits; K is D unless given. A hypothesis lists its variables."""

    usage = "disjunctions:D[,K]"
    is_dual = False
    """Whether bits and labels are both flipped, which turns OR into AND."""

    def __init__(self, variables: int, max_set_size: int | None = None) -> None:
        super().__init__(variables, max_set_size)
        # Finding K variables that explain a sample is NP-hard; the search tries sets of K-1.
        self.is_countable = count_subsets(self.width, self.max_set_size - 1) <= MAX_BRANCHES
        if self.max_set_size == self.width:
            self.closed_form = self.width > 8  # The table search is fast for fewer bits.
        elif not self.is_countable:
            raise BadInput(
                f"checking a label means trying the sets of fewer than K of the D variables, "
                f"and the limit is {MAX_BRANCHES} such sets; lower D or K"
            )

    def get_active_mask(self, x: Bits) -> int:
        """Returns the variables that decide the label of `x` if they are in the hypothesis."""
        return pack_bits(x) ^ (1 << self.width) - 1 if self.is_dual else pack_bits(x)

    def evaluate(self, h: Members, x: Bits) -> int:
        return any(x[i] != self.is_dual for i in h) ^ int(self.is_dual)

    def column(self, x: Bits) -> NDArray[Any]:
        labels: NDArray[Any] = (self.count_overlaps(self.get_active_mask(x)) > 0) ^ self.is_dual
        return labels.view("uint8")

    def version_space(self) -> VersionSpace:
        full_mask = (1 << self.width) - 1
        witness = full_mask if self.max_set_size == self.width else 0
        return DisjunctionVersionSpace(self, 0, full_mask, (), witness)

    @cached_property
    def probe_points(self) -> Sequence[Bits]:
        return self.point_listing if self.width <= 8 else self.create_probe_points(self.is_dual)


class Conjunctions(Disjunctions):
    """The ANDs of at most K of D bits; K is D unless given. A hypothesis lists its variables."""

    usage = "conjunctions:D[,K]"
    is_dual = True


@dataclass(slots=True, unsafe_hash=True)
class DisjunctionVersionSpace(VersionSpace):
    """The sets that contain `chosen`, take the rest from `free`, and intersect all `clauses`."""

    hypothesis_class: Disjunctions
    chosen: int
    free: int
    clauses: tuple[int, ...]
    witness: int
    """One of the sets. No search is needed while it is consistent with the sample."""

    def restrict(self, x: Bits, y: float) -> VersionSpace:
        active = self.hypothesis_class.get_active_mask(x)
        is_hit = y != self.hypothesis_class.is_dual
        if active & self.chosen:
            return self if is_hit else EMPTY
        clause = active & self.free if self._get_capacity(self.chosen) else 0
        if not clause:
            return EMPTY if is_hit else self
        if not is_hit:
            return self._propagate(self.free ^ clause, [other & ~clause for other in self.clauses])
        if any(other & clause == other for other in self.clauses):
            return self
        unsubsumed = [other for other in self.clauses if other & clause != clause]
        return self._propagate(self.free, [*unsubsumed, clause])

    def _propagate(self, free: int, clauses: list[int]) -> VersionSpace:
        if 0 in clauses:
            return EMPTY
        forced = sum({clause for clause in clauses if clause.bit_count() == 1})
        chosen, free = self.chosen | forced, free ^ forced
        clauses = [clause for clause in clauses if not clause & forced]
        witness, capacity = self.witness & free | chosen, self._get_capacity(chosen)
        if capacity >= free.bit_count():
            witness = chosen | free
        elif self._get_capacity(witness) < 0 or not all(witness & clause for clause in clauses):
            if (branch := next(_split_sets(chosen, free, clauses, capacity), None)) is None:
                return EMPTY
            witness = branch[0]
        return DisjunctionVersionSpace(self.hypothesis_class, chosen, free, tuple(clauses), witness)

    def _get_capacity(self, chosen: int) -> int:
        return self.hypothesis_class.max_set_size - chosen.bit_count()

    def hypothesis(self) -> Members:
        return list_set_bits(self.witness)

    def count(self) -> int | None:
        if self.clauses and not self.hypothesis_class.is_countable:
            return None
        capacity = self._get_capacity(self.chosen)
        branches = _split_sets(self.chosen, self.free, self.clauses, capacity)
        return sum(count for _, count in branches)

    def splitter(self) -> Bits | None:
        if not (capacity := self._get_capacity(self.chosen)):
            return None
        variables = list_set_bits(min(self.clauses, key=int.bit_count, default=self.free))
        subset = variables[: len(variables) // (2 if self.clauses else capacity + 1)]
        width = self.hypothesis_class.width
        for candidate in chain([subset], zip(list_set_bits(self.free))):
            bits = unpack_bits(sum(1 << i for i in candidate), width)
            x = unpack_bits(self.hypothesis_class.get_active_mask(bits), width)
            if len(self.labels(x)) == 2:
                return x
        return None


def _split_sets(chosen: int, free: int, clauses: Sequence[int], capacity: int) -> Iterator[Any]:
    """Partitions the hitting sets into groups, and yields one member and the size of each."""
    if capacity >= 0 and not clauses:
        yield chosen, count_subsets(free.bit_count(), capacity)
    elif capacity == 1:
        if last := reduce(and_, clauses, free):
            yield chosen | last & -last, last.bit_count()
    elif capacity > 1:
        for i in list_set_bits(min((clause & free for clause in clauses), key=int.bit_count)):
            free ^= 1 << i
            unsatisfied = [clause for clause in clauses if not clause >> i & 1]
            yield from _split_sets(chosen | 1 << i, free, unsatisfied, capacity - 1)
