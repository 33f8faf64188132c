"""Closed forms for the dimensions of the built-in classes.

They are solver results, so they are separate from the classes' modules, which every bot can read.
"""

from collections.abc import Callable
from typing import Any

from .base import HypothesisClass
from .builtin import disjunctions, experts, intervals, parities, sparse, thresholds
from .builtin.halfplanes import Halfplanes
from .builtin.projective import Projective
from .builtin.rectangles import Rectangles
from .builtin.stumps import Stumps
from .points import Point
from .version_spaces import VersionSpace


def compute_vc(hypothesis_class: HypothesisClass) -> int | None:
    """Returns the VC dimension of `hypothesis_class`, or None if no closed form is known."""
    match hypothesis_class:
        case thresholds.Thresholds():
            return 1
        case intervals.Intervals(domain=domain):
            return min(domain, 2)
        case sparse.Singletons(domain=domain):
            return int(domain > 1)
        case sparse.Sparse(max_set_size=k):
            return k
        case parities.Parities(width=width):
            return width
        case disjunctions.Disjunctions(width=width, max_set_size=k) if k == width:
            return width
        case experts.Experts(width=width):
            return _floor_log2(width)
        case Rectangles(shape=shape) if min(shape) >= 3:
            return 4
        case Halfplanes(shape=shape, domain=domain):
            return 3 if min(shape) >= 2 else min(domain, 2)
        case Stumps(width=1) | Projective():
            return 2
    return None


def compute_ldim_floor(hypothesis_class: HypothesisClass) -> int:
    """Returns a proven lower bound on the Littlestone dimension of `hypothesis_class`."""
    match hypothesis_class:
        case disjunctions.Disjunctions(width=width, max_set_size=k) if k:
            # In each of K blocks of variables, halve the choice of one of them or none.
            return k * _floor_log2(width // k + 1)
        case Rectangles(shape=shape):
            # Around a positive centre, the four sides are four thresholds.
            lengths = [length for side in shape for length in ((side + 1) // 2, side // 2 + 1)]
            return max(1, sum(map(_floor_log2, lengths)))
        case Halfplanes(domain=domain):
            return _floor_log2(domain + 1)  # Thresholds in one direction.
        case Stumps():
            return 52  # The doubles between 1 and 2 can be halved this often.
    return 0


def compute_ldim(space: VersionSpace) -> int | None:
    """Returns the Littlestone dimension of `space`, or None if no closed form is known."""
    for space_type in type(space).__mro__:
        if formula := _LDIM_FORMULAS.get(space_type):
            return formula(space)
    return None


def find_best_splitter(space: VersionSpace) -> Point | None:
    """Returns a splitter of `space`: the root of a deepest shattered tree, if `ldim` is known."""
    if isinstance(space, intervals.GapVersionSpace) and (depth := _compute_gaps_ldim(space)):
        return space.find_widest_gaps()[0][1] + (1 << (depth - 1) // 2)
    return space.splitter()


def _floor_log2(number: int) -> int:
    return number.bit_length() - 1


def _compute_disjunction_ldim(space: disjunctions.DisjunctionVersionSpace) -> int | None:
    free_count = space.free.bit_count()
    allows_all = space.chosen.bit_count() + free_count <= space.hypothesis_class.max_set_size
    return free_count if allows_all and not space.clauses else None


def _compute_gaps_ldim(space: intervals.GapVersionSpace) -> int:
    widths = [-negated_width for negated_width, _ in space.find_widest_gaps()]
    depth = 2 * widths[0].bit_length()
    while not _fits_zero_path(widths, depth):
        depth -= 1
    return depth


def _fits_zero_path(widths: list[int], depth: int) -> bool:
    """Returns whether gaps of these `widths` fit the all-zero path of a tree of `depth`.

    A positive point that is a and b away from its gap's ends leaves dimension
    floor(log a) + floor(log b). Each point on the path goes into the widest gap, as far to one
    side as that allows.
    """
    gaps = sorted(widths)
    for level in reversed(range(depth)):
        short, long = 1 << level // 2, 1 << (level + 1) // 2
        if (widest := gaps.pop()) < short + long:
            return False
        gaps = sorted([*gaps[-2:], short, widest - short])
    return True


# SOA calls this several times a round, and a lookup by type is faster than a match statement.
_LDIM_FORMULAS: dict[type[VersionSpace], Callable[[Any], int | None]] = {
    thresholds.ThresholdVersionSpace: lambda space: _floor_log2(space.count()),
    experts.ExpertVersionSpace: lambda space: _floor_log2(space.count()),
    intervals.IntervalVersionSpace: lambda space: (
        _floor_log2(space.start.count()) + _floor_log2(space.stop.count())
    ),
    intervals.GapVersionSpace: _compute_gaps_ldim,
    sparse.SparseVersionSpace: lambda space: min(space.remaining_count, space.unlabelled.count),
    sparse.SingletonVersionSpace: lambda space: int(space.count() > 1),
    sparse.KnownSingleton: lambda space: 0,
    parities.ParityVersionSpace: lambda space: len(space.directions),
    disjunctions.DisjunctionVersionSpace: _compute_disjunction_ldim,
}
