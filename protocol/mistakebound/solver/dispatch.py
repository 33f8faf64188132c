"""Selects and runs the search that solves a game."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from mistakebound.classes import HypothesisClass, Point
from mistakebound.game.rules import Rules

from .analytic_bounds import ClassComplexity, compute_analytic_bounds
from .backward_induction import solve_graph
from .bounds import Bounds
from .budget import Budget, OutOfReach
from .cache import get_or_compute
from .lie_search import MAX_DEPTH, BoundsTable, LieSearch
from .littlestone import compute_class_ldim, compute_house_ldim, search_ldim
from .models import Model, create_model
from .positions import DimensionPosition, GraphPosition, LiePosition, Position, SolvedLieGame
from .restriction import Restriction

Result = TypeVar("Result")


class GameSolution(NamedTuple):
    """The `bounds` on a game's value, and its `start` position if the house can play it."""

    bounds: Bounds
    start: Position | None = None


def solve_game(
    hypothesis_class: HypothesisClass,
    rules: Rules,
    announced: Sequence[Point] | None = None,
    budget: Budget | None = None,
) -> GameSolution:
    """Solves `hypothesis_class` under `rules`, restricted to the `announced` points if given.

    Predictions are labels, or else probabilities. `budget` defaults to the house's budget.
    """
    if announced is not None:
        budget = budget or Budget.create_for_house()
        try:
            hypothesis_class = Restriction(hypothesis_class, announced, budget)
        except OutOfReach:
            complexity = ClassComplexity(0, None, hypothesis_class.size)
            return GameSolution(compute_analytic_bounds(rules, complexity))
    sequence = announced if rules.announce == "sequence" else None
    ldim = _bound_ldim(hypothesis_class, rules, budget)
    complexity = ClassComplexity(0 if sequence else ldim.lower, ldim.upper, hypothesis_class.size)
    bounds = compute_analytic_bounds(rules, complexity)
    is_binary, rounds = rules.predictions == "label", rules.rounds
    has_deadline = budget is not None and budget.has_deadline
    if is_binary and rules.realizable and not sequence:
        space = hypothesis_class.create_search_space()
        if has_deadline or not (bounds.is_exact() and compute_house_ldim(space).is_exact()):
            return GameSolution(bounds)
        return GameSolution(bounds, DimensionPosition(space, rounds, int(bounds.lower)))
    if has_deadline and bounds.is_exact():
        return GameSolution(bounds)

    def run_search(search: Callable[[Budget], Result]) -> Result:
        if budget:
            return search(budget)
        key = rounds, rules.lies, rules.agnostic, is_binary
        return get_or_compute(hypothesis_class, key, lambda: search(Budget.create_for_house()))

    lies = None if rules.agnostic else min(rules.lies, rounds)
    try:
        model = create_model(hypothesis_class, lies, rounds, sequence)
    except OutOfReach:
        return GameSolution(bounds)
    if is_binary and lies and not sequence and bounds.lower <= MAX_DEPTH:
        bounds, table = run_search(partial(_search_lies, model, bounds))
        if table is None:
            return GameSolution(bounds)
        start = LiePosition(SolvedLieGame(model, table), model.start, rounds, int(bounds.lower))
        return GameSolution(bounds, start)
    graph = run_search(partial(solve_graph, model, model.start, rounds, is_binary))
    value = int(graph.lower_bound) if is_binary else graph.lower_bound
    if not graph.is_solved:
        return GameSolution(Bounds(min(max(value, bounds.lower), bounds.upper or 0), bounds.upper))
    position = GraphPosition(model, is_binary, graph, model.start, rounds)
    return GameSolution(Bounds(value, value), position)


def _bound_ldim(hypothesis_class: HypothesisClass, rules: Rules, budget: Budget | None) -> Bounds:
    """Returns bounds on the Littlestone dimension, as tight as the number of rounds requires."""
    if budget is None or hypothesis_class.closed_form or not hypothesis_class.has_table:
        return compute_class_ldim(hypothesis_class)
    is_cacheable = not isinstance(hypothesis_class, Restriction)
    if is_cacheable and (stored := compute_class_ldim(hypothesis_class, Budget(0))).value:
        return stored
    bounds = search_ldim(hypothesis_class.create_search_space(), budget, rules.rounds)
    lower = max(bounds.lower, hypothesis_class.ldim_floor)
    return Bounds(lower, None if bounds.upper == rules.rounds else bounds.upper)


def _search_lies(model: Model, bounds: Bounds, budget: Budget) -> tuple[Bounds, BoundsTable | None]:
    """Returns tighter `bounds`, and the transposition table if the game was solved."""
    search, lower, upper = LieSearch(model, budget, {}), int(bounds.lower), int(bounds.upper or 0)
    with suppress(OutOfReach):
        while lower < upper:
            budget.on_progress(f"value {lower} to {upper}")
            if not search.can_force(model.start, lower + 1):
                break
            lower += 1
        upper = min(lower, upper)
        search.can_force(model.start, lower)
        return Bounds(lower, upper), search.table
    return Bounds(lower, upper), None
