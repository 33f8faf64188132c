"""The graph of a searched adversary: the search makes the predictions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mistakebound.bots.client.dispatcher import Message
from mistakebound.classes import EMPTY, Point
from mistakebound.common.errors import IllegalMove
from mistakebound.game.arena import Arena
from mistakebound.game.move_validation import read_announcement, read_label
from mistakebound.game.record import Moves

from .graph import Edge, ForfeitError, Node, StateGraph
from .prober import Checkpoint, Exchange, Prober
from .states import create_state

_BISECTION_COUNT = 7


@dataclass(slots=True)
class _Draft:
    """A `node` under construction: the adversary has made only some of its moves for the round."""

    node: Node
    parent: Checkpoint
    last_fields: Message
    """The `last_` fields that a `pick` request must carry."""
    exchanges: list[Exchange] = field(default_factory=list)
    moves: dict[str, Any] = field(default_factory=dict)
    """`x`, and `y` where the prediction is hidden."""


class AdversaryGraph(StateGraph):
    """Each node is a state in which the learner moves next. `prober` queries the adversary."""

    def __init__(self, prober: Prober) -> None:
        super().__init__(prober)
        predictions = self._rules.predictions
        is_discrete = predictions == "proper" and not self.arena.hypothesis_class.accepts_weights
        self.covers_all_moves = predictions == "label" or is_discrete

    async def create_root(self, seeds: Sequence[int]) -> None:
        (seed,) = seeds
        with self._report_forfeits():
            origin = await self.prober.create_root(seed, None)
        draft = _Draft(Node(create_state(self.arena), ()), origin, {})
        if self._rules.announce != "none":
            ((_, reply),) = await self._request_moves([draft], lambda _: {"type": "announce"})
            self.announced = self._validate_move(draft, read_announcement, reply["points"])
        await self._complete_drafts([draft])
        self.root = self._add_node(draft.node)

    def estimate_query_count(self, move_count: int) -> float:
        return 4 + (_BISECTION_COUNT if self._rules.predictions == "probability" else 0)

    async def expand_nodes(self, nodes: Sequence[Node], move_count: float) -> None:
        nodes = [node for node in nodes if not node.move_count]
        if self._rules.has_open_predictions:
            await self._probe_labels([(node, p) for node in nodes for p in (0, 1)])
            if self._rules.predictions == "probability":
                await self._bisect_predictions(nodes)
                await self._probe_real_labels(nodes)
        else:
            for node in nodes:
                for p, proposal in self._list_hidden_moves(**node.pending_moves):
                    self._add_edge(node, p, node.pending_moves["y"], proposal)
        for node in nodes:
            node.move_count = math.inf

    async def follow_edges(self, edges: Sequence[tuple[Node, Edge]]) -> None:
        drafts = []
        for node, edge in edges:
            state = node.state.advance(edge.x, edge.y)
            child = Node(state, (), (node.path, edge), node.depth + 1, node.round + 1)
            drafts.append(draft := _Draft(child, node.checkpoints[0], {"last_p": edge.p}))
            if self._rules.has_open_predictions:
                draft.exchanges.append(exchange := node.replies[edge.p])
                if "next" in exchange.expected_reply:
                    draft.moves["x"] = exchange.expected_reply["next"]
        await self._complete_drafts(drafts)
        for (_, edge), draft in zip(edges, drafts, strict=True):
            self._attach_child(edge, draft.node)

    async def _complete_drafts(self, drafts: Sequence[_Draft]) -> None:
        """Requests the moves that `drafts` lack, and saves a checkpoint in each draft's node."""
        is_hidden = not self._rules.has_open_predictions
        keys = ("x", "y") if is_hidden else ("x",)
        unpicked = [draft for draft in drafts if "x" not in draft.moves]
        picks = await self._request_moves(unpicked, lambda d: {"type": "pick", **d.last_fields})
        for draft, reply in picks:
            draft.moves = {key: reply[key] for key in keys if key in reply}
        for draft in drafts:
            x = self._validate_move(draft, self._read_point, draft.moves["x"], draft.node.depth)
            draft.moves["x"], draft.node.pending_moves = x, draft.moves
        if is_hidden:
            unlabelled = [draft for draft in drafts if "y" not in draft.moves]
            labels = await self._request_moves(unlabelled, lambda d: self._create_request(d.node))
            for draft, reply in labels:
                draft.moves["y"] = reply["y"]
            for draft in drafts:
                draft.moves["y"] = self._validate_move(draft, read_label, draft.moves["y"])
        queries = [(draft.parent, draft.exchanges) for draft in drafts]
        next_fields = [{"round": draft.node.round} for draft in drafts]
        with self._report_forfeits(lambda index: self.create_script(drafts[index].node.path)):
            checkpoints = await self.prober.save_checkpoints(queries, next_fields)
        for draft, checkpoint in zip(drafts, checkpoints, strict=True):
            draft.node.checkpoints = [checkpoint]

    async def _request_moves(
        self, drafts: Sequence[_Draft], create_request: Callable[[_Draft], Message]
    ) -> list[tuple[_Draft, Message]]:
        """Extends each of `drafts` by one exchange. Returns each draft with the reply."""
        for draft in drafts:
            draft.exchanges.append(Exchange(create_request(draft) | {"round": draft.node.round}))
        with self._report_forfeits(lambda index: self.create_script(drafts[index].node.path)):
            replies = await self.prober.run_queries([(d.parent, d.exchanges) for d in drafts])
        for draft, reply in (results := list(zip(drafts, replies, strict=True))):
            draft.exchanges[-1] = Exchange(draft.exchanges[-1].request, reply)
        return results

    def _validate_move(self, draft: _Draft, read_move: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return read_move(self.arena, *arguments)
        except IllegalMove:
            raise ForfeitError([self.create_script(draft.node.path)]) from None

    def _read_point(self, arena: Arena, move: Any, depth: int) -> Point:
        x, is_sequence = arena.hypothesis_class.read_point(move), arena.rules.announce == "sequence"
        allowed = slice(depth, depth + 1) if is_sequence else slice(None)
        if self.announced and x not in self.announced[allowed]:
            raise IllegalMove("the point was not announced")
        return x

    def _create_request(self, node: Node, p: float | None = None) -> Message:
        """Returns the label request for the pending point of `node`, after the prediction `p`."""
        x = node.pending_moves["x"]
        request = {"type": "label", "x": x, "p": p, "round": node.round}
        if self.prober.session.needs_legal_labels:
            evaluations = node.state.evaluate([(x, 0), (x, 1)], 0)
            request["legal"] = [y for y, evaluation in enumerate(evaluations) if evaluation]
        return request

    async def _probe_labels(self, probes: Sequence[tuple[Node, float]]) -> None:
        """Adds an edge for each node and open prediction in `probes`."""
        queries = [(n.checkpoints[0], [Exchange(self._create_request(n, p))]) for n, p in probes]
        with self._report_forfeits(lambda index: self._create_unfinished_script(*probes[index])):
            replies = await self.prober.run_queries(queries)
        for (node, p), (_, (exchange,)), reply in zip(probes, queries, replies, strict=True):
            node.replies[p] = Exchange(exchange.request, reply)
            self._add_edge(node, p, reply["y"])

    def _add_edge(self, node: Node, p: float, label: Any, proposal: Any = None) -> None:
        x, rounds_left = node.pending_moves["x"], self._rules.rounds - node.depth - 1
        try:
            y = read_label(self.arena, label)
            (evaluation,) = node.state.evaluate([(x, y)], rounds_left)
        except IllegalMove:
            evaluation = None
        if evaluation is None:
            raise ForfeitError([self._create_unfinished_script(node, p)])
        gain = float(self._evaluate_loss(p, y)) - evaluation.min_loss_increase
        node.edges.append(Edge(x, p, y, gain, evaluation.estimate, proposal))

    def _create_unfinished_script(self, node: Node, p: float) -> Moves:
        script = self.create_script(node.path)
        return replace(script, predictions=[*script.predictions, p])

    async def _bisect_predictions(self, nodes: Sequence[Node]) -> None:
        """Locates the prediction at which the label switches: the cheapest for either label."""
        intervals = [(n, n.edges[0], n.edges[1]) for n in nodes if n.edges[0].y != n.edges[1].y]
        for _ in range(_BISECTION_COUNT):
            await self._probe_labels([(n, (low.p + high.p) / 2) for n, low, high in intervals])
            for index, (node, low, high) in enumerate(intervals):
                new = node.edges[-1]
                intervals[index] = (node, new, high) if new.y == low.y else (node, low, new)

    async def _probe_real_labels(self, nodes: Sequence[Node]) -> None:
        """Tries the label that each of `nodes` gave last as a prediction, since it loses least."""
        probes = ((node, node.edges[-1].y) for node in nodes)
        if untried := [(node, y) for node, y in probes if y not in node.replies]:
            await self._probe_labels(untried)

    def _list_hidden_moves(self, x: Point, y: float) -> list[tuple[float, Any]]:
        """Returns the extreme predictions at `x`, each with a hypothesis if proper, or else `y`."""
        if self._rules.predictions != "proper":
            return [(p, None) for p in dict.fromkeys((0, 1, y))]
        hypothesis_class = self.arena.hypothesis_class
        if hypothesis_class.erm_limit:  # The game is realizable, so a version space gives one.
            sides = hypothesis_class.version_space().split(x)
            hypotheses = [side.hypothesis() for side in sides if side is not EMPTY]
        else:
            hypotheses = [hypothesis_class.erm([(x, label, 1)])[0] for label in (0, 1)]
        return list({hypothesis_class.evaluate(h, x): h for h in hypotheses}.items())
