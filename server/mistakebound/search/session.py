"""The endpoint of the searched bot: metered against the budget, and restarted on demand."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import NamedTuple

from mistakebound.bots.client.dispatcher import Message, MessageDispatcher
from mistakebound.common.errors import InternalError, MistakeboundError
from mistakebound.engine.batches import open_endpoint
from mistakebound.engine.lockstep_loop import LockstepRunner, VoidGame, create_void_end
from mistakebound.engine.missing_modules import record_failed_import
from mistakebound.engine.retrials import select_record
from mistakebound.engine.runnable_bots import RunnableBot
from mistakebound.engine.transports.endpoint import BotEndpoint, InProcessEndpoint, TimeBankUsage
from mistakebound.engine.transports.subprocess_endpoint import OutputTail
from mistakebound.game.arena import Arena
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.game.record import Moves, Participant, Record
from mistakebound.game.rules import ROLES, Clock, Role
from mistakebound.leaderboard.ranking.standings import OPPONENT_ROLES, ROLE_SIGNS

from .budget import BotTooSlowError, SearchBudget, get_step_cost
from .policy import Policy, follows_script

_STEPS_PER_ORDINARY_MOVE = 0.5
"""Less than a move in a clone, whose cost includes the copy."""
_WALL_TIME_FACTOR = 4
"""The bot's clock excludes stalls of the machine, so a wall-clock timeout must be longer."""

_ParticipantPair = tuple[Participant, Participant]


class UnscoredGame(NamedTuple):
    """An ordinary game against `policy`, in which the searched bot has `seed`."""

    policy: Policy
    seed: int

    @classmethod
    def from_script(cls, script: Moves, seed: int) -> "UnscoredGame":
        """Returns a game with `seed` whose opponent plays `script` whatever the bot does."""
        return cls(Policy(script, oblivious=True), seed)


class InconsistentBotError(MistakeboundError):
    """The bot gave two different replies to one history. `game` shows it, if one is known."""

    def __init__(self, game: UnscoredGame | None = None) -> None:
        self.game = game


class SearchSession(BotEndpoint):
    """Runs `bot` in `arena` under `clock` and `budget`. Every game is unscored, and ends as void.

    `batch_size` is the number of the bot's scored games that share a process.
    """

    connected_endpoint: BotEndpoint | None = None
    """Set for a connected bot, whose process the session cannot start."""
    is_isolated = False
    """Whether each group of games gets a new process, as a scored batch does."""

    def __init__(
        self, bot: RunnableBot, arena: Arena, clock: Clock, budget: SearchBudget, batch_size: int
    ) -> None:
        super().__init__()
        self.bot, self.arena, self._clock = bot, arena, clock
        self.budget, self.batch_size, self.step_cost = budget, batch_size, get_step_cost(arena)
        self.role, self.opponent_role = bot.entry.role, OPPONENT_ROLES[bot.entry.role]
        self.sign = ROLE_SIGNS[self.role]
        """1 where the search maximises the score, and -1 where it minimises it."""
        self._stack = AsyncExitStack()
        self._endpoint: BotEndpoint | None = None

    async def aclose(self) -> None:
        """Stops the bot's process."""
        self._endpoint = None
        await self._stack.aclose()

    async def restart(self) -> None:
        """Replaces the bot's process with a new one."""
        await self.aclose()
        self._endpoint = endpoint = self.connected_endpoint or await open_endpoint(
            self._stack, self.bot, self.arena, self._clock, OutputTail()
        )
        self.max_games, self.can_clone = endpoint.max_games, endpoint.can_clone
        self.needs_load, self.is_sequential = endpoint.needs_load, endpoint.is_sequential
        self.needs_legal_labels, self.game_ids = endpoint.needs_legal_labels, endpoint.game_ids

    async def prepare_group(self) -> None:
        """Restarts the bot before a group of games, if it is isolated or not running."""
        if self.is_isolated or self._endpoint is None or self._endpoint.failure:
            await self.restart()

    async def send_requests(
        self, starts: list[Message], requests: list[Message], bank: TimeBankUsage
    ) -> list[Message]:
        replies = await self._send_within_budget(starts, requests, bank)
        for reply in replies:
            if reply["type"] == "resign" and (module := reply.get("missing_module")):
                record_failed_import(module)
        return replies

    async def _send_within_budget(
        self, starts: list[Message], requests: list[Message], bank: TimeBankUsage
    ) -> list[Message]:
        endpoint, budget = self._endpoint, self.budget
        assert endpoint
        budget.check_deadline()
        is_in_process = isinstance(endpoint, InProcessEndpoint)
        is_load = requests and requests[0]["type"] == "load"  # Not charged, like a restart.
        if is_load or (is_in_process and not budget.timer.has_deadline):
            return await endpoint.send_requests(starts, requests, bank)
        if is_in_process:  # It never yields to the event loop, so no timeout can interrupt it.
            replies = await endpoint.send_requests(starts, [], bank)
            for request in requests:
                budget.check_deadline()
                replies += await endpoint.send_requests([], [request], bank)
            return replies
        timeout = min(_WALL_TIME_FACTOR * budget.remaining_bot_seconds, budget.timer.seconds_left)
        start_seconds = endpoint.get_elapsed_seconds()
        try:
            async with asyncio.timeout(None if math.isinf(timeout) else timeout):
                replies = await endpoint.send_requests(starts, requests, bank)
        except TimeoutError:
            endpoint.failure = BotFailure(FailureKind.DISCONNECTION, "was interrupted")
            budget.check_deadline()
            raise BotTooSlowError from None
        budget.spend_bot_seconds(endpoint.get_elapsed_seconds() - start_seconds)
        return replies

    def send_message(self, message: Message) -> None:
        self.end_game(message["game"])

    def end_game(self, game_id: int) -> None:
        """Ends the game `game_id` without a score."""
        if self._endpoint:
            self._endpoint.send_message(create_void_end(game_id))

    async def verify_scripts(self, games: Sequence[UnscoredGame], concurrency: int) -> None:
        """Plays `games`, `concurrency` at a time. Raises InconsistentBotError on a deviation."""
        max_rounds = max([1, *(len(game.policy.script.labels) for game in games)])
        records = await self.play_games(games, max_rounds, concurrency)
        for game, record in zip(games, records, strict=True):
            if not follows_script(record, game.policy.script):
                raise InconsistentBotError(game)

    async def play_games(
        self, games: Sequence[UnscoredGame], max_rounds: int, concurrency: int
    ) -> list[Record]:
        """Plays `games` under the referee, `concurrency` at a time, for `max_rounds` at most."""
        opponent = _PolicyEndpoint(self.arena, self.opponent_role, [game.policy for game in games])
        endpoints: dict[Role, BotEndpoint] = dict.fromkeys(ROLES, self)
        endpoints[self.opponent_role] = opponent
        runner = LockstepRunner(self.arena, endpoints, {self.opponent_role})
        pairs = [self._create_pair(index, game.seed) for index, game in enumerate(games)]
        records: list[Record] = []
        while len(records) < len(games):
            await self.prepare_group()
            group = pairs[len(records) :][: min(concurrency, self.max_games)]
            chunks = [[pair] for pair in group] if self.is_sequential else [group]
            results = [r for chunk in chunks for r in await self._play(runner, chunk, max_rounds)]
            for pair, record in zip(group, results, strict=True):
                if record.outcome.forfeit and len(group) > 1:  # A retrial, as in a scored batch.
                    await self.restart()
                    record = select_record(record, *await self._play(runner, [pair], max_rounds))
                records.append(record)
        return records

    def _create_pair(self, index: int, seed: int) -> _ParticipantPair:
        pair = Participant(self.bot.entry.name, "", seed), Participant(str(index), "", index)
        return pair if self.role == "learner" else pair[::-1]

    async def _play(
        self, runner: LockstepRunner, pairs: Sequence[_ParticipantPair], max_rounds: int
    ) -> list[Record]:
        records, round_cost = [], _STEPS_PER_ORDINARY_MOVE * self.step_cost
        for result in await runner.play_games(pairs, max_rounds):
            if isinstance(result, VoidGame):
                raise InternalError(result.reason)
            self.budget.spend_steps(round_cost * len(result.moves.labels))
            records.append(result)
        return records


class _PolicyEndpoint(InProcessEndpoint):
    """Plays the one of `policies` whose index is the bot name in the `start` message."""

    def __init__(self, arena: Arena, role: Role, policies: Sequence[Policy]) -> None:
        factories = [policy.create_bot_factory(role) for policy in policies]
        super().__init__(Policy().create_bot_factory(role), arena)
        self.dispatcher = MessageDispatcher(lambda name: factories[int(name)], {arena.name: arena})
