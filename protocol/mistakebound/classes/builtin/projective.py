from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.errors import BadInput, require_int_in_range

from ..finite import Table


class Projective(Table):
    """The lines of the projective plane of prime-power order Q. A hypothesis is a line's number."""

    usage = "projective:Q"

    def __init__(self, order: int) -> None:
        order = require_int_in_range("Q", order, 2, 64)
        plus, times = _compute_field_tables(order)
        pairs = product(range(order), repeat=2)
        points = [(0, 0, 1), *((0, 1, c) for c in range(order)), *((1, b, c) for b, c in pairs)]
        first, second, third = (times[axis[:, None], axis] for axis in np.array(points).T)
        super().__init__(plus[plus[first, second], third] == 0)


def _compute_field_tables(order: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Returns the addition and multiplication tables of GF(`order`)."""
    prime = next(p for p in range(2, order + 1) if order % p == 0)
    degree = next(n for n in range(1, order) if prime**n >= order)
    if prime**degree != order:
        raise BadInput(f"Q must be a prime or a power of one, not {order}")
    radices = prime ** np.arange(degree)
    digits = np.arange(order)[:, None] // radices % prime
    plus = (digits[:, None] + digits) % prime @ radices

    def list_powers(carry: NDArray[Any]) -> list[int]:
        """Returns t, t², ..., where t^degree is reduced to the polynomial `carry`."""
        powers = [1]
        for _ in range(order - 1):
            *lower, top = digits[powers[-1]]
            powers.append(int((np.array([0, *lower]) + top * carry) % prime @ radices))
        return powers[1:]

    # With a primitive polynomial the powers of t run through every element but 0.
    cycle = next(p for p in map(list_powers, digits) if set(p) == set(range(1, order)))
    powers = np.roll(cycle, 1)
    logs = np.argsort(powers)
    times = np.zeros((order, order), dtype=np.uint8)
    times[1:, 1:] = powers[(logs[:, None] + logs) % (order - 1)]
    return plus.astype(np.uint8), times
