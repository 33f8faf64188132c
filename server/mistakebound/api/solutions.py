"""A class's dimensions and a game's value."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from mistakebound.classes import HypothesisClass, Point, VersionSpace, load_class
from mistakebound.common.errors import BadInput, IllegalMove
from mistakebound.game.arena import Arena
from mistakebound.game.move_validation import read_announcement
from mistakebound.game.rules import Rules
from mistakebound.solver import (
    Bounds,
    Budget,
    compute_arena_value,
    compute_class_ldim,
    compute_vc_dimension,
    search_ldim,
)
from mistakebound.solver.significance import Significance, compute_significance

from .inputs import parse_game_rules, read_points, read_sample
from .outputs import File, check_writable


@dataclass(frozen=True)
class Solution:
    """What `solve` proved about a class, and about a game if it was given rules."""

    hypothesis_class: HypothesisClass
    hypotheses: int | None
    """Their number, if they can be counted."""
    ldim_bounds: Bounds
    rules: Rules | None
    bounds: Bounds | None
    """On the value of the game."""
    vc_bounds: Bounds | None = None
    tree_depth: int | None = None
    """The depth of the shattered tree that was written, if one was."""
    after: Sequence[tuple[Point, int]] = ()
    """The other fields describe the version space that this sample leaves."""
    point: Point | None = None
    significance: Significance | None = None
    sides: Sequence[Bounds] = ()
    """The dimensions that the two labels of `point` leave."""

    @property
    def ldim(self) -> float | None:
        """The Littlestone dimension, if it is known exactly."""
        return self.ldim_bounds.value

    @property
    def vc(self) -> float | None:
        """The VC dimension, if it is known exactly."""
        return self.vc_bounds.value if self.vc_bounds else None

    @property
    def value(self) -> float | None:
        """The score under perfect play, if it is known exactly."""
        return self.bounds.value if self.bounds else None

    def rows(self) -> list[dict[str, Any]]:
        """Returns the JSON as a single row."""
        return [self.as_json()]

    def as_json(self) -> dict[str, Any]:
        """Returns what `solve --json` prints."""
        values: dict[str, Any] = {"class": self.hypothesis_class.spec}
        values |= {"hypotheses": self.hypotheses, "points": self.hypothesis_class.domain}
        bounds_by_name = {"ldim": self.ldim_bounds, "vc": self.vc_bounds, "value": self.bounds}
        for name, bounds in bounds_by_name.items():
            if bounds:
                prefix, values[name] = "" if name == "value" else f"{name}_", bounds.value
                values |= {f"{prefix}lower": bounds.lower, f"{prefix}upper": bounds.upper}
        if self.after:
            values["after"] = self.after
        if self.significance:
            values |= {"point": self.point, **self.significance.as_json()}
            values["sides"] = [side.value for side in self.sides]
        if self.tree_depth is not None:
            values["tree_depth"] = self.tree_depth
        return values | ({"rules": self.rules.as_json()} if self.rules else {})


def solve(
    spec: File,
    *,
    vc: bool = False,
    sequence: Sequence[Point] | None = None,
    after: Iterable[tuple[Point, int]] = (),
    point: Point | None = None,
    budget: float = 60,
    tree: File | None = None,
    progress: Callable[[str], None] = lambda text: None,
    **rules: Any,
) -> Solution:
    """Computes a class's Littlestone dimension and, if `rounds` is given, the value of a game.

    Args:
        spec: The hypothesis class, such as "thresholds:7", or the path of its file.
        vc: Whether to compute the VC dimension too.
        sequence: The announced points.
        after: A sample, as pairs of a point and a label. The results are those after it.
        point: A point whose significance after the sample is to be decided.
        budget: The seconds after which open results are given as proven bounds, as on Ctrl-C.
        tree: A .json or .svg file that receives a shattered tree.
        progress: Called with a description of the search's progress.
        **rules: The game's rules, such as `rounds=10` or `agnostic=True`.
    """
    if sequence is not None:
        rules = {"announce": "sequence", "rounds": len(sequence) or 1} | rules
    parsed_rules = parse_game_rules(spec, rules)
    if rules and "rounds" not in rules:
        raise BadInput(f"{min(rules)} is a rule of a game, so give rounds too")
    check_writable(tree, ".json", ".svg")
    hypothesis_class = load_class(parsed_rules.spec)
    arena = Arena.create(hypothesis_class, parsed_rules) if rules else None
    game_rules = arena.rules if arena else None
    announced = _read_sequence(arena, sequence) if arena and sequence is not None else None

    timer = create_timed_budget(budget, progress)
    if (sample := read_sample(hypothesis_class, after)) or point is not None:
        options = {"vc": vc, "tree": tree, "sequence": sequence} | parsed_rules.omit_defaults()
        if conflicts := [key for key in options if options[key] and key not in ("class", "rounds")]:
            raise BadInput(f"--after and --point cannot be combined with --{conflicts[0]}")
        with timer.expire_on_interrupt():
            return _solve_after(hypothesis_class, game_rules, sample, point, timer)
    with timer.expire_on_interrupt():
        with timer.limit_time(1 / (1 + vc + bool(arena))):
            ldim = compute_class_ldim(hypothesis_class, timer)
        with timer.limit_time(1 / (1 + vc)):
            value = compute_arena_value(arena, announced, timer) if arena else None
        vc_bounds = compute_vc_dimension(hypothesis_class, timer, ldim.upper) if vc else None
    depth = None
    if tree:
        from .certificates import write_tree

        depth = int(min(ldim.lower, parsed_rules.rounds) if arena else ldim.lower)
        depth = write_tree(hypothesis_class, depth, tree, Budget(seconds=max(budget, 10)))
    size = hypothesis_class.size
    return Solution(hypothesis_class, size, ldim, game_rules, value, vc_bounds, depth)


def _solve_after(
    hypothesis_class: HypothesisClass,
    rules: Rules | None,
    sample: Sequence[tuple[Point, int]],
    point: Point | None,
    timer: Budget,
) -> Solution:
    @cache
    def compute_ldim(space: VersionSpace) -> Bounds:
        is_full = space is full_space
        return compute_class_ldim(hypothesis_class, timer) if is_full else search_ldim(space, timer)

    space = full_space = hypothesis_class.create_search_space()
    for x, y in sample:
        space = space.restrict(x, y)
    ldim, value = compute_ldim(space), None
    if rules:
        upper = math.inf if ldim.upper is None else ldim.upper
        value = Bounds(min(ldim.lower, rules.rounds), min(upper, rules.rounds))
    solution = Solution(hypothesis_class, space.count(), ldim, rules, value, after=sample)
    if point is None:
        return solution
    (point,) = read_points(hypothesis_class, [point])
    examples = [*sample, (point, space.labels(point)[0])]
    *_, significance = compute_significance(full_space, examples, lambda s: compute_ldim(s).value)
    sides = list(map(compute_ldim, space.split(point)))
    return replace(solution, point=point, significance=significance, sides=sides)


def create_timed_budget(seconds: float, progress: Callable[[str], None]) -> Budget:
    """Returns a budget that expires after `seconds`, and reports to `progress`."""
    if not (isinstance(seconds, int | float) and 0 <= seconds < math.inf):
        raise BadInput(f"the budget must be a number of seconds, 0 or more, not {seconds!r}")
    return Budget(seconds=seconds, on_progress=progress)


def _read_sequence(arena: Arena, sequence: Sequence[Point]) -> Sequence[Point]:
    if arena.rules.announce == "none":
        raise BadInput("a sequence is announced, so announce must be sequence or set")
    try:
        return read_announcement(arena, sequence)
    except IllegalMove as error:
        raise BadInput(f"the sequence: {error}") from None
