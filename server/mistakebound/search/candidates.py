"""Selects the points and announcements to try where there are too many to try all."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, cycle, islice, permutations, product
from random import Random

from mistakebound.bots import Game
from mistakebound.bots.strategies.lookahead import generate_splitters
from mistakebound.classes import Point, VersionSpace, load_class
from mistakebound.classes.base import MAX_LISTED
from mistakebound.classes.builtin.bits import BitPoints
from mistakebound.classes.builtin.experts import Experts, Forecasters
from mistakebound.classes.version_spaces import BitsetVersionSpace
from mistakebound.game.arena import Arena
from mistakebound.solver import find_announcement

from .graph import Node

Announcement = tuple[Point, ...]

_MAX_CYCLED_POINTS = _MAX_ANNOUNCEMENTS = 4096
_MAX_HALVINGS, _POOL_FACTOR = 64, 2


def list_midpoints(first: Point, second: Point) -> list[Point]:
    """Returns the points halfway between `first` and `second`, if there are any.

    Coordinates that differ by 1 are taken from the two alternately, in both orders.
    """
    midpoints: list[Point] = []
    if isinstance(first, int) and isinstance(second, int):
        midpoints = [(first + second) // 2]
    elif isinstance(first, tuple) and isinstance(second, tuple):
        midpoints = [
            tuple(
                a if a == b else (a, b)[next(sides)] if abs(a - b) == 1 else _get_mean(a, b)
                for a, b in zip(first, second, strict=False)
            )
            for sides in (cycle((0, 1)), cycle((1, 0)))
        ]
    return [x for x in dict.fromkeys(midpoints) if x not in (first, second)]


def _get_mean(a: float, b: float) -> float:
    return (a + b) // 2 if isinstance(a, int) else (a + b) / 2


class PointSource:
    """Supplies points of `arena`, from those `announced` if any. Experts advise only 0 and 1.

    Its choices depend on the arena alone, so that equal bots get equal scores.
    """

    def __init__(self, arena: Arena, announced: Announcement | None) -> None:
        self._arena, self._announced, self._rng = arena, announced, Random(0)
        self._binary_class, self._read_point = (
            arena.hypothesis_class,
            arena.hypothesis_class.read_point,
        )
        if isinstance(self._binary_class, Forecasters):
            self._binary_class = load_class(self._binary_class.spec)
        self.point_count = len(announced) if announced else self._binary_class.domain or math.inf
        self._arbitrary_points = self._generate_arbitrary_points()
        self._constant_points: list[Point] = []
        """The all-0 and all-1 points of a class on bits, towards which a mistake is bisected."""
        if isinstance(self._binary_class, BitPoints) and not announced:
            width = self._binary_class.width
            self._constant_points = [self._read_point((bit,) * width) for bit in (0, 1)]
        self.initial_guide = None if announced else self._create_guide()
        """A version space that finds its splitting points quickly, if the class has one."""

    def list_all_points(self) -> list[Point]:
        """Returns every point. Requires `is_listable`."""
        return list(map(self._read_point, self._announced or self._binary_class.point_listing))

    def is_listable(self, max_count: float) -> bool:
        """Returns whether the points can be listed, and number `max_count` at most."""
        return self.point_count <= min(max_count, MAX_LISTED)

    def select_points(self, node: Node, preferred: Sequence[Point], limit: int) -> list[Point]:
        """Returns about `limit` points that `node` has not tried.

        They are `preferred`, then points that split the state in varied ratios, then any others.
        """
        preferred = [*preferred, *self._constant_points][: limit // 3]
        selected = dict.fromkeys(x for x in preferred if x not in node.replies)
        max_halvings = _MAX_HALVINGS if self._binary_class.quick else 1
        splitters = () if node.guide is None else generate_splitters(node.guide, max_halvings)
        # A class's probe points suit it better than uniformly random points do.
        probe_points = self._announced or self._binary_class.probe_points
        drawn = self._rng.sample(probe_points, min(_POOL_FACTOR * limit, len(probe_points)))
        pool = dict.fromkeys(map(self._read_point, chain(splitters, drawn)))
        points = [x for x in pool if x not in node.replies and x not in selected]
        fractions = node.state.get_positive_fractions(points) if points else []
        if splits := sorted((f, index) for index, f in enumerate(fractions) if 0 < f < 1):
            even_split = min(splits, key=lambda split: abs(split[0] - 0.5))
            last = max(1, limit - len(selected) - limit // 4 - 2)
            quantiles = (splits[rank * (len(splits) - 1) // last] for rank in range(last + 1))
            selected |= dict.fromkeys(points[index] for _, index in (even_split, *quantiles))
        for x in islice(self._arbitrary_points, 2 * limit):
            if x not in node.replies:
                selected[x] = None
            if len(selected) >= limit:
                break
        return list(selected)

    def draw_point(self) -> Point:
        """Returns the next arbitrary point."""
        return next(self._arbitrary_points)

    def _generate_arbitrary_points(self) -> Iterator[Point]:
        """Cycles through the points where possible, so that every point is tried in some state."""
        if self.is_listable(_MAX_CYCLED_POINTS):
            points = self.list_all_points()
            yield from cycle(self._rng.sample(points, len(points)))
        while True:
            yield self._arena.hypothesis_class.random_point(self._rng)

    def _create_guide(self) -> VersionSpace | None:
        if isinstance(self._binary_class, Experts):  # Random advice splits the leaders well enough.
            rules = self._arena.rules
            return None if rules.agnostic else self._binary_class.create_search_space(rules.lies)
        space = self._binary_class.version_space()
        is_slow = isinstance(space, BitsetVersionSpace) or not self._binary_class.quick
        return None if is_slow and self._binary_class.is_listed else space


class AnnouncementSource:
    """Supplies announcements for `arena`. `first` is the solver's if `uses_solver`, else random."""

    def __init__(self, arena: Arena, uses_solver: bool = True) -> None:
        self._arena, self._rng, self._points = arena, Random(0), PointSource(arena, None)
        first = find_announcement(arena) if uses_solver else None
        self.first = self._normalise(first or Game(arena).random_announcement(self._rng))

    def generate_announcements(
        self, get_best: Callable[[], Announcement]
    ) -> Iterator[Announcement]:
        """Yields `get_best()`, then every announcement if they are few, or else its mutations."""
        yield get_best() or self.first
        rules, point_count = self._arena.rules, self._points.point_count
        length = rules.rounds if rules.announce == "sequence" else min(rules.rounds, point_count)
        is_finite = length * math.log(point_count) <= math.log(_MAX_ANNOUNCEMENTS)
        mutations = (self._mutate(get_best() or self.first) for _ in count())
        yield from map(self._normalise, self._enumerate_all() if is_finite else mutations)

    def list_initial_announcements(self) -> list[Announcement]:
        """Returns `first` and the typical worst cases: sorted points, and one repeated point."""
        rules, first = self._arena.rules, self.first
        distinct = sorted(set(first))
        if self._points.is_listable(_MAX_CYCLED_POINTS):
            points = self._points.list_all_points()
            distinct = sorted(points[:: max(1, len(points) // rules.rounds)][: rules.rounds])
        if rules.announce == "set":
            return list(dict.fromkeys([first, tuple(distinct)]))
        ascending = tuple(islice(cycle(distinct), rules.rounds))
        return list(dict.fromkeys([first, ascending, ascending[::-1], first[:1] * rules.rounds]))

    def _enumerate_all(self) -> Iterator[Announcement]:
        points, rules = self._points.list_all_points(), self._arena.rules
        if rules.announce == "sequence":
            return product(points, repeat=rules.rounds)
        lengths = range(min(rules.rounds, len(points)), 0, -1)
        return chain.from_iterable(permutations(points, length) for length in lengths)

    def _mutate(self, announcement: Announcement) -> Announcement:
        points, random_point = list(announcement), self._arena.hypothesis_class.random_point
        del points[self._rng.randrange(len(points))]
        is_repeat = points and self._arena.rules.announce == "sequence" and self._rng.random() < 0.5
        x = self._rng.choice(points) if is_repeat else random_point(self._rng)
        points.insert(self._rng.randint(0, len(points)), x)
        return tuple(points)

    def _normalise(self, points: Sequence[Point]) -> Announcement:
        exact = map(self._arena.hypothesis_class.read_point, points)
        return tuple(dict.fromkeys(exact) if self._arena.rules.announce == "set" else exact)
