"""One pass of beam search over a state graph, round by round."""

import math
from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from .graph import Edge, LinkedPath, Node, StateGraph
from .policy import TOLERANCE

_SAME_ESTIMATE_PENALTY, _SAME_SCORE_PENALTY = 0.25, 1
"""Subtracted for each better candidate with an equal estimate, and with an equal score too.
Without them the beam fills with symmetric copies of one path."""
_MIN_MOVE_COUNT, _FOLLOWS_PER_SLOT = 4, 4
_EDGES_PER_STEP = 64
"""Ranking existing edges needs no query, but is charged so that the search terminates."""


class BeamSettings(NamedTuple):
    """A pass keeps `width` nodes per round, up to the depth `horizon`."""

    width: int
    move_count: int
    """The number of moves to try in each state."""
    horizon: int
    expected_depth: int
    """The number of rounds over which to spread the budget."""


class _Entry(NamedTuple):
    node: Node
    score: float
    """Multiplied by the session's sign, so that higher is better for the search."""
    path: LinkedPath


class _Candidate(NamedTuple):
    priority: float
    score: float
    entry: _Entry
    edge: Edge


class Beam:
    """One pass over `graph` with `settings`, for a signed score above `incumbent`."""

    best_path: LinkedPath = None
    is_exhaustive = True
    """Whether the pass has pruned no node up to the horizon."""
    reached_horizon = False

    def __init__(self, graph: StateGraph, settings: BeamSettings, incumbent: float) -> None:
        self._graph, self._settings, self.best_score, self.depth = graph, settings, incumbent, 0
        self._budget, self._sign = graph.prober.session.budget, graph.prober.session.sign
        self._is_monotone = self._sign > 0 and not graph.arena.rules.agnostic
        """Whether no round lowers the score, so that any prefix is a result."""
        self._max_loss = graph.arena.rules.max_loss
        self._max_gain = self._max_loss if self._sign > 0 or graph.arena.rules.agnostic else 0
        self._best_by_node: dict[Node, float] = {graph.root: 0}

    async def run(self) -> None:
        """Runs the pass, and sets `best_path` and `best_score` if it improves on the incumbent."""
        layer = [_Entry(self._graph.root, 0, None)]
        while layer and self.depth < self._settings.horizon:
            if self._budget.remaining_steps <= 0:
                self.best_path = self.best_path if self._is_monotone else layer[0].path
                break
            per_seed = self._get_affordable_queries() / len(self._graph.root.checkpoints)
            move_count = int(min(self._settings.move_count, max(_MIN_MOVE_COUNT, per_seed)))
            await self._graph.expand_nodes([entry.node for entry in layer], move_count)
            self.is_exhaustive &= all(entry.node.has_all_moves for entry in layer)
            self.depth += 1
            candidates = self._list_candidates(layer)
            is_last = self.depth == self._settings.horizon
            if candidates and (is_last or self._is_monotone):
                best = max(candidates, key=itemgetter(1))
                if best.score > self.best_score + TOLERANCE:
                    self.best_score, self.best_path = best.score, (best.entry.path, best.edge)
            if is_last:
                self.reached_horizon = True
                return
            layer = await self._select_layer(candidates, move_count)
        self.is_exhaustive &= not layer

    def _get_affordable_queries(self) -> float:
        """Returns the queries that one round can use if the budget is to last."""
        rounds_left = max(1, self._settings.expected_depth - self.depth)
        query_cost = self._graph.prober.get_query_cost(self.depth)
        return self._budget.remaining_steps / rounds_left / query_cost

    def _list_candidates(self, layer: Sequence[_Entry]) -> list[_Candidate]:
        """Returns the edges from `layer` that could lead to a better score, by priority."""
        sign, rounds_left = self._sign, self._graph.arena.rules.rounds - self.depth
        floor = self.best_score + TOLERANCE - self._max_gain * rounds_left
        max_estimate = self._max_loss * rounds_left
        candidates = [
            _Candidate(score + sign * min(edge.estimate, max_estimate), score, entry, edge)
            for entry in layer
            for edge in entry.node.edges
            if (score := entry.score + sign * edge.gain) > floor
        ]
        self._budget.spend_steps(sum(len(entry.node.edges) for entry in layer) / _EDGES_PER_STEP)
        return sorted(candidates, key=itemgetter(0), reverse=True)

    def _diversify(self, candidates: list[_Candidate]) -> list[_Candidate]:
        ties: Counter[float | tuple[float, float]] = Counter()

        def get_penalised_priority(candidate: _Candidate) -> float:
            ties[estimate := round(candidate.edge.estimate, 6)] += 1
            ties[pair := (estimate, round(candidate.score, 6))] += 1
            penalty = _SAME_ESTIMATE_PENALTY * ties[estimate] + _SAME_SCORE_PENALTY * ties[pair]
            return candidate.priority - penalty

        return sorted(candidates, key=get_penalised_priority, reverse=True)

    async def _select_layer(self, candidates: list[_Candidate], move_count: int) -> list[_Entry]:
        """Returns the next layer: as many distinct nodes as the width and the budget allow."""
        graph, width = self._graph, self._settings.width
        affordable_nodes = self._get_affordable_queries() / graph.estimate_query_count(move_count)
        new_node_limit = max(1, int(affordable_nodes))
        follow_limit = _FOLLOWS_PER_SLOT * min(width, new_node_limit) + 2 * move_count
        candidates = self._diversify([c for c in candidates if not self._is_dominated(c)])
        layer: dict[Node, _Entry] = {}
        position = new_node_count = 0
        while position < len(candidates):
            vacancies = min(width - len(layer), new_node_limit - new_node_count)
            if vacancies <= 0 or (follow_limit <= 0 and layer):
                self.is_exhaustive = False
                break
            group = candidates[position : position + vacancies]
            position += len(group)
            if unfollowed := [(c.entry.node, c.edge) for c in group if c.edge.child is None]:
                await graph.follow_edges(unfollowed)
                follow_limit -= len(unfollowed)
            for candidate in group:
                node = candidate.edge.child
                assert node
                is_duplicate = node in layer and layer[node].score >= candidate.score
                if is_duplicate or self._is_dominated(candidate):
                    continue
                new_node_count += node not in layer and node.move_count < move_count
                layer[node] = _Entry(node, candidate.score, (candidate.entry.path, candidate.edge))
                self._best_by_node[node] = candidate.score
        return list(layer.values())

    def _is_dominated(self, candidate: _Candidate) -> bool:
        """Returns whether its child was already reached, no later, with at least its score."""
        if not self._is_monotone or (node := candidate.edge.child) is None:
            return False
        return self._best_by_node.get(node, -math.inf) >= candidate.score - TOLERANCE
