"""Inputs on which every optimal learner must agree (Hasrati and Ben-David, Lemmas 22 and 24)."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from mistakebound.classes import EMPTY, Point, VersionSpace

from .littlestone import compute_house_ldim

LdimFunction = Callable[[VersionSpace], float | None]
"""Returns a version space's Littlestone dimension, or None if it is out of reach."""


class Significance(NamedTuple):
    """Whether an input is significant for `optimal` and `anytime` optimal learners, if known."""

    optimal: bool | None
    anytime: bool | None
    forced: int | None
    """The prediction of every anytime optimal learner, if they agree."""

    def as_json(self) -> dict[str, Any]:
        """Returns the documented keys, in which null means undetermined."""
        keys = "significant", "anytime_significant", "forced"
        return dict(zip(keys, (self.optimal, self.anytime, self.forced), strict=True))


def compute_significance(
    space: VersionSpace,
    sample: Iterable[tuple[Point, float]],
    compute_ldim: LdimFunction = lambda space: compute_house_ldim(space).value,
) -> Iterator[Significance]:
    """Yields the significance of each point of the realizable `sample`, starting from `space`.

    `compute_ldim` gives the dimensions, by default within the house's budget.
    """
    is_tight: bool | None = True  # Whether no optimal learner can have a mistake to spare.
    for x, y in sample:
        sides = space.split(x)
        if EMPTY in sides:
            yield Significance(is_tight, True, int(sides[0] is EMPTY))
        elif None in (depths := [compute_ldim(side) for side in (space, *sides)]):
            yield Significance(is_tight := is_tight and None, None, None)
        else:
            depth, depth_0, depth_1 = (int(ldim or 0) for ldim in depths)
            # Lemma 22 requires only that the two differ. But if both are below the depth,
            # either prediction is optimal.
            is_preserved = max(depth_0, depth_1) == depth
            forced = int(depth_1 > depth_0) if is_preserved else None
            yield Significance(is_tight := is_preserved and is_tight, is_preserved, forced)
            is_tight = (depth_0, depth_1)[int(y)] >= depth - 1 and is_tight
        space = sides[int(y)]
