"""Converts the values that bots return to built-in numbers and tuples.

Each function returns None if the value cannot be converted.
"""

import math
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any


def coerce_number(value: Any) -> float | None:
    """Converts `value` to a finite number, which is an int if it is integral."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list) and len(value) == 1:  # The output of a model's predict().
        value = value[0]
    if isinstance(value, Real | Decimal):
        with suppress(OverflowError, ValueError):
            if math.isfinite(number := float(value)):
                is_exact_integer = number.is_integer() and abs(number) < 2**53
                return int(value) if isinstance(value, Integral) or is_exact_integer else number  # type: ignore[arg-type]
    return None


def coerce_index(value: Any, size: int) -> int | None:
    """Converts `value` to an integer in `range(size)`."""
    number = coerce_number(value)
    return number if isinstance(number, int) and 0 <= number < size else None


def coerce_sequence(value: Any) -> list[Any] | tuple[Any, ...] | None:
    """Converts `value`, which must be a list, tuple or array, to a list or tuple."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    return value if isinstance(value, list | tuple) else None


def coerce_numbers(value: Any) -> tuple[Any, ...] | None:
    """Converts `value` to a tuple of finite numbers."""
    if (items := coerce_sequence(value)) is None:
        return None
    numbers = tuple(map(coerce_number, items))
    return None if None in numbers else numbers


def coerce_floats(value: Any, length: int) -> tuple[float, ...] | None:
    """Converts `value` to a tuple of exactly `length` finite floats."""
    items = coerce_sequence(value)
    if items is None or len(items) != length:
        return None
    if set(map(type, items)) == {float} and math.isfinite(sum(items)):
        return tuple(items)
    numbers = coerce_numbers(items)
    return None if numbers is None else tuple(map(float, numbers))


def coerce_indices(value: Any, size: int) -> tuple[int, ...] | None:
    """Converts `value`, which may be a set, to a tuple of integers in `range(size)`."""
    is_set = isinstance(value, set | frozenset)
    items = sorted(value, key=repr) if is_set else coerce_sequence(value)
    if items is None:
        return None
    indices: tuple[Any, ...] = tuple(coerce_index(item, size) for item in items)
    return None if None in indices else indices


def coerce_bits(value: Any, length: int) -> tuple[int, ...] | None:
    """Converts `value` to a tuple of exactly `length` zeros and ones."""
    items = coerce_sequence(value)
    if items is None or len(items) != length:
        return None
    try:
        bits = bytes(items)
    except (TypeError, ValueError):
        return coerce_indices(items, 2)
    return None if bits.translate(None, b"\0\1") else tuple(bits)
