"""The functions of `primitives`, as the loops that Numba compiles in their place."""

from typing import Any

from .primitives import Array


def each(array: Array) -> Any:
    return range(len(array))


def compute_sum(array: Array) -> float:
    result = 0.0
    for i in range(len(array)):
        result += array[i]
    return result


def compute_dot(left: Array, right: Array) -> float:
    result = 0.0
    for i in range(len(left)):
        result += left[i] * right[i]
    return result


def find_max(array: Array) -> float:
    result: float = array[0]
    for i in range(len(array)):
        result = array[i] if array[i] > result else result
    return result


def find_min(array: Array) -> float:
    result: float = array[0]
    for i in range(len(array)):
        result = array[i] if array[i] < result else result
    return result


def combine_rows(factors: Array, matrix: Array, result: Array) -> None:
    for j in range(len(result)):
        result[j] = 0
    for i in range(len(factors)):
        factor = factors[i]
        for j in range(len(result)):
            result[j] += factor * matrix[i, j]


def add_outer(matrix: Array, decay: float, factor: float, left: Array, right: Array) -> None:
    for i in range(len(left)):
        value = left[i]
        for j in range(len(right)):
            matrix[i, j] = decay * matrix[i, j] + factor * (value * right[j])
