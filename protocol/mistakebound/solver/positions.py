"""Positions between rounds, and their values under perfect play."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from mistakebound.classes import EMPTY, Point, VersionSpace

from .backward_induction import Graph, compute_point_value, solve_graph
from .budget import Budget, OutOfReach
from .lie_search import MAX_DEPTH, BoundsTable, LieSearch
from .littlestone import compute_house_ldim
from .models import Model, State


class Position(ABC):
    """A game between two rounds. Each query has the house's budget, and may raise OutOfReach."""

    @abstractmethod
    def value(self) -> float:
        """Returns the learner's remaining loss; if agnostic, minus the final minimal loss."""

    @abstractmethod
    def apply_example(self, x: Point, y: int) -> Position | None:
        """Returns the position after the example (`x`, `y`), or None if `y` is illegal."""

    @abstractmethod
    def best_point(self) -> Point | None:
        """Returns an optimal point for the adversary, or None if every point is optimal."""

    def stakes(self, x: Point) -> tuple[float, float]:
        """Returns the values that labels 0 and 1 of `x` leave; -inf for an illegal label."""
        a, b = self.apply_example(x, 0), self.apply_example(x, 1)
        return a.value() if a else -math.inf, b.value() if b else -math.inf


def compute_best_prediction(a: float, b: float, is_binary: bool) -> float:
    """Returns the minimax prediction, a label if `is_binary`, for the stakes `a` and `b`."""
    return int(b >= a) if is_binary else min(max((1 + b - a) / 2, 0), 1)


@dataclass(slots=True)
class DimensionPosition(Position):
    """A realizable game of labels. Its value is min(Ldim of `space`, `rounds_left`)."""

    space: VersionSpace
    rounds_left: int
    max_value: int
    """An upper bound on the value, which prunes the search."""

    def value(self) -> float:
        if (ldim := self.space.ldim()) is not None:
            return min(ldim, self.rounds_left)
        bounds = compute_house_ldim(self.space, min(self.max_value, self.rounds_left))
        if bounds.value is None:
            raise OutOfReach
        self.max_value = int(bounds.value)
        return bounds.value

    def apply_example(self, x: Point, y: int) -> Position | None:
        child = self.space.restrict(x, y)
        rounds_left = self.rounds_left - 1
        return None if child is EMPTY else DimensionPosition(child, rounds_left, self.max_value)

    def best_point(self) -> Point | None:
        return compute_house_ldim(self.space, depth).root if (depth := int(self.value())) else None


@dataclass(eq=False)
class SolvedLieGame:
    """A `model` with lies, and the transposition `table` from solving its start."""

    model: Model
    table: BoundsTable = field(repr=False)


@dataclass(slots=True)
class LiePosition(Position):
    """A `state` of a `game` of labels with lies, whose value is at most `max_value`."""

    game: SolvedLieGame
    state: State
    rounds_left: int
    max_value: int

    def value(self) -> float:
        max_depth = min(self.max_value, self.rounds_left, MAX_DEPTH)
        self.max_value = _count_forced_mistakes(self.game, self.state, max_depth)
        return self.max_value

    def apply_example(self, x: Point, y: int) -> Position | None:
        model, rounds_left = self.game.model, self.rounds_left - 1
        child, _ = model.apply_example(self.state, model.normalize_point(x), y, rounds_left)
        return None if child is None else LiePosition(self.game, child, rounds_left, self.max_value)

    def best_point(self) -> Point | None:
        return _find_root(self.game, self.state, depth) if (depth := int(self.value())) else None


@lru_cache(maxsize=4096)
def _count_forced_mistakes(game: SolvedLieGame, state: State, max_value: int) -> int:
    search = LieSearch(game.model, Budget.create_for_house(), game.table)
    return next(depth for depth in range(max_value, -1, -1) if search.can_force(state, depth))


@lru_cache(maxsize=4096)
def _find_root(game: SolvedLieGame, state: State, depth: int) -> Point | None:
    return LieSearch(game.model, Budget.create_for_house(), game.table).find_root(state, depth)


@dataclass(slots=True)
class GraphPosition(Position):
    """A `state` of `model`, whose value is looked up in the solved `graph`."""

    model: Model
    is_binary: bool
    graph: Graph
    state: State
    rounds_left: int
    min_loss: float = 0
    """The minimal loss of a hypothesis so far, if agnostic."""

    def value(self) -> float:
        if not self.rounds_left:
            return 0 - self.min_loss
        key = self._ensure_solved()
        return self.graph.get_value(key, self.rounds_left) - self.min_loss

    def apply_example(self, x: Point, y: int) -> Position | None:
        key, x = self._ensure_solved(), self.model.normalize_point(x)
        # With the graph's horizon, the child drops the same hypotheses as the graph's state did.
        child, gain = self.model.apply_example(self.state, x, y, self.graph.get_horizon(key) - 1)
        if child is None:
            return None
        rounds_left, min_loss = self.rounds_left - 1, self.min_loss + gain
        return replace(self, state=child, rounds_left=rounds_left, min_loss=min_loss)

    def best_point(self) -> Point | None:
        target = self.value() - 1e-11 * (1 + self.min_loss)
        points, is_binary = self.model.list_points(self.state), self.is_binary
        return next(x for x in points if compute_point_value(*self.stakes(x), is_binary) >= target)

    def _ensure_solved(self) -> Hashable:
        """Returns the state's key. A state that is not in the graph is solved in a new graph."""
        key = self.model.get_key(self.state)
        if self.graph.get_horizon(key) < self.rounds_left:
            budget = Budget.create_for_house()
            graph = solve_graph(self.model, self.state, self.rounds_left, self.is_binary, budget)
            if not graph.is_solved:
                raise OutOfReach
            self.graph = graph
        return key
