"""Weighs version spaces, and finds the points that split them."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from mistakebound.classes import EMPTY, HypothesisClass, Point, VersionSpace
from mistakebound.classes.closed_forms import find_best_splitter
from mistakebound.classes.version_spaces import LieBoundedVersionSpace
from mistakebound.solver.analytic_bounds import LieHistogram

from ..game import Game

_MAX_DOMAIN_CANDIDATES, _MAX_PROBE_CANDIDATES, _MAX_HALVINGS = 64, 1024, 12

_SplitterFinder = Callable[[VersionSpace], Point | None]
get_best_splitter = lru_cache(maxsize=256)(find_best_splitter)


def count_by_remaining_lies(space: VersionSpace) -> LieHistogram:
    """Returns the number of hypotheses in `space` for each number of remaining lies."""
    pieces = space.pieces if isinstance(space, LieBoundedVersionSpace) else [(0, space)]
    return [(lies, piece.count() or 0) for lies, piece in pieces]


def has_fast_weights(game: Game) -> bool:
    """Returns whether the weight of every version space of `game` can be computed quickly."""
    if game.rules.realizable:
        return game.hypothesis_class.is_countable
    return game.hypothesis_class.is_listed and not game.rules.agnostic


def generate_splitters(
    space: VersionSpace, max_halvings: int, find_splitter: _SplitterFinder = find_best_splitter
) -> Iterator[Point]:
    """Yields points that split `space`, from the most even split to very uneven ones.

    It restricts `space` to each label up to `max_halvings` times, at the point of `find_splitter`.
    """
    if (first := find_splitter(space)) is None:
        return
    yield first
    for y in (0, 1):
        remaining, x = space, first
        for _ in range(max_halvings):
            remaining = remaining.restrict(x, y)
            if remaining is EMPTY or (x := find_splitter(remaining)) is None:
                break
            yield x


def list_candidate_points(hypotheses: HypothesisClass, space: VersionSpace) -> Sequence[Point]:
    """Returns a few points of the class `hypotheses` that split `space` in different ratios."""
    if hypotheses.domain is not None and hypotheses.domain <= _MAX_DOMAIN_CANDIDATES:
        return hypotheses.point_listing
    scans_probes = hypotheses.is_listed and not hypotheses.closed_form
    if scans_probes and len(hypotheses.probe_points) <= _MAX_PROBE_CANDIDATES:
        return hypotheses.probe_points  # Finding even one splitter would try them all.
    max_halvings = _MAX_HALVINGS if hypotheses.quick or hypotheses.is_listed else 1
    return list(generate_splitters(space, max_halvings, get_best_splitter))
