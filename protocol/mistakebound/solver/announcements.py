"""Searches for the announcement of highest value, which is the value of an announced arena."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, combinations_with_replacement, cycle, islice, product
from random import Random

from mistakebound.classes import HypothesisClass, Point
from mistakebound.game.rules import Rules

from .analytic_bounds import ClassComplexity, compute_analytic_bounds
from .bounds import Bounds
from .budget import Budget, OutOfReach
from .dispatch import solve_game
from .littlestone import compute_class_ldim
from .models.base import Points
from .trees import build_deepest_tree, list_levels

Announcement = tuple[Point, ...]
BestAnnouncement = tuple[Bounds, Announcement]

_MAX_TREE_DEPTH = 12
_STEPS_PER_GAME = 600
_MAX_STALE_ITERATIONS = 100


def search_announcements(
    hypothesis_class: HypothesisClass, rules: Rules, budget: Budget
) -> BestAnnouncement:
    """Returns bounds on the value of `hypothesis_class` under `rules`, and the best announcement.

    It tries every announcement if `budget` allows, and otherwise runs a local search.
    """
    distinct = _list_distinct_points(hypothesis_class)
    if rules.announce == "set" and distinct and len(distinct) <= rules.rounds:
        return solve_game(hypothesis_class, rules, distinct, budget).bounds, tuple(distinct)

    lower, upper = _compute_initial_bounds(hypothesis_class, rules)
    best, best_value, max_upper = _announce_tree(hypothesis_class, rules), -1.0, 0.0
    exhaustive = _enumerate_announcements(distinct, rules, budget)
    rng, stale_count = Random(0), 0

    def generate_candidates() -> Iterator[Announcement]:
        yield best
        yield from exhaustive or ()
        max_stale_count = _MAX_STALE_ITERATIONS * (21 if budget.has_deadline else 1)
        while not exhaustive and stale_count < max_stale_count:
            yield _mutate_points(best, distinct or hypothesis_class.probe_points, rules, rng)

    with suppress(OutOfReach):
        for points in generate_candidates():
            budget.spend(_STEPS_PER_GAME)
            bounds = solve_game(hypothesis_class, rules, points, budget).bounds
            stale_count = stale_count + 1 if bounds.lower <= best_value else 0
            max_upper = max(max_upper, bounds.upper or 0)
            if bounds.lower >= best_value:
                best, best_value = points, bounds.lower
            budget.on_progress(f"value {max(best_value, lower):g} to {upper:g}")
            if best_value >= upper or (bounds.value is None and not exhaustive):
                break
        else:
            upper = min(max_upper, upper) if exhaustive else upper
    lower = max(lower, best_value)
    return Bounds(lower, max(lower, upper)), best


def _list_distinct_points(hypothesis_class: HypothesisClass) -> list[Point]:
    """Returns one point for each distinct split of the hypotheses; none if there is no table."""
    if not hypothesis_class.has_table:
        return []
    full_mask = (1 << len(hypothesis_class.listing)) - 1
    get_column_bitset, points = hypothesis_class.get_column_bitset, hypothesis_class.point_listing
    by_split = {min(ones := get_column_bitset(x), ones ^ full_mask): x for x in points[::-1]}
    return list(by_split.values())[::-1]


def _compute_initial_bounds(hypothesis_class: HypothesisClass, rules: Rules) -> tuple[float, float]:
    """The adversary can announce a shattered set, and Sauer's lemma bounds the labelings."""
    experts = hypothesis_class.compute_max_labelings(rules.rounds)
    depth = int(hypothesis_class.size != 1) if hypothesis_class.vc is None else hypothesis_class.vc
    complexity = ClassComplexity(depth, compute_class_ldim(hypothesis_class).upper, experts)
    bounds = compute_analytic_bounds(rules, complexity)
    unannounced = solve_game(hypothesis_class, rules.model_copy(update={"announce": "none"})).bounds
    return bounds.lower, min(bounds.upper or 0, unannounced.upper or 0)


def _announce_tree(hypothesis_class: HypothesisClass, rules: Rules) -> Announcement:
    """Returns a shattered tree's points by level, so that every path is a subsequence."""
    ldim = int(compute_class_ldim(hypothesis_class).lower)
    depth = min(ldim, rules.rounds.bit_length(), _MAX_TREE_DEPTH)
    tree, _ = build_deepest_tree(hypothesis_class, depth, Budget.create_for_house())
    levels = [dict.fromkeys(node["point"] for node in nodes) for nodes in list_levels(tree)[:-1]]
    points = [x for level in levels for x in level] or [hypothesis_class.probe_points[0]]
    if rules.announce == "set":
        return tuple(dict.fromkeys([*points, *hypothesis_class.probe_points]))[: rules.rounds]
    return tuple(islice(cycle(points), rules.rounds))


def _enumerate_announcements(
    points: Points, rules: Rules, budget: Budget
) -> Iterator[Announcement] | None:
    """Returns None if `budget` is too small. In forecasting, the order does not affect regret."""
    count, rounds = len(points), rules.rounds
    if not points or (rounds > 64 and count > 1):
        return None
    announcements: Iterator[Announcement]
    if rules.announce == "set":
        total, announcements = math.comb(count, rounds), combinations(points, rounds)
    elif rules.is_forecasting:
        total = math.comb(count + rounds - 1, rounds)
        announcements = combinations_with_replacement(points, rounds)
    else:
        total, announcements = count**rounds, product(points, repeat=rounds)
    return announcements if total * _STEPS_PER_GAME < budget.max_remaining_steps else None


def _mutate_points(points: Announcement, pool: Points, rules: Rules, rng: Random) -> Announcement:
    """Removes a random one of `points`, and inserts one of `pool` at a random index."""
    mutated = list(points)
    del mutated[rng.randrange(len(mutated))]
    mutated.insert(rng.randint(0, len(mutated)), rng.choice(pool))
    return tuple(dict.fromkeys(mutated) if rules.announce == "set" else mutated)
