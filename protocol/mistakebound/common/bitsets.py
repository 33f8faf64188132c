"""Sets of indices, packed into the bits of an integer."""

from functools import lru_cache
from typing import Any

_TO_DIGITS = bytes.maketrans(b"\0\1", b"01")
_FROM_DIGITS = bytes.maketrans(b"01", b"\0\1")


@lru_cache(maxsize=256)
def count_subsets(item_count: int, max_size: int) -> int:
    """Returns the number of subsets of `item_count` items with at most `max_size` members."""
    if max_size >= item_count:
        return 1 << item_count
    total = term = 1
    for size in range(max_size):
        term = term * (item_count - size) // (size + 1)
        total += term
    return total


def pack_bits(bits: Any) -> int:
    """Returns the integer whose bit i is `bits[i]`."""
    return int(bytes(bits)[::-1].translate(_TO_DIGITS), 2)


def unpack_bits(mask: int, length: int) -> tuple[int, ...]:
    """Returns the lowest `length` bits of `mask`, least significant first."""
    return tuple(f"{mask:0{length}b}"[::-1].encode().translate(_FROM_DIGITS))


def list_set_bits(mask: int) -> tuple[int, ...]:
    """Returns the indices of the 1 bits of `mask`, in increasing order."""
    return tuple(i for i, digit in enumerate(reversed(f"{mask:b}")) if digit == "1")
