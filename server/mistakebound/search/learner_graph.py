"""The graph of a searched learner: the search picks the points and the labels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from mistakebound.bots.client.dispatcher import Message
from mistakebound.classes import EMPTY, Point
from mistakebound.classes.base import MAX_LISTED
from mistakebound.classes.builtin.experts import Forecasters
from mistakebound.common.errors import IllegalMove
from mistakebound.game.move_validation import compute_prediction, read_prediction, read_proposal
from mistakebound.game.record import Moves

from .candidates import Announcement, PointSource, list_midpoints
from .graph import Edge, ForfeitError, Node, StateGraph
from .prober import CloningProber, Exchange, Prober, Query
from .states import create_state

_MAX_BOUNDARIES, _MAX_BISECTIONS, _MAX_KILLER_POINTS = 3, 64, 2
_STEPS_PER_PROPOSED_POINT = 0.25

_Boundary = tuple[Node, Point, Point]
"""A node, and two points at which its predictions are on different sides of 1/2."""
_Probe = tuple[Node, Sequence[Point]]


class LearnerGraph(StateGraph):
    """The states of the learner that `prober` queries, with the points `announced`.

    With several seeds, the gain of an edge is the mean over them.
    """

    def __init__(self, prober: Prober, announced: Announcement | None) -> None:
        super().__init__(prober, announced)
        self._points = PointSource(self.arena, announced)
        self._is_proper = self._rules.predictions == "proper"
        is_fractional = isinstance(self.arena.hypothesis_class, Forecasters)
        self.covers_all_moves = not is_fractional and self._rules.labels == "binary"
        self._killer_points: list[Point] = []
        """For the killer heuristic: the latest points at which a forced label was mispredicted."""

    async def create_root(self, seeds: Sequence[int]) -> None:
        with self._report_forfeits():
            checkpoints = [await self.prober.create_root(seed, self.announced) for seed in seeds]
        root = Node(create_state(self.arena), checkpoints, guide=self._points.initial_guide)
        self.root = self._add_node(root)

    def estimate_query_count(self, move_count: int) -> float:
        point_count = 1 if self._rules.announce == "sequence" else self._points.point_count
        probe_count = min(move_count, point_count)
        query_count = (
            1 + _STEPS_PER_PROPOSED_POINT * probe_count if self._is_proper else probe_count
        )
        save_count = 2 if isinstance(self.prober, CloningProber) else 0
        return (query_count + save_count) * len(self.root.checkpoints)

    async def expand_nodes(self, nodes: Sequence[Node], move_count: float) -> None:
        nodes = [node for node in nodes if node.move_count < move_count]
        await self._probe_points([(node, self._select_points(node, move_count)) for node in nodes])
        if not self.announced:
            partial = (node for node in nodes if not node.has_all_moves)
            await self._bisect_boundaries([b for node in partial for b in _find_boundaries(node)])

    async def follow_edges(self, edges: Sequence[tuple[Node, Edge]]) -> None:
        queries, next_fields, seed_count = [], [], len(self.root.checkpoints)
        for node, edge in edges:
            queries += self._create_queries(node, edge.x)
            last_x = {"last_x": edge.x} if self._is_proper else {}
            next_fields += [{"round": node.round + 1, **last_x, "last_y": edge.y}] * seed_count
        paths = [(node.path, edge) for node, edge in edges]
        with self._report_forfeits(lambda index: self.create_script(paths[index // seed_count])):
            checkpoints = await self.prober.save_checkpoints(queries, next_fields)
        for index, (node, edge) in enumerate(edges):
            saved = checkpoints[index * seed_count : (index + 1) * seed_count]
            state, path = node.state.advance(edge.x, edge.y), (node.path, edge)
            child = self._attach_child(
                edge, Node(state, saved, path, node.depth + 1, node.round + 1)
            )
            if node.guide and not child.guide:
                guide = node.guide.restrict(edge.x, edge.y)
                child.guide = node.guide if guide is EMPTY else guide

    def _select_points(self, node: Node, move_count: float) -> list[Point]:
        """Returns the next points to try at `node`, and updates its `move_count`."""
        node.move_count = math.inf
        if self.announced and self._rules.announce == "sequence":
            return [self.announced[node.depth]]
        if self._points.is_listable(move_count):
            return [x for x in self._points.list_all_points() if x not in node.replies]
        node.move_count = move_count
        last_two_points = [link[1].x for link in (node.path, node.path and node.path[0]) if link]
        point_count = int(max(min(move_count, MAX_LISTED) - len(node.replies), 1))
        return self._points.select_points(node, self._killer_points + last_two_points, point_count)

    def _create_queries(self, node: Node, x: Point) -> list[Query]:
        """Returns, for each seed, the query for the learner's move at `node` and the point `x`."""
        request: Message = {"type": "propose"} if self._is_proper else {"type": "predict", "x": x}
        request["round"] = node.round
        return [(c, [Exchange(request | c.next_fields)]) for c in node.checkpoints]

    async def _probe_points(self, probes: Sequence[_Probe]) -> None:
        """Adds an edge for each legal label of each point in `probes`."""
        probes = [(node, points) for node, points in probes if points]
        predictions = iter(await self._query_predictions(probes))
        for node, points in probes:
            examples = [(x, y) for x in points for y in (0, 1)]
            evaluations = iter(node.state.evaluate(examples, self._rules.rounds - node.depth - 1))
            for x in points:
                by_seed = [next(predictions) for _ in node.checkpoints]
                node.replies[x] = sum(by_seed) / len(by_seed)
                legal = [(y, evaluation) for y in (0, 1) if (evaluation := next(evaluations))]
                for y, (min_loss_increase, estimate) in legal:
                    loss = sum([float(self._evaluate_loss(p, y)) for p in by_seed]) / len(by_seed)
                    node.edges.append(Edge(x, by_seed[0], y, loss - min_loss_increase, estimate))
                    if len(legal) == 1 and loss >= 0.5 and x not in self._killer_points:
                        self._killer_points = [x, *self._killer_points][:_MAX_KILLER_POINTS]

    async def _query_predictions(self, probes: Sequence[_Probe]) -> list[float]:
        """Returns the prediction for each node, point and seed of `probes`, in that order."""
        pairs = [(node, x) for node, points in probes for x in points]
        if not self._is_proper:
            return await self._query_moves(pairs)
        # A proper learner proposes before it sees the point, so one query serves every point.
        unqueried = [(node, points[0]) for node, points in probes if node.proposals is None]
        proposals = iter(await self._query_moves(unqueried))
        for node, _ in unqueried:
            node.proposals = [next(proposals) for _ in node.checkpoints]
        moves = [(proposal, x) for node, x in pairs for proposal in node.proposals or ()]
        self.prober.spend_moves(_STEPS_PER_PROPOSED_POINT * len(moves))
        return [compute_prediction(self.arena, proposal, x) for proposal, x in moves]

    async def _query_moves(self, pairs: Sequence[tuple[Node, Point]]) -> list[Any]:
        """Returns the validated prediction or proposal for each of `pairs` and each seed."""

        def get_script(index: int) -> Moves:
            node, x = pairs[index // len(self.root.checkpoints)]
            script = self.create_script(node.path)
            return replace(script, points=[*script.points, x])

        queries = [query for node, x in pairs for query in self._create_queries(node, x)]
        with self._report_forfeits(get_script):
            replies = await self.prober.run_queries(queries)
        key, read = ("hypothesis", read_proposal) if self._is_proper else ("p", read_prediction)
        moves: list[Any] = []
        try:
            for reply in replies:
                moves.append(read(self.arena, reply[key]))
        except IllegalMove:
            raise ForfeitError([get_script(len(moves))]) from None
        return moves

    async def _bisect_boundaries(self, boundaries: list[_Boundary]) -> None:
        """Narrows each of `boundaries` by bisection, keeping the predictions at its two ends."""
        for _ in range(_MAX_BISECTIONS):
            splits = [(node, a, b, self._list_midpoints(a, b)) for node, a, b in boundaries]
            if not (splits := [split for split in splits if split[-1]]):
                return
            untried = [(n, [x for x in points if x not in n.replies]) for n, _, _, points in splits]
            await self._probe_points(untried)
            boundaries = []
            for node, a, b, points in splits:
                like_a = [x for x in points if (node.replies[x] < 0.5) == (node.replies[a] < 0.5)]
                boundaries.append((node, like_a[0], b) if like_a else (node, a, points[0]))

    def _list_midpoints(self, a: Point, b: Point) -> list[Point]:
        domain = self.arena.hypothesis_class
        return [domain.read_point(x) for x in list_midpoints(a, b) if domain.is_point(x)]


def _find_boundaries(node: Node) -> list[_Boundary]:
    """The mistake that keeps the most hypotheses is usually next to a change of prediction."""
    labels = {x: p >= 0.5 for x, p in node.replies.items()}
    if all(isinstance(x, int) for x in labels):
        boundaries = [(node, a, b) for a, b in pairwise(sorted(labels)) if labels[a] != labels[b]]
        return boundaries[:_MAX_BOUNDARIES]
    best_first = sorted(node.edges, key=lambda edge: -edge.gain - edge.estimate)
    if not (mistake := next((edge for edge in best_first if labels[edge.x] != edge.y), None)):
        return []
    correct_points = (edge.x for edge in best_first if edge.y == mistake.y == labels[edge.x])
    return [(node, mistake.x, x) for x in islice(correct_points, 1)]
