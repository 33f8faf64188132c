"""The interface of a hypothesis class."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from random import Random
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mistakebound.common.bitsets import count_subsets
from mistakebound.common.coercion import coerce_index
from mistakebound.common.errors import BadInput, IllegalMove
from mistakebound.common.formatting import format_value
from mistakebound.losses import LossName

from . import version_spaces
from .loss_trackers import DenseLossTracker, Tally
from .oracles import Oracle, create_default_oracle
from .points import Hypothesis, Point
from .version_spaces import BitsetVersionSpace, LieBoundedVersionSpace, VersionSpace

MAX_LISTED = 2**16
MAX_CELLS = 2**26


class HypothesisClass(ABC):
    """A set of functions from points to labels.

    The docstring of a built-in family is its description in `mistakebound list`.
    """

    usage: ClassVar[str]
    """A built-in family's spec with its parameters named, such as "sparse:N,K"."""

    spec = ""
    digest: str | None = None
    """The hash of the file that defines the class; None if the spec alone defines it."""

    size: int | None
    """The number of hypotheses; None if it is not finite."""
    domain: int | None
    """The number of points; None if it is not finite."""
    width: int | None = None
    """The length of a point; None if a point is a single integer."""

    closed_form = False
    """Whether a formula gives the Littlestone dimension of every version space."""
    uniform = False
    """Whether version spaces of equal count and dimension are equivalent, and `splitter` optimal.
    """
    is_countable = True
    """Whether every version space can count its hypotheses."""
    quick = False
    """Whether `restrict` and `count` take microseconds for any sample."""
    accepts_weights = False
    """Whether a proper learner may propose a weight vector over the hypotheses."""
    erm_limit: str | None = None
    """The limit that this class exceeds, if it is too large for lies and agnostic play."""

    @abstractmethod
    def evaluate(self, h: Hypothesis, x: Point) -> float:
        """Returns the label that hypothesis `h` gives to point `x`."""

    @abstractmethod
    def read_point(self, x: Any) -> Point:
        """Returns `x` in canonical form. Raises IllegalMove if it is not a point."""

    @abstractmethod
    def read_hypothesis(self, h: Any) -> Hypothesis:
        """Returns `h` in canonical form. Raises IllegalMove if it is not a hypothesis."""

    @abstractmethod
    def random_point(self, rng: Random) -> Point:
        """Returns a point drawn with `rng`."""

    @abstractmethod
    def random_hypothesis(self, rng: Random) -> Hypothesis:
        """Returns a hypothesis drawn with `rng`."""

    @abstractmethod
    def version_space(self) -> VersionSpace:
        """Returns the version space of the empty sample: the whole class."""

    def points(self) -> Iterable[Point]:
        """Returns every point. It is required only if `domain` is not None."""
        raise BadInput(f"the points of {self.spec} cannot be listed")

    def hypotheses(self) -> Iterable[Hypothesis]:
        """Returns every hypothesis once. It is required only if `size` is not None."""
        raise BadInput(f"the hypotheses of {self.spec} cannot be listed")

    def tally(self, loss: LossName = "absolute") -> Tally:
        """Returns an empty tracker of the loss named `loss`, for ERM on a growing sample."""
        return DenseLossTracker(self, loss)

    def get_forecasting_class(self) -> "HypothesisClass":
        """Returns the class to use if the game is agnostic and predictions are not labels."""
        return self

    def is_point(self, x: Any) -> bool:
        """Returns whether `x` is a point of this class."""
        try:
            self.read_point(x)
        except IllegalMove:
            return False
        return True

    def erm(
        self, examples: Iterable[tuple[Point, float, float]], loss: LossName = "absolute"
    ) -> tuple[Hypothesis, float]:
        """Returns a hypothesis of minimal `loss` on (x, y, weight) `examples`, and its loss."""
        tally = self.tally(loss)
        for x, y, weight in examples:
            tally.add(x, y, weight)
        return tally.erm()

    def oracle(self, points: Sequence[Point]) -> Oracle:
        """Returns an ERM oracle for `points`: a function of the cost of labelling each one 1."""
        return create_default_oracle(self, points)

    @cached_property
    def vc(self) -> int | None:
        """The VC dimension; None if no closed form is known."""
        dimension: int | None = version_spaces.import_closed_forms().compute_vc(self)
        return dimension

    @cached_property
    def ldim_floor(self) -> int:
        """A proven lower bound on the Littlestone dimension that needs no search."""
        bound: int = version_spaces.import_closed_forms().compute_ldim_floor(self)
        return bound

    def compute_max_labelings(self, point_count: int) -> int:
        """Returns Sauer's upper bound on the number of labelings of `point_count` points."""
        sauer = count_subsets(point_count, point_count if self.vc is None else self.vc)
        return min(self.size or sauer, sauer)

    def create_search_space(self, lies: int = 0) -> VersionSpace:
        """Returns the whole class, with a budget of `lies`, in its fastest form for searches."""
        use_bitset = self.is_listed and (lies > 0 or not self.closed_form)
        space = BitsetVersionSpace.create_full(self) if use_bitset else self.version_space()
        return LieBoundedVersionSpace(((lies, space),)) if lies else space

    @property
    def is_listed(self) -> bool:
        """Whether the class is small enough for `listing`, `column` and `get_column_bitset`."""
        return self.size is not None and self.size <= MAX_LISTED

    @property
    def has_table(self) -> bool:
        """Whether the class is small enough for `table`."""
        if not (self.is_listed and self.size and self.domain):
            return False
        return self.domain <= MAX_LISTED and self.size * self.domain <= MAX_CELLS

    @cached_property
    def listing(self) -> Sequence[Hypothesis]:
        """The hypotheses, in a fixed order. Raises BadInput unless `is_listed`."""
        if not self.is_listed:
            raise BadInput(f"{self.spec} has more than {MAX_LISTED} hypotheses: too many to list")
        return list(self.hypotheses())

    @cached_property
    def point_listing(self) -> Sequence[Point]:
        """The points, in a fixed order. Raises BadInput if there are too many."""
        if self.domain is None or self.domain > MAX_LISTED:
            raise BadInput(f"{self.spec} has more than {MAX_LISTED} points: too many to list")
        return list(self.points())

    def column(self, x: Point) -> NDArray[Any]:
        """Returns the label that each hypothesis in `listing` gives to `x`."""
        return np.array([self.evaluate(h, x) for h in self.listing], dtype=np.uint8)

    def get_advice(self, x: Point) -> NDArray[Any]:
        """Returns `column(x)`, but with NaN for an expert that is asleep."""
        return self.column(x)

    def vote(self, weights: NDArray[Any], x: Point) -> float:
        """Returns the mean label of `x` under `weights`, one for each hypothesis in `listing`."""
        return min(float(weights @ self.column(x) / weights.sum()), 1.0)

    @cached_property
    def get_column_bitset(self) -> Callable[[Point], int]:
        """A cached function that returns `column(x)` as a bit mask."""

        @lru_cache(maxsize=min(MAX_LISTED, 2**29 // len(self.listing), 2**20 // (self.width or 1)))
        def compute_mask(x: Point) -> int:
            bits = np.packbits(self.column(x).astype(bool), bitorder="little")
            return int.from_bytes(bits.tobytes(), "little")

        return compute_mask

    def table(self) -> NDArray[np.uint8]:
        """Returns the labels: a row for each of `listing`, a column for each of `point_listing`."""
        if not self.has_table:
            raise BadInput(f"{self.spec} is too large to write out as a table")
        return np.array([self.column(x) for x in self.point_listing], dtype=np.uint8).T

    @cached_property
    def probe_points(self) -> Sequence[Point]:
        """A small, fixed set of points to try if the class's structure suggests none."""
        if self.domain is not None and self.domain <= 1024:
            return self.point_listing
        rng = Random(0)
        return [self.random_point(rng) for _ in range(256)]

    def create_form_error(self, noun: str, value: Any, form: str) -> IllegalMove:
        """Returns the error for a `value` that is not a `noun`, which has the given `form`."""
        text = format_value(value)
        return IllegalMove(f"{text} is not a {noun} of {self.spec}; a {noun} is {form}")

    def read_index(self, noun: str, value: Any, size: int) -> int:
        """Returns `value` as an index below `size`. Raises IllegalMove, naming it a `noun`."""
        if (index := coerce_index(value, size)) is None:
            raise self.create_form_error(noun, value, f"a whole number from 0 to {size - 1}")
        return index


class IntegerPoints(HypothesisClass):
    """A class whose points are 0..domain-1."""

    domain: int

    def read_point(self, x: Any) -> int:
        if type(x) is int and 0 <= x < self.domain:
            return x
        return self.read_index("point", x, self.domain)

    def random_point(self, rng: Random) -> int:
        return rng.randrange(self.domain)

    def points(self) -> Iterable[int]:
        return range(self.domain)


class IntegerHypotheses(HypothesisClass):
    """A class whose hypotheses are 0..size-1."""

    size: int

    def read_hypothesis(self, h: Any) -> int:
        return self.read_index("hypothesis", h, self.size)

    def random_hypothesis(self, rng: Random) -> int:
        return rng.randrange(self.size)

    def hypotheses(self) -> Iterable[int]:
        return range(self.size)
