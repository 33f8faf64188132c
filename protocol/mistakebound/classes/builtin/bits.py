"""Base classes for the families whose points are bit vectors."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import inf
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.bitsets import count_subsets, pack_bits, unpack_bits
from mistakebound.common.coercion import coerce_bits
from mistakebound.common.errors import require_int_in_range

from ..base import MAX_LISTED, HypothesisClass
from .sparse import Members, coerce_subset, iterate_subsets

Bits = tuple[int, ...]


class BitPoints(HypothesisClass):
    """A class whose points are lists of `width` bits."""

    width: int

    def read_point(self, x: Any) -> Any:
        if (bits := coerce_bits(x, self.width)) is None:
            raise self.create_form_error("point", x, f"a list of {self.width} zeros and ones")
        return bits

    def random_point(self, rng: Random) -> Any:
        return unpack_bits(rng.getrandbits(self.width), self.width)

    def points(self) -> Iterable[Bits]:
        return (unpack_bits(mask, self.width) for mask in range(1 << self.width))


class VariableSets(BitPoints):
    """A class whose hypotheses are the sets of at most `max_set_size` of `variables` bits."""

    size: int

    def __init__(self, variables: int, max_set_size: int | None = None) -> None:
        self.width = require_int_in_range("D", variables, 1, 4096)
        max_set_size = self.width if max_set_size is None else max_set_size
        self.max_set_size = min(require_int_in_range("K", max_set_size, 0, 4096), self.width)
        self.domain, self.size = 1 << self.width, count_subsets(self.width, self.max_set_size)
        if not self.is_listed:
            self.erm_limit = f"{MAX_LISTED} hypotheses"

    def read_hypothesis(self, h: Any) -> Members:
        if (members := coerce_subset(h, self.width, self.max_set_size)) is None:
            form = f"a list of at most {self.max_set_size} variables from 0 to {self.width - 1}"
            raise self.create_form_error("hypothesis", h, form)
        return members

    def random_hypothesis(self, rng: Random) -> Members:
        if self.max_set_size == self.width:
            return tuple(i for i in range(self.width) if rng.getrandbits(1))
        return tuple(sorted(rng.sample(range(self.width), self.max_set_size)))

    def hypotheses(self) -> Iterable[Members]:
        return iterate_subsets(self.width, self.max_set_size)

    def count_overlaps(self, mask: int) -> NDArray[Any]:
        """Returns, for each listed hypothesis, how many of its variables are in `mask`."""
        words = np.frombuffer(mask.to_bytes(8 * len(self._words), "little"), dtype="<u8")
        counts: NDArray[Any] = np.bitwise_count(self._words & words[:, None]).sum(0, np.uint8)
        return counts

    @cached_property
    def _words(self) -> NDArray[np.uint64]:
        length = 8 * ((self.width + 63) // 64)
        masks = b"".join(sum(1 << i for i in h).to_bytes(length, "little") for h in self.listing)
        return np.frombuffer(masks, dtype="<u8").reshape(self.size, -1).T.copy()

    def create_probe_points(self, invert: bool) -> Sequence[Bits]:
        """Returns unit vectors and points of density 1/2, 1/4, ...; negated if `invert`."""
        rng, full_mask = Random(0), (1 << self.width) - 1
        masks = [1 << i for i in range(min(self.width, 128))]
        for index in range(128):
            exponent = 1 + index % self.max_set_size.bit_length() if self.max_set_size else inf
            masks.append(pack_bits([rng.random() < 2.0**-exponent for _ in range(self.width)]))
        return [unpack_bits(mask ^ full_mask if invert else mask, self.width) for mask in masks]
