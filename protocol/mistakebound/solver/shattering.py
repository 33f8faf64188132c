"""Decides whether some rows of a table shatter a tree of a given depth.

The search has one implementation. Python runs it on small tables, with three NumPy kernels.
`get_compiled_search` compiles the same function with Numba, with those kernels as loops.
"""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from types import FunctionType
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .numba_cache import compile_with_cache

NO_ROOT, STOPPED = -1, -2
"""The results of `find_root` that are not a column."""

CELLS_PER_NODE = 8192
"""The fixed cost of a node, in addition to the cells that it reads."""

_BYTE = 255
Side = tuple[int, int, int]
"""A number of rows, and the two words of their hash."""


class SearchState(NamedTuple):
    """One thread's arrays. Those indexed by depth describe the current node at that depth."""

    table: NDArray[np.uint8]
    """Distinct rows, padded with zeros to a multiple of 64 columns."""
    columns: NDArray[np.uint8]
    """The transpose of `table`."""
    keys: NDArray[np.int64]
    """Two random words for each row. The hash of a set of rows is the XOR of their keys."""
    bounds: NDArray[np.int64]
    """The transposition table. A slot is a set's hash, XORed with bounds on its dimension."""
    control: NDArray[np.int64]
    """The remaining budget in cells, and a stop flag that another thread may set."""
    rows: NDArray[np.uint32]
    ranks: NDArray[np.int32]
    """For each column, the size of its smaller side in the high bits and its index in the low."""
    ones: NDArray[np.int32]
    partial: NDArray[np.uint8]
    shift: int
    """The number of bits in a column index."""

    @classmethod
    def create(cls, table: Any, columns: Any, keys: Any, bounds: Any, size: int) -> Self:
        """Returns a state for `size` rows, which shares `table`, `columns`, `keys` and `bounds`."""
        depths, width = size.bit_length() + 1, table.shape[1]
        control = np.zeros(16, np.int64)  # Padded, so that two threads share no cache line.
        rows = np.empty((depths, size + 1), np.uint32)
        ranks, ones = np.empty((depths, width), np.int32), np.empty((depths, width), np.int32)
        partial, shift = np.empty(width + 64, np.uint8), (width - 1).bit_length()
        return cls(table, columns, keys, bounds, control, rows, ranks, ones, partial, shift)


def find_root(s: SearchState, size: int, depth: int, thread: int, thread_count: int) -> int:
    """Returns a column whose sides both shatter `depth - 1`, among the first `size` rows of `s`.

    Thread number `thread` of `thread_count` tries its round-robin share of the columns.
    """
    s.control[0] -= size * s.table.shape[1] + CELLS_PER_NODE
    if s.control[0] < 0 or s.control[1]:
        return STOPPED
    rank_columns(s, size, depth)
    tried_count = 0
    while True:
        rank = find_max(s.ranks[depth])
        if rank >> s.shift < 1 << depth - 1:  # A tree needs a row for each leaf.
            return NO_ROOT
        column = rank & (1 << s.shift) - 1
        s.ranks[depth, column] = 0
        tried_count += 1
        if depth <= 2:  # Any two rows differ.
            return column
        if thread_count > 1 and tried_count % thread_count != thread:
            continue
        minority = int(2 * s.ones[depth, column] <= size)  # The smaller side fails sooner.
        for label in (minority, 1 - minority):
            s.control[0] -= 32 * size
            count, first, second = take_side(s, size, depth, column, label)
            slot = first & len(s.bounds) - 1
            lower, upper = 0, _BYTE
            entry = s.bounds[slot, 0] ^ first, s.bounds[slot, 1] ^ second
            if entry[0] == entry[1] and 0 <= entry[0] < 1 << 16:
                lower, upper = entry[0] >> 8, entry[0] & _BYTE
            if lower < depth - 1 <= upper:
                # Computed 0 and 1: Numba would compile a new specialization for literals.
                root = find_root(s, count, depth - 1, thread * 0, thread_count // thread_count)
                if root == STOPPED:
                    return STOPPED
                lower, upper = (lower, depth - 2) if root == NO_ROOT else (depth - 1, upper)
                # Both words hold the bounds, so a torn write matches no key.
                s.bounds[slot, 0] = first ^ (lower << 8 | upper)
                s.bounds[slot, 1] = second ^ (lower << 8 | upper)
            if upper < depth - 1:
                break
        else:
            return column


def rank_columns(s: SearchState, size: int, depth: int) -> None:
    """Fills `s.ones` and `s.ranks` at `depth`, from its first `size` rows."""
    s.ones[depth] = ones = s.table[s.rows[depth, :size]].sum(0, np.int32)
    s.ranks[depth] = np.minimum(ones, size - ones) << s.shift | np.arange(len(ones))


def find_max(ranks: NDArray[np.int32]) -> int:
    """Returns the maximum of `ranks`."""
    return int(ranks[ranks.argmax()])


def take_side(s: SearchState, size: int, depth: int, column: int, label: int) -> Side:
    """Copies the rows of `s` with `label` in `column`, among the first `size` at `depth`, to the
    next depth. Returns their count and hash.
    """
    rows = s.rows[depth, :size]
    side = rows[s.columns[column].take(rows) == label]
    s.rows[depth - 1, : len(side)] = side
    first, second = np.bitwise_xor.reduce(s.keys.take(side, 0)).tolist()
    return len(side), first, second


def _rank_columns(s: SearchState, size: int, depth: int) -> None:
    table, rows, ones, partial = s.table, s.rows[depth], s.ones[depth], s.partial
    width = table.shape[1]
    for x in range(width):
        ones[x] = 0
    # Partial sums use bytes, so that one SIMD instruction adds many columns.
    for start in range(0, size, 252):
        stop = min(start + 252, size)
        for x in range(width):
            partial[x] = 0
        for i in range(start, stop - 3, 4):
            a, b, c, d = table[rows[i]], table[rows[i + 1]], table[rows[i + 2]], table[rows[i + 3]]
            for x in range(width):
                partial[x] += a[x] + b[x] + c[x] + d[x]
        for i in range(stop - (stop - start) % 4, stop):
            a = table[rows[i]]
            for x in range(width):
                partial[x] += a[x]
        for x in range(width):
            ones[x] += partial[x]
    ranks, total, scale = s.ranks[depth], np.int32(size), np.int32(1 << s.shift)
    for x in range(width):
        ranks[x] = min(ones[x], np.int32(total - ones[x])) * scale + x


def _find_max(ranks: NDArray[np.int32]) -> int:
    best = np.int32(0)
    for x in range(len(ranks)):
        best = max(best, ranks[x])
    return int(best)


def _take_side(s: SearchState, size: int, depth: int, column: int, label: int) -> Side:
    rows, side, labels = s.rows[depth], s.rows[depth - 1], s.columns[column]
    count = np.uint64(0)
    for i in range(size):
        side[count] = row = rows[i]  # An unconditional write avoids a branch.
        count += np.uint64(labels[row] == label)
    first = second = 0
    for i in range(np.int64(count)):
        first ^= s.keys[side[i], 0]
        second ^= s.keys[side[i], 1]
    return int(np.int64(count)), first, second


@cache
def get_compiled_search() -> Callable[[SearchState, int, int, int, int], int]:
    """Returns `find_root`, compiled if Numba is installed. The machine code is cached on disk."""
    if not find_spec("numba"):  # It has no wheel for this platform.
        return find_root
    return compile_with_cache(_compile, "shattering")


def _compile(use_cache: bool) -> Callable[[SearchState, int, int, int, int], int]:
    from numba import njit, typeof, types

    # Without the runtime there are no reference counts for the threads to contend over.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
    jit: Any = njit(cache=use_cache, **options)
    table, keys = np.empty((2, 2), np.uint8), np.empty((2, 2), np.int64)
    loops = _rank_columns, _find_max, _take_side
    namespace = globals() | {loop.__name__.lstrip("_"): jit(loop) for loop in loops}
    namespace["find_root"] = search = jit(FunctionType(find_root.__code__, namespace))
    state_type = typeof(SearchState.create(table, table, keys, keys, 1))  # type: ignore[no-untyped-call]
    search.compile((state_type, *[types.int64] * 4))
    search.disable_compile()
    return search  # type: ignore[no-any-return]
