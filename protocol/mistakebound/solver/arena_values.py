"""The value of an arena: its score under perfect play by both sides."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial

from mistakebound.classes import HypothesisClass, Point, load_class
from mistakebound.classes.builtin.experts import Forecasters
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Rules

from .announcements import Announcement, BestAnnouncement, search_announcements
from .bounds import Bounds
from .budget import Budget
from .cache import get_or_compute
from .dispatch import solve_game
from .littlestone import compute_class_ldim
from .positions import Position


def compute_arena_value(
    arena: Arena, announced: Sequence[Point] | None = None, budget: Budget | None = None
) -> Bounds:
    """Returns bounds on the value of `arena`, or of its game with the `announced` points.

    `budget` limits the search, and defaults to the house's budget.
    """
    rules, hypothesis_class = _reduce_arena(arena, announced)
    points = None if announced is None else tuple(announced)
    if math.isinf(arena.rules.max_loss):
        return Bounds(0, None)
    if not arena.rules.loss_function.is_mistake_probability:
        is_adaptive = rules.announce == "none" and points is None
        depth = compute_class_ldim(hypothesis_class, budget).lower if is_adaptive else 0
        return _bound_regret(arena, min(depth, rules.rounds))

    def search() -> Bounds:
        if rules.announce == "none" or points is not None:
            solve = partial(solve_game, budget=budget) if budget else _solve_for_house
            return solve(hypothesis_class, rules, points).bounds
        if budget:
            return search_announcements(hypothesis_class, rules, budget)[0]
        return _search_for_house(hypothesis_class, rules)[0]

    key = "value", rules.model_dump(exclude={"spec"}), points
    bounds = get_or_compute(hypothesis_class, key, search, Bounds.is_exact) if budget else search()
    if arena.rules.predictions == "proper" or arena.rules.labels != "binary":
        return Bounds(bounds.lower, _compute_upper_bound(arena))  # Both only help the adversary.
    return bounds


def get_initial_position(arena: Arena, announced: Sequence[Point] | None = None) -> Position | None:
    """Returns the position of `arena` after `announced`; None if the house cannot solve it."""
    if arena.rules.labels != "binary" or not arena.rules.loss_function.is_mistake_probability:
        return None
    rules, hypothesis_class = _reduce_arena(arena, announced)
    points = None if announced is None else tuple(announced)
    return _solve_for_house(hypothesis_class, rules, points).start


def find_announcement(arena: Arena) -> Announcement:
    """Returns the best announcement for `arena` that the house's budget finds."""
    rules, hypothesis_class = _reduce_arena(arena)
    return _search_for_house(hypothesis_class, rules)[1]


def _reduce_arena(arena: Arena, announced: object = None) -> tuple[Rules, HypothesisClass]:
    """Returns the game of labels or of probabilities that determines the value of `arena`."""
    predictions = "label" if arena.rules.predictions == "label" else "probability"
    update = {"predictions": predictions, "labels": "binary", "loss": "absolute"}
    rules, hypothesis_class = arena.rules.model_copy(update=update), arena.hypothesis_class
    if isinstance(hypothesis_class, Forecasters) and announced is None:
        return rules, load_class(hypothesis_class.spec)  # Binary advice is the worst case.
    return rules, hypothesis_class


_solve_for_house = lru_cache(maxsize=32)(solve_game)


@lru_cache(maxsize=32)
def _search_for_house(hypothesis_class: HypothesisClass, rules: Rules) -> BestAnnouncement:
    key = "announcement", rules.model_dump(exclude={"spec"})
    search = partial(search_announcements, hypothesis_class, rules, Budget.create_for_house())
    return get_or_compute(hypothesis_class, key, search)


def _bound_regret(arena: Arena, depth: float) -> Bounds:
    """Returns bounds under any loss, if the adversary can descend a shattered tree of `depth`.

    A hypothesis then loses nothing. In each round the learner can at best make both labels cost
    the same.
    """
    evaluate, low, high = arena.rules.loss_function.evaluate, 0.0, 1.0
    while low < (p := (low + high) / 2) < high:
        low, high = (p, high) if evaluate(p, 0) <= evaluate(p, 1) else (low, p)
    lower, upper = depth * float(evaluate(low, 0)), _compute_upper_bound(arena)
    return Bounds(upper if math.isclose(lower, upper, rel_tol=1e-12) else lower, upper)


def _compute_upper_bound(arena: Arena) -> float:
    """Returns the best guarantee in `arena` among simple learners."""
    rules, hypothesis_class = arena.rules, arena.hypothesis_class
    is_proper, loss = rules.predictions == "proper", rules.loss_function
    upper: float = rules.rounds * rules.max_loss
    if not is_proper:  # Predicting 1/2 in every round.
        upper = rules.rounds * float(loss.compute_losses(0.5, (0, 1)).max())
    if hypothesis_class.size and rules.agnostic:
        log_size = math.log(hypothesis_class.size)
        hedge_bound = rules.max_loss * math.sqrt(rules.rounds * log_size / 2)
        upper = min(upper, hedge_bound)  # Hedge samples a hypothesis if it must be proper.
        rate = loss.exp_concavity if is_proper else loss.mixability
        if rate and (hypothesis_class.accepts_weights or not is_proper):
            upper = min(upper, log_size / rate)
    elif hypothesis_class.size and not rules.agnostic:  # Follow the leader.
        upper = min(upper, (rules.lies + 1) * hypothesis_class.size - 1)
    return upper
