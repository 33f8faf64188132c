"""Queries a bot's move after a given history: in a clone, or by replaying the history."""

from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import count
from operator import itemgetter
from typing import NamedTuple

from mistakebound.bots.client.dispatcher import Message
from mistakebound.classes import Point
from mistakebound.common.errors import MistakeboundError
from mistakebound.engine.transports.endpoint import TimeBankUsage
from mistakebound.game.seeds import derive_seed

from .session import InconsistentBotError, SearchSession

_MAX_SUSPENDED_GAMES, _MAX_SUSPENDED_BYTES = 2**15, 2**27
_CHEAPEST_CONCURRENCY, _REPLAY_STEPS = 64, 4
"""A replayed move costs `_REPLAY_STEPS` / min(concurrency, `_CHEAPEST_CONCURRENCY`) steps."""


class UncloneableBotError(MistakeboundError):
    """The bot cannot copy its state."""


class BotResignedError(MistakeboundError):
    """The queries at `indices` got no move. If the bot's process exited, one of them caused it."""

    def __init__(self, indices: list[int]) -> None:
        self.indices = indices


class CloneMode(NamedTuple):
    """Probing in clones of suspended games, `concurrency` at a time."""

    concurrency: int


class ReplayMode(NamedTuple):
    """Probing by replay, `concurrency` games at a time; in new processes if `is_isolated`."""

    concurrency: int
    is_isolated: bool = False


ProbeMode = CloneMode | ReplayMode


class Exchange(NamedTuple):
    """A `request` without its game id, and the `expected_reply` if later requests rely on it."""

    request: Message
    expected_reply: Message | None = None


@dataclass(eq=False, slots=True)
class Checkpoint:
    """A history from which the bot can be queried again: `exchanges` applied to `parent`."""

    parent: "Checkpoint | None"
    exchanges: Sequence[Exchange]
    start_message: Message
    next_fields: Message
    """The fields, such as `last_y`, that the next request must carry."""
    digest: str | None = None
    """Equal for checkpoints from which the bot behaves identically; None if that is unknown."""

    def find_prefix(
        self, available: Container["Checkpoint"]
    ) -> "tuple[Checkpoint, list[Exchange]]":
        """Returns the nearest ancestor in `available`, or the first, and the exchanges since."""
        segments, ancestor = [], self
        while ancestor.parent and ancestor not in available:
            segments.append(ancestor.exchanges)
            ancestor = ancestor.parent
        return ancestor, [exchange for segment in reversed(segments) for exchange in segment]


Query = tuple[Checkpoint, Sequence[Exchange]]


class Prober(ABC):
    """Sends queries to the bot of `session`, at most `concurrency` at a time."""

    def __init__(self, session: SearchSession, concurrency: int) -> None:
        self.session, self._concurrency = session, min(concurrency, session.max_games)
        hypothesis_class = session.arena.hypothesis_class
        self._game_bytes = 8 * ((hypothesis_class.is_listed and hypothesis_class.size) or 1)
        self._state_bytes = 0
        self._roots: list[Checkpoint] = []

    @abstractmethod
    def get_query_cost(self, depth: int) -> float:
        """Returns the steps that one query costs after `depth` rounds."""

    @abstractmethod
    async def run_queries(self, queries: Sequence[Query]) -> list[Message]:
        """Returns the reply to the last request of each of `queries`."""

    @abstractmethod
    async def save_checkpoints(
        self, queries: Sequence[Query], next_fields: Sequence[Message]
    ) -> list[Checkpoint]:
        """Returns the checkpoint after each of `queries`.

        `next_fields` holds, for each, the `round` and the `last_` fields of the next request.
        """

    @abstractmethod
    def _open_game(self, query: Query, game_id: int) -> tuple[Message, Sequence[Exchange]]:
        """Charges for `query`. Returns the message that creates its game, and all its exchanges."""

    def release_checkpoint(self, checkpoint: Checkpoint) -> None:  # noqa: B027
        """Frees the memory that the bot uses for `checkpoint`, if any."""

    def close(self) -> None:  # noqa: B027
        """Ends every game that is still open."""

    def spend_moves(self, move_count: float) -> None:
        """Charges the budget for `move_count` moves."""
        self.session.budget.spend_steps(self.session.step_cost * move_count)

    async def create_root(self, seed: int, announced: Sequence[Point] | None) -> Checkpoint:
        """Returns the checkpoint before round 1 of a game with `seed` and `announced` points."""
        names = {"arena": self.session.arena.name, "bot": self.session.bot.entry.name}
        start: Message = {"type": "start", **names, "seed": f"{seed:032x}"}
        origin = Checkpoint(None, (), start | ({"announced": announced} if announced else {}), {})
        self._roots += await self.save_checkpoints([(origin, ())], [{"round": 1}])
        return self._roots[-1]

    def _get_capacity(self) -> int:
        """Returns the number of games that fit in the bot's memory."""
        capacity = _MAX_SUSPENDED_BYTES // (self._game_bytes + self._state_bytes)
        return max(4, min(capacity, _MAX_SUSPENDED_GAMES))

    def _split_queries(self, queries: Sequence[Query]) -> list[Sequence[Query]]:
        size = min(self._concurrency, self._get_capacity())
        return [queries[first : first + size] for first in range(0, len(queries), size)]

    def _allocate_ids(self, id_count: int) -> list[int]:
        return [next(self.session.game_ids) for _ in range(id_count)]

    async def _run_group(
        self, group: Sequence[Query], ids: list[int], offset: int
    ) -> list[Message]:
        """Runs `group` in lockstep, as the games `ids`. `offset` is its index among the queries."""
        games = list(map(self._open_game, group, ids))
        starts, chains = [start for start, _ in games], [chain for _, chain in games]
        last_replies: list[Message] = [{}] * len(group)
        active, position, bank = list(range(len(group))), 0, TimeBankUsage()
        while active:
            requests = [{**chains[i][position].request, "game": ids[i]} for i in active]
            replies = await self.session.send_requests(starts, requests, bank)
            if "resign" in map(itemgetter("type"), replies):
                pairs = zip(active, replies, strict=True)
                raise BotResignedError([offset + i for i, r in pairs if r["type"] == "resign"])
            for index, reply in zip(active, replies, strict=True):
                expected = chains[index][position].expected_reply
                if expected and reply | {"game": 0} != expected | {"game": 0}:
                    raise InconsistentBotError
                last_replies[index] = reply
            starts, position = [], position + 1
            active = [index for index in active if position < len(chains[index])]
        return last_replies


class ReplayProber(Prober):
    """Replays the whole history of each query in a new game.

    With `varies_seeds`, each replay has a new seed, which exposes a randomised bot.
    """

    def __init__(self, session: SearchSession, concurrency: int, varies_seeds: bool) -> None:
        super().__init__(session, concurrency)
        self._varies_seeds, self._replay_numbers = varies_seeds, count()
        self._move_cost = _REPLAY_STEPS / min(self._concurrency, _CHEAPEST_CONCURRENCY)

    def get_query_cost(self, depth: int) -> float:
        return self.session.step_cost * (self._move_cost * (depth + 1))

    async def run_queries(self, queries: Sequence[Query]) -> list[Message]:
        replies: list[Message] = []
        for group in self._split_queries(queries):
            await self.session.prepare_group()
            game_ids = self._allocate_ids(len(group))
            try:
                replies += await self._run_group(group, game_ids, len(replies))
            finally:
                for game_id in game_ids:
                    self.session.end_game(game_id)
        return replies

    async def save_checkpoints(
        self, queries: Sequence[Query], next_fields: Sequence[Message]
    ) -> list[Checkpoint]:
        pairs = zip(queries, next_fields, strict=True)
        return [Checkpoint(*query, query[0].start_message, fields) for query, fields in pairs]

    def _open_game(self, query: Query, game_id: int) -> tuple[Message, Sequence[Exchange]]:
        origin, prefix = query[0].find_prefix(available=())
        start, exchanges = origin.start_message | {"game": game_id}, [*prefix, *query[1]]
        if self._varies_seeds:
            seed = derive_seed(int(origin.start_message["seed"], 16), next(self._replay_numbers))
            start["seed"] = f"{seed:032x}"
        self.spend_moves(self._move_cost * len(exchanges))
        return start, exchanges


class CloningProber(Prober):
    """Has the bot suspend a game at each checkpoint, and runs each query in a clone of one."""

    def __init__(self, session: SearchSession, concurrency: int) -> None:
        super().__init__(session, concurrency)
        self._suspended: OrderedDict[Checkpoint, int] = OrderedDict()
        """The game id of each checkpoint that the bot holds, least recently used first."""
        self._scratch_ids: list[int] = []
        """A `clone` replaces the game that has its id, so reusing ids saves `end` messages."""

    def get_query_cost(self, depth: int) -> float:
        return self.session.step_cost

    async def run_queries(self, queries: Sequence[Query]) -> list[Message]:
        replies: list[Message] = []
        for group in self._split_queries(queries):
            self._scratch_ids += self._allocate_ids(len(group) - len(self._scratch_ids))
            replies += await self._run_group(group, self._scratch_ids, len(replies))
        return replies

    async def save_checkpoints(
        self, queries: Sequence[Query], next_fields: Sequence[Message]
    ) -> list[Checkpoint]:
        queries = [
            (parent, [*exchanges, Exchange({"type": "state", **fields})])
            for (parent, exchanges), fields in zip(queries, next_fields, strict=True)
        ]
        checkpoints = []
        for first in range(0, len(queries), self._concurrency):
            batch, replies = queries[first : first + self._concurrency], list[Message]()
            ids = self._allocate_ids(len(batch))
            for group in self._split_queries(batch):
                replies += await self._run_group(group, ids[len(replies) :], first + len(replies))
            for (parent, exchanges), reply, game_id in zip(batch, replies, ids, strict=True):
                checkpoint = Checkpoint(parent, exchanges, parent.start_message, {}, reply["state"])
                checkpoints.append(checkpoint)
                self._suspended[checkpoint] = game_id
                self._state_bytes = max(self._state_bytes, reply.get("size", 0))
            if any(reply["state"] is None for reply in replies):
                raise UncloneableBotError
            for root in self._roots:  # Replaying a root would lose the record of accessed fields.
                self._suspended.move_to_end(root)
            while len(self._suspended) > len(self._roots) + self._get_capacity():
                self.release_checkpoint(next(iter(self._suspended)))
        return checkpoints

    def release_checkpoint(self, checkpoint: Checkpoint) -> None:
        if (game_id := self._suspended.pop(checkpoint, None)) is not None:
            self.session.end_game(game_id)

    def close(self) -> None:
        for game_id in [*self._suspended.values(), *self._scratch_ids]:
            self.session.end_game(game_id)
        self._suspended, self._scratch_ids = OrderedDict(), []

    async def renew_roots(self, roots: Sequence[Checkpoint]) -> list[Checkpoint]:
        """Saves `roots` again, with new digests, and releases every other checkpoint."""
        queries = [(root, ()) for root in roots]
        self._roots = await self.save_checkpoints(queries, [{"round": 1}] * len(queries))
        for checkpoint in [c for c in self._suspended if c not in self._roots]:
            self.release_checkpoint(checkpoint)
        return self._roots

    async def list_accessed_fields(self, root: Checkpoint) -> list[str]:
        """Returns the game fields that the bot has read in any clone of `root`.

        Digests cover only those fields.
        """
        (reply,) = await self.run_queries([(root, [Exchange({"type": "state", "round": 1})])])
        return list(reply.get("reads", ()))

    def _open_game(self, query: Query, game_id: int) -> tuple[Message, Sequence[Exchange]]:
        ancestor, exchanges = query
        if ancestor not in self._suspended:
            ancestor, prefix = ancestor.find_prefix(self._suspended)
            exchanges = [*prefix, *exchanges]
        self.spend_moves(1 + len(exchanges) - len(query[1]))
        if (source_id := self._suspended.get(ancestor)) is None:
            return ancestor.start_message | {"game": game_id}, exchanges
        self._suspended.move_to_end(ancestor)
        return {"type": "clone", "game": game_id, "source": source_id}, exchanges


def create_prober(session: SearchSession, mode: ProbeMode, varies_seeds: bool) -> Prober:
    """Returns the prober of `session` for `mode`. `varies_seeds` applies only to replays."""
    if isinstance(mode, CloneMode):
        return CloningProber(session, mode.concurrency)
    return ReplayProber(session, mode.concurrency, varies_seeds)
