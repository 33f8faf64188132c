"""The array operations that kernels are written in. `loops` has the forms that Numba compiles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def each(array: Array) -> Any:
    """Returns the indices of `array`, for a loop whose iterations are independent.

    Here it is one index that selects every element, so the loop's body runs once, vectorized.
    """
    return (...,)


def compute_sum(array: Array) -> float:
    """Returns the sum of `array`."""
    return float(np.add.reduce(array))


def compute_dot(left: Array, right: Array) -> float:
    """Returns the inner product of `left` and `right`."""
    return float(left.dot(right))


def find_max(array: Array) -> float:
    """Returns the maximum of `array`."""
    return float(array[array.argmax()])


def find_min(array: Array) -> float:
    """Returns the minimum of `array`."""
    return float(array[array.argmin()])


def combine_rows(factors: Array, matrix: Array, result: Array) -> None:
    """Sets `result` to the sum of the rows of `matrix`, each multiplied by one of `factors`."""
    factors.dot(matrix, result)


def add_outer(matrix: Array, decay: float, factor: float, left: Array, right: Array) -> None:
    """Sets `matrix` to `decay` times itself, plus `factor` times an outer product."""
    matrix *= decay
    matrix += factor * (left[:, None] * right)
