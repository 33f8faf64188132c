"""Maps values to positions along an axis, and lists the candidates for its ticks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from statistics import median_low
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..metrics import Array
from .options import ScaleName

_OUTLIER_RATIO = 10
"""An automatic scale is logarithmic if a value exceeds the median magnitude by this factor."""
_RESOLUTION = 1e-12
"""A difference below this fraction of the largest magnitude is treated as rounding error."""
_MAX_LINEAR_TICKS = 8


@dataclass(frozen=True)
class Scale:
    """A linear scale from `low` to `high`."""

    low: float
    high: float

    title_suffix = ""

    def locate(self, values: ArrayLike) -> Array:
        """Returns the positions of `values`: 0 for `low`, and 1 for `high`."""
        low, high = self._transform(np.array([self.low, self.high], float))
        positions: Array = (self._transform(np.asarray(values, float)) - low) / (high - low)
        return positions

    def pad(self, below: float, above: float) -> Self:
        """Returns the scale extended at each end by the fractions `below` and `above`."""
        low, high = self._transform(np.array([self.low, self.high], float))
        limits = self._invert(np.array([low - below * (high - low), high + above * (high - low)]))
        return replace(self, low=float(limits[0]), high=float(limits[1]))

    def iter_tick_sets(self) -> Iterator[list[float]]:
        """Yields sets of round values within the scale, from dense to sparse."""
        for exponent in count(math.floor(math.log10((self.high - self.low) / _MAX_LINEAR_TICKS))):
            for factor in (1, 2, 5):
                step = factor * 10.0**exponent
                first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
                if last - first < _MAX_LINEAR_TICKS:
                    yield [float(f"{n * factor}e{exponent}") for n in range(first, last + 1)]
                if last <= first:
                    return

    def to_spec(self) -> dict[str, Any]:
        """Returns the scale in Vega-Lite."""
        return {"domain": [self.low, self.high], "nice": False, "zero": False}

    def _transform(self, values: Array) -> Array:
        return values

    def _invert(self, values: Array) -> Array:
        return values


@dataclass(frozen=True)
class LogScale(Scale):
    """A logarithmic scale of positive values."""

    def iter_tick_sets(self) -> Iterator[list[float]]:
        if self.high < 10 * self.low:
            return super().iter_tick_sets()
        tick_sets = _iter_powers(self.low, self.high)
        return ([tick for tick in ticks if self.low <= tick <= self.high] for ticks in tick_sets)

    def to_spec(self) -> dict[str, Any]:
        return {"type": "log", "domain": [self.low, self.high], "nice": False}

    def _transform(self, values: Array) -> Array:
        return np.log(values)

    def _invert(self, values: Array) -> Array:
        return np.exp(values)


@dataclass(frozen=True)
class SymlogScale(Scale):
    """A scale that is linear within about `constant` of 0, and logarithmic on both sides."""

    constant: float

    title_suffix = " (symlog)"

    def iter_tick_sets(self) -> Iterator[list[float]]:
        largest = max(-self.low, self.high)
        if largest < 10 * self.constant or self.high - self.low < 0.9 * largest:
            yield from super().iter_tick_sets()
            return
        for powers in _iter_powers(self.constant, largest):
            # The labels nearest to 0 are the most crowded, so a set may omit them.
            for start in (0, 1):
                ticks = sorted([0, *(sign * power for power in powers[start:] for sign in (1, -1))])
                yield [tick for tick in ticks if self.low <= tick <= self.high]

    def to_spec(self) -> dict[str, Any]:
        return super().to_spec() | {"type": "symlog", "constant": self.constant}

    def _transform(self, values: Array) -> Array:
        transformed: Array = np.sign(values) * np.log1p(np.abs(values) / self.constant)
        return transformed

    def _invert(self, values: Array) -> Array:
        inverted: Array = np.sign(values) * np.expm1(np.abs(values)) * self.constant
        return inverted


def create_scale(low: float, high: float, name: ScaleName = "linear") -> Scale:
    """Returns a scale that covers `low` to `high`, even if they are equal.

    It is logarithmic if `name` is "log" and `low` is positive.
    """
    if high - low <= 1e3 * _RESOLUTION * max(abs(low), abs(high)):
        low, high = (low - abs(low) / 2, high + abs(high) / 2) if high else (0, 1)
    return (LogScale if name == "log" and low > 0 else Scale)(float(low), float(high))


def fit_scale(
    values: ArrayLike,
    magnitudes: Sequence[float],
    name: ScaleName = "auto",
    limits: tuple[float, float] | None = None,
) -> Scale:
    """Returns a scale of the kind `name` that covers `limits`, or else every finite value.

    `magnitudes` has the size of each series. If one series would flatten most of the others, an
    automatic scale is logarithmic.
    """
    finite = np.asarray(values, float)[np.isfinite(values)]
    low, high = limits or ((finite.min(), finite.max()) if finite.size else (0, 1))
    largest = max(abs(low), abs(high))
    sizes = [size for size in magnitudes if _RESOLUTION * largest < size < math.inf] or [largest]
    if name == "auto" and not limits and largest > _OUTLIER_RATIO * median_low(sizes):
        typical = median_low(sizes)
    elif name == "log" and largest:
        typical = min(*sizes, largest) / 3
    else:
        return create_scale(low, high)
    if low > 0 or low == high:
        return create_scale(low, high, "log")
    return SymlogScale(float(low), float(high), 10.0 ** math.floor(math.log10(typical / 1.5)))


def _iter_powers(low: float, high: float) -> Iterator[list[float]]:
    """Yields ever sparser sets of round values from about `low` to about `high`."""
    exponents = range(math.floor(math.log10(low) + 1e-9), math.floor(math.log10(high) + 1e-9) + 1)
    for factors in ((1, 2, 5), (1, 3)):
        yield [float(f"{factor}e{exponent}") for exponent in exponents for factor in factors]
    for stride in range(1, len(exponents) + 1):
        yield [float(f"1e{exponent}") for exponent in exponents[::-stride][::-1]]
