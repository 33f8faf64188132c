"""Solves a game by enumerating its states, and then by backward induction over the rounds."""

from array import array
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .budget import Budget, OutOfReach
from .models import Model, State

_BYTES_PER_STATE, _BYTES_PER_MOVE = 150, 64
_FALLBACK_STEPS = 300_000


def compute_point_value(a: Any, b: Any, is_binary: bool, maximum: Any = max) -> Any:
    """Returns the value of a point whose labels 0 and 1 leave the values `a` and `b`.

    An illegal label leaves -inf. `is_binary` restricts predictions to labels. For arrays, pass
    `np.maximum` as `maximum`.
    """
    low = -maximum(-a, -b)
    return maximum(maximum(a, b), 1 + low if is_binary else (1 + a + b) / 2)


@dataclass
class Graph:
    """The states of a game of `rounds` rounds, indexed in breadth-first order, and their values."""

    rounds: int
    indices: dict[Hashable, int] = field(default_factory=dict)
    depths: "array[int]" = field(default_factory=lambda: array("i"))
    values: list[NDArray[np.float64]] = field(default_factory=list)
    """The value of each state with 0, 1, 2, ... rounds left. The list ends at a fixed point."""
    is_solved: bool = False

    def get_horizon(self, key: Hashable) -> int:
        """Returns the most rounds left for which state `key` has a value; -1 if it is absent."""
        return self.rounds - self.depths[self.indices[key]] if key in self.indices else -1

    def get_value(self, key: Hashable, rounds_left: int) -> float:
        """Returns the value of state `key` with `rounds_left`."""
        return float(self.values[min(rounds_left, len(self.values) - 1)][self.indices[key]])

    @property
    def lower_bound(self) -> float:
        """The value of the start if solved, and otherwise the value of a shorter game."""
        return float(self.values[-1][0])


class _Moves(NamedTuple):
    offsets: "array[int]"
    """The index of each state's first move."""
    targets: "array[int]"
    """Two for each move: the state after each label, or -1."""
    gains: "array[float]"
    """The increase in the minimal loss, for each of `targets`."""
    ends: list[int]
    """How many states the first 0, 1, 2, ... rounds reach."""


def solve_graph(model: Model, start: State, rounds: int, is_binary: bool, budget: Budget) -> Graph:
    """Solves `rounds` rounds of `model` from `start`, or as many as `budget` allows.

    `is_binary` restricts predictions to labels.
    """
    graph, moves = Graph(rounds), _Moves(array("i"), array("i"), array("d"), [1])
    try:
        _list_states(graph, moves, model, start, budget)
        depth = rounds
    except OutOfReach:
        depth, budget = len(moves.ends) - 1, Budget(_FALLBACK_STEPS)
    with suppress(OutOfReach):
        _back_up(graph, moves, depth, is_binary, budget)
        graph.is_solved = depth == rounds
    return graph if graph.is_solved else Graph(rounds, values=[graph.values[-1][:1]])


def _list_states(graph: Graph, moves: _Moves, model: Model, start: State, budget: Budget) -> None:
    indices, depths, get_key = graph.indices, graph.depths, model.get_key
    offsets, targets, gains, ends = moves
    indices[get_key(start)], level = 0, [start]
    depths.append(0)
    for depth in range(1, graph.rounds + 1):
        states, level = level, []
        rounds_left, start_offset = graph.rounds - depth, len(targets)
        for state in states:
            offsets.append(len(targets) // 2)
            for x in model.list_points(state):
                budget.spend(model.steps_per_point)
                for y in (0, 1):
                    child, gain = model.apply_example(state, x, y, rounds_left)
                    index = -1 if child is None else indices.setdefault(get_key(child), len(depths))
                    if index == len(depths):
                        depths.append(depth)
                        level.append(child)
                        used_bytes = index * (model.state_bytes + _BYTES_PER_STATE)
                        if used_bytes + len(targets) // 2 * _BYTES_PER_MOVE > budget.max_bytes:
                            raise OutOfReach
                    targets.append(index)
                    gains.append(gain)
        ends.append(len(depths))
        budget.on_progress(f"{len(depths):,} positions in {depth:,} of {graph.rounds:,} rounds")
        if not level:
            break
        # Agnostic states multiply until the middle of the game, so stop early if that is too far.
        steps = (len(targets) - start_offset) / 2 * model.steps_per_point * len(level) / len(states)
        if model.lies is None and steps * (graph.rounds / 2 - depth) > budget.max_remaining_steps:
            raise OutOfReach


def _back_up(graph: Graph, moves: _Moves, rounds: int, is_binary: bool, budget: Budget) -> None:
    """Computes the values of `graph` from the last round backwards."""
    offsets = np.append(np.array(moves.offsets, np.intp), len(moves.targets) // 2)
    end = 2 * offsets[-1]  # The search may have stopped between a point's two labels.
    targets = np.array(moves.targets[:end], np.intp).reshape(-1, 2).T.copy()
    gains = np.array(moves.gains[:end]).reshape(-1, 2).T.copy()
    graph.values.append(np.zeros(len(graph.depths)))
    used_bytes = 0
    for rounds_left in range(1, rounds + 1):
        states = moves.ends[min(rounds - rounds_left, len(moves.ends) - 1)]
        count = int(offsets[states])
        budget.spend(20 + count / 40)
        previous = np.append(graph.values[-1], -np.inf)
        a, b = previous[targets[:, :count]] - gains[:, :count]
        point_values = compute_point_value(a, b, is_binary, np.maximum)
        values = np.maximum.reduceat(point_values, offsets[:states])
        if np.array_equal(values, previous[:states]):
            break
        if (used_bytes := used_bytes + values.nbytes + 128) > budget.max_bytes / 2:
            raise OutOfReach
        graph.values.append(values)
