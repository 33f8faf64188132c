"""Computes the Littlestone dimension from a closed form, or by searching the class's table."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

from mistakebound.classes import HypothesisClass, Point, VersionSpace
from mistakebound.classes.closed_forms import find_best_splitter
from mistakebound.classes.version_spaces import BitsetVersionSpace

from .bounds import Bounds
from .budget import Budget, OutOfReach
from .cache import get_or_compute
from .table_search import TableSearch

MAX_DEPTH = 2**20
_STEPS_FROM_ABOVE = 200_000
_MAX_ENDGAME_SIZE = 128


@dataclass(frozen=True)
class Dimension(Bounds):
    """Bounds on a Littlestone dimension."""

    root: Point | None = None
    """The root of a shattered tree of depth `lower`, if the search found one."""


def search_ldim(space: VersionSpace, budget: Budget, max_depth: int = MAX_DEPTH) -> Dimension:
    """Returns bounds on min(the dimension of `space`, `max_depth`), searching within `budget`."""
    if not isinstance(space, BitsetVersionSpace) or space.ldim() is not None:
        return _bound_without_search(space, max_depth)
    if not space.hypothesis_class.has_table:
        return _bound_without_search(space, max_depth)
    lower, upper, root = 0, min(max_depth, space.count().bit_length() - 1), None
    if not upper:
        return Dimension(0, 0)
    search = TableSearch(space.hypothesis_class, budget, space.count())
    # A depth far above the dimension fails quickly, and one far below it succeeds quickly.
    for from_above in (True, False):
        with suppress(OutOfReach):
            while lower < upper:
                budget.on_progress(f"Littlestone dimension {lower} to {upper}")
                depth, steps = (upper, _STEPS_FROM_ABOVE) if from_above else (lower + 1, 2**62)
                if (x := search.find_root(space.mask, depth, steps)) is None:
                    upper = depth - 1
                else:
                    lower, root = depth, x
        if from_above and lower < upper:
            search.grow_table()
    return Dimension(max(lower, min(upper, 1)), upper, root)


def _bound_without_search(space: VersionSpace, max_depth: int) -> Dimension:
    if (ldim := space.ldim()) is not None:
        return Dimension(min(ldim, max_depth), min(ldim, max_depth), find_best_splitter(space))
    if (count := space.count()) is None:
        return Dimension(0, None)
    upper = min(max_depth, count.bit_length() - 1)
    return Dimension(min(upper, 1), upper)


def compute_class_ldim(hypothesis_class: HypothesisClass, budget: Budget | None = None) -> Bounds:
    """Returns bounds on the dimension of `hypothesis_class`. `budget` defaults to the house's."""
    if (ldim := hypothesis_class.version_space().ldim()) is not None:
        return Bounds(ldim, ldim)
    if budget is None:
        bounds = _compute_house_class_ldim(hypothesis_class)
    else:
        search = partial(search_ldim, hypothesis_class.create_search_space(), budget)
        bounds = get_or_compute(hypothesis_class, "ldim", search, Bounds.is_exact)
    return Bounds(max(bounds.lower, hypothesis_class.ldim_floor), bounds.upper)


@lru_cache(maxsize=64)
def _compute_house_class_ldim(hypothesis_class: HypothesisClass) -> Dimension:
    search = partial(search_ldim, hypothesis_class.create_search_space(), Budget.create_for_house())
    return get_or_compute(hypothesis_class, "house ldim", search)


def compute_house_ldim(space: VersionSpace, max_depth: int = MAX_DEPTH) -> Dimension:
    """Returns `search_ldim` of `space` and `max_depth` within the house's budget.

    If the whole class is out of reach, only small version spaces are searched.
    """
    if isinstance(space, BitsetVersionSpace) and space.ldim() is None:
        full, count = _compute_house_class_ldim(space.hypothesis_class), space.count()
        if count == space.hypothesis_class.size and full.value is not None:
            return Dimension(min(full.lower, max_depth), min(full.lower, max_depth), full.root)
        if count <= _MAX_ENDGAME_SIZE or full.value is not None:
            upper = min(max_depth, full.upper or 0, count.bit_length() - 1)
            return _search_for_house(space, int(upper))
    return _bound_without_search(space, max_depth)


@lru_cache(maxsize=4096)
def _search_for_house(space: BitsetVersionSpace, max_depth: int) -> Dimension:
    return search_ldim(space, Budget.create_for_house(), max_depth)
