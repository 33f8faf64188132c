"""The graph of the states that a search has reached. Each edge is one round."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, TypeAlias, TypeVar

from mistakebound.classes import Point, VersionSpace
from mistakebound.common.errors import MistakeboundError
from mistakebound.game.record import Moves

from .prober import BotResignedError, Checkpoint, CloningProber, Prober
from .states import GameState

T = TypeVar("T")
LinkedList: TypeAlias = tuple[Any, T] | None
"""None, or the list without its last item, and that item. Lists share their prefixes."""


def unroll_list(linked: LinkedList[T]) -> list[T]:
    """Returns the items of `linked`, first to last."""
    items = []
    while linked:
        linked, item = linked
        items.append(item)
    return items[::-1]


class ForfeitError(MistakeboundError):
    """The bot failed to move after one of `scripts`, each with its last round unfinished."""

    def __init__(self, scripts: list[Moves]) -> None:
        self.scripts = scripts


@dataclass(eq=False, slots=True)
class Edge:
    """One round: the point `x`, the prediction `p` and the label `y`."""

    x: Point
    p: float
    y: float
    gain: float
    """The amount that the round adds to the score."""
    estimate: float
    """See `Evaluation.estimate`."""
    proposal: Any = None
    child: Node | None = None
    """None until the search follows the edge."""


LinkedPath = LinkedList[Edge]


@dataclass(eq=False, slots=True)
class Node:
    """A game `state` together with the bot's state, which `checkpoints` hold, one per seed."""

    state: GameState
    checkpoints: Sequence[Checkpoint]
    path: LinkedPath = None
    depth: int = 0
    """The length of `path`, which is the shortest known path from the root."""
    round: int = 1
    """The round that the checkpoints play next."""
    pending_moves: Any = None
    """The moves that a searched adversary has already made in this round, by field name."""
    proposals: list[Any] | None = None
    """The proposal of a searched proper learner under each seed, once it has been queried."""
    guide: VersionSpace | None = None
    """See `PointSource.initial_guide`."""
    edges: list[Edge] = field(default_factory=list)
    replies: dict[Any, Any] = field(default_factory=dict)
    """The bot's reply to each move that has been tried."""
    move_count: float = 0
    """The number of moves that the node has been expanded with; infinite once it has all."""

    @property
    def has_all_moves(self) -> bool:
        return self.move_count == math.inf


class StateGraph(ABC):
    """The states found through `prober`. Histories share a node if digest and state are equal."""

    covers_all_moves: bool
    """False where the search's moves are continuous, so that only 0 and 1 are covered."""
    root: Node

    def __init__(self, prober: Prober, announced: Sequence[Point] | None = None) -> None:
        self.prober, self.arena, self.announced = prober, prober.session.arena, announced
        self.nodes: list[Node] = []
        self._node_by_key: dict[Hashable, Node] = {}
        self._rules = self.arena.rules
        self._evaluate_loss = self._rules.loss_function.evaluate
        self._is_layered = self._rules.agnostic or self._rules.announce == "sequence"
        """Whether the round number is part of the game's state."""

    @abstractmethod
    async def create_root(self, seeds: Sequence[int]) -> None:
        """Sets `root`, with one checkpoint for each of `seeds`."""

    @abstractmethod
    async def expand_nodes(self, nodes: Sequence[Node], move_count: float) -> None:
        """Adds edges to each of `nodes`, until it has tried about `move_count` moves."""

    @abstractmethod
    async def follow_edges(self, edges: Sequence[tuple[Node, Edge]]) -> None:
        """Sets the child of each of `edges`, which are paired with their source nodes."""

    @abstractmethod
    def estimate_query_count(self, move_count: int) -> float:
        """Returns the queries needed to reach a new node and expand it with `move_count` moves."""

    async def reset(self, prober: CloningProber) -> None:
        """Discards every node but the root, whose digests `prober` computes again."""
        with self._report_forfeits():
            checkpoints = await prober.renew_roots(self.root.checkpoints)
        self.nodes, self._node_by_key = [], {}
        root = replace(self.root, checkpoints=checkpoints, proposals=None, edges=[], replies={})
        self.root = self._add_node(replace(root, move_count=0))

    def create_script(self, path: LinkedPath) -> Moves:
        """Returns the moves along `path`."""
        edges = unroll_list(path)
        proposals = [edge.proposal for edge in edges if edge.proposal is not None]
        points, labels = [edge.x for edge in edges], [edge.y for edge in edges]
        return Moves(self.announced, points, [edge.p for edge in edges], labels, proposals)

    def draw_path(self, rng: Random, max_length: int) -> LinkedPath:
        """Returns a random walk from `rng`. Replaying it tests its merges and one more reply.

        The length is log-uniform up to `max_length`, since early rounds matter most.
        """
        path: LinkedPath = None
        node = self.root
        for _ in range(round(max_length ** rng.random()) - 1):
            if not (followed := [(e, e.child) for e in node.edges if e.child and e.child.edges]):
                break
            edge, node = rng.choice(followed)
            path = path, edge
        return (path, rng.choice(node.edges)) if node.edges else path

    def _attach_child(self, edge: Edge, node: Node) -> Node:
        """Sets the child of `edge` to `node`, or to the equal node in the graph, and returns it."""
        edge.child = child = self._add_node(node)
        if node.depth < child.depth:
            child.path, child.depth = node.path, node.depth
        return child

    def _add_node(self, node: Node) -> Node:
        """Adds and returns `node`, or returns the equal node that the graph already has."""
        digests = tuple(checkpoint.digest for checkpoint in node.checkpoints)
        key = digests, node.state.key, repr(node.pending_moves), self._is_layered and node.depth
        merged = node if None in digests else self._node_by_key.setdefault(key, node)
        if merged is node:
            self.nodes.append(node)
        else:
            for checkpoint in node.checkpoints:
                self.prober.release_checkpoint(checkpoint)
        return merged

    @contextmanager
    def _report_forfeits(self, get_script: Callable[[int], Moves] | None = None) -> Iterator[None]:
        """Raises ForfeitError on a resignation. `get_script` maps a query's index to its script."""
        try:
            yield
        except BotResignedError as error:
            get_script = get_script or (lambda _: self.create_script(None))
            raise ForfeitError(list(map(get_script, error.indices))) from None
