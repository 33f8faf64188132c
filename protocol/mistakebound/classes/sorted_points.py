"""A persistent sorted set of integers."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter

_CHUNK_SIZE = 512
_get_first = itemgetter(0)


class SortedPoints:
    """An immutable sorted set. Its copies share their unchanged `chunks`."""

    __slots__ = ("_chunks",)

    def __init__(self, chunks: tuple[tuple[int, ...], ...]) -> None:
        self._chunks = chunks

    @classmethod
    def create_empty(cls, domain: int) -> SortedPoints:
        """Returns the set of only the sentinels, -1 and `domain`."""
        return cls(((-1, domain),))

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self._chunks)

    def find_neighbours(self, x: int) -> tuple[int, int]:
        """Returns the last member at or below `x`, and the first above it."""
        index, chunk, i = self._locate(x)
        return chunk[i - 1], chunk[i] if i < len(chunk) else self._chunks[index + 1][0]

    def with_point(self, x: int) -> SortedPoints:
        """Returns a copy that also contains `x`."""
        index, chunk, i = self._locate(x)
        chunk = (*chunk[:i], x, *chunk[i:])
        is_full = len(chunk) >= 2 * _CHUNK_SIZE
        parts = (chunk[:_CHUNK_SIZE], chunk[_CHUNK_SIZE:]) if is_full else (chunk,)
        return SortedPoints(self._chunks[:index] + parts + self._chunks[index + 1 :])

    def _locate(self, x: int) -> tuple[int, tuple[int, ...], int]:
        index = bisect_right(self._chunks, x, key=_get_first) - 1
        chunk = self._chunks[index]
        return index, chunk, bisect_right(chunk, x)
