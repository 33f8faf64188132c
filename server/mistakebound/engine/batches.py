"""Plays a batch: some games of one pairing, all in one process."""

import platform
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import eq
from typing import Generic, TypeVar

from mistakebound.bots.loading.factory import load_factory
from mistakebound.common.errors import BadInput, InternalError, format_error
from mistakebound.game.arena import Arena
from mistakebound.game.data_arena import DataArena
from mistakebound.game.failures import FailureKind
from mistakebound.game.record import Participant, Record
from mistakebound.game.rules import ROLES, Clock, Role
from mistakebound.leaderboard.store import PackedGame

from .async_utils import run_with_concurrency
from .data_adversary import create_data_factory
from .in_process_loop import can_play_in_process, play_in_process
from .live_updates import LiveUpdateEmitter
from .lockstep_loop import LockstepRunner, VoidGame, void_if_house_failed
from .missing_modules import record_failed_import
from .retrials import select_record
from .runnable_bots import (
    DataBot,
    InProcessBot,
    PolicyBot,
    RunnableBot,
    UnboundBot,
    UploadedBot,
    is_house,
)
from .runtimes.upload_files import unpack_upload
from .transports.endpoint import BotEndpoint, FailedEndpoint, InProcessEndpoint
from .transports.remote_endpoint import RemoteEndpoint
from .transports.subprocess_endpoint import OutputTail, get_startup_failure, start_bot_process

MAX_ATTEMPTS = 3
FIRST_DATA_GAMES = frozenset({0, 1})
"""On data, a learner whose predictions in these games are equal counts as deterministic."""
_MIN_PIPELINED_GAMES = 64
_MAX_LOCKSTEP_VALUES = 2**22

GameT = TypeVar("GameT")


@dataclass(frozen=True)
class Batch:
    """The games that `learner` and `adversary` are to play in `arena`, under `clock`."""

    arena: Arena
    learner: RunnableBot
    adversary: RunnableBot
    clock: Clock
    seeds: dict[int, tuple[int, int]]
    """The learner's and the adversary's seed, by game number."""

    @property
    def bots(self) -> dict[Role, RunnableBot]:
        return {"learner": self.learner, "adversary": self.adversary}

    def get_participants(self, number: int) -> tuple[Participant, Participant]:
        """Returns the learner and the adversary of game `number`."""
        learner, adversary, seeds = self.learner.entry, self.adversary.entry, self.seeds[number]
        first = Participant(learner.name, learner.version, seeds[0])
        return first, Participant(adversary.name, adversary.version, seeds[1])


@dataclass
class BatchResult(Generic[GameT]):
    """A batch's valid `games`, its `void_reasons` by game number, and the bots' output."""

    games: list[GameT] = field(default_factory=list)
    void_reasons: dict[int, str] = field(default_factory=dict)
    logs: dict[Role, str] = field(default_factory=dict)

    def require_no_void_games(self) -> None:
        """Raises InternalError, with the first reason, if any game is void."""
        if self.void_reasons:
            raise InternalError(f"some games are void: {next(iter(self.void_reasons.values()))}")


def compute_lockstep_width(arena: Arena, *limits: int) -> int:
    """Returns how many games of `arena` to play at once, within `limits` and a memory bound."""
    values_per_game = arena.rules.rounds * (arena.hypothesis_class.width or 1)
    return min(max(1, _MAX_LOCKSTEP_VALUES // values_per_game), *limits)


async def play_batch(
    batch: Batch,
    convert_record: Callable[[int, Record], GameT],
    open_endpoints: Mapping[Role, BotEndpoint] | None = None,
    live_emitter: LiveUpdateEmitter | None = None,
) -> BatchResult[GameT]:
    """Plays `batch`, and keeps what `convert_record` returns for each game's number and record.

    A bot that is not in `open_endpoints` is started for this batch only. `live_emitter` reports
    the games in progress. On data, a deterministic learner plays only FIRST_DATA_GAMES.
    """
    open_endpoints, logs = open_endpoints or {}, {role: OutputTail() for role in ROLES}
    arena, house = batch.arena, {role for role, bot in batch.bots.items() if is_house(bot)}
    games: dict[int, GameT] = {}
    void_reasons: dict[int, str] = {}
    provisional_records: dict[int, Record] = {}
    first_predictions: list[list[float]] = []

    def add_result(number: int, result: Record | VoidGame) -> None:
        if isinstance(result, VoidGame):
            void_reasons[number] = result.reason
            return
        if number in provisional_records:
            result = select_record(provisional_records[number], result)
        games[number] = convert_record(number, result)
        if arena.rules.dataset and number in FIRST_DATA_GAMES:
            first_predictions.append(list(result.moves.predictions))
        if forfeit := result.outcome.forfeit:
            record_failed_import(forfeit.failure.missing_module)

    async def play_games(stack: AsyncExitStack, numbers: list[int], is_retrial: bool) -> None:
        endpoints = {
            role: open_endpoints.get(role)
            or await open_endpoint(stack, bot, arena, batch.clock, logs[role])
            for role, bot in batch.bots.items()
        }
        learner, adversary = endpoints.values()
        if isinstance(learner, InProcessEndpoint) and isinstance(adversary, InProcessEndpoint):
            factories = learner.factory, adversary.factory
            if can_play_in_process(arena, factories):
                for number in numbers:
                    record = play_in_process(arena, factories, batch.get_participants(number))
                    add_result(number, void_if_house_failed(record, house))
                return
        runner = LockstepRunner(arena, endpoints, house, bool(open_endpoints), live_emitter)
        remote_roles = {role for role in ROLES if isinstance(endpoints[role], RemoteEndpoint)}
        shared_process_roles = remote_roles - open_endpoints.keys() if len(numbers) > 1 else set()

        def needs_retrial(record: Record) -> bool:
            if is_retrial or not (forfeit := record.outcome.forfeit):
                return False
            return forfeit.by in shared_process_roles or forfeit.failure.kind is FailureKind.RESTART

        async def play_group(group: list[int]) -> None:
            participants = [batch.get_participants(number) for number in group]
            results = await runner.play_games(participants, is_provisional=needs_retrial)
            for number, result in zip(group, results, strict=True):
                if isinstance(result, Record) and needs_retrial(result):
                    provisional_records[number] = result
                else:
                    add_result(number, result)

        limits = (1 if end.is_sequential else end.max_games for end in endpoints.values())
        width = compute_lockstep_width(arena, len(numbers), *limits)
        # With two groups in flight, a remote bot computes one while the referee checks the other.
        concurrency = 2 if len(remote_roles) == 2 and width >= _MIN_PIPELINED_GAMES else 1
        remaining = iter(numbers)
        groups = iter(lambda: list(islice(remaining, width // concurrency)), [])
        await run_with_concurrency(map(play_group, groups), concurrency)

    # All games on data have the same rows, so a process that played one would know the next.
    for numbers in ([n] for n in batch.seeds) if arena.rules.dataset else [list(batch.seeds)]:
        async with AsyncExitStack() as stack:
            await play_games(stack, numbers, is_retrial=False)
        if len(first_predictions) == len(FIRST_DATA_GAMES) and eq(*first_predictions):
            break
    for number in provisional_records:
        async with AsyncExitStack() as stack:
            await play_games(stack, [number], is_retrial=True)
    texts = {role: text for role, log in logs.items() if (text := str(log))}
    return BatchResult([games[n] for n in batch.seeds if n in games], void_reasons, texts)


async def open_endpoint(
    stack: AsyncExitStack, bot: RunnableBot, arena: Arena, clock: Clock, output_tail: OutputTail
) -> BotEndpoint:
    """Starts a new instance of `bot` for `arena` under `clock`, which ends when `stack` closes.

    `output_tail` collects what it prints. A bot that fails to start resigns every game.
    """
    assert not isinstance(bot, UnboundBot)
    if isinstance(bot, PolicyBot):
        return InProcessEndpoint(bot.factory, arena)
    if isinstance(bot, DataBot):
        assert isinstance(arena, DataArena)
        return InProcessEndpoint(create_data_factory(arena), arena)
    enter = stack.enter_async_context
    spec = await enter(unpack_upload(bot.source)) if isinstance(bot, UploadedBot) else bot.spec
    try:
        if isinstance(bot, InProcessBot):
            return InProcessEndpoint(load_factory(spec), arena)
        process = start_bot_process(spec, [arena], clock, output_tail, bot.sandbox_config)
        return (await enter(process)).endpoint
    except BadInput as error:
        failure = get_startup_failure(error)
    record_failed_import(failure.missing_module, at_startup=True)
    # Any bot but an upload has loaded where the run began, so this machine is at fault.
    if failure.missing_module and not isinstance(bot, UploadedBot):
        raise InternalError(f"{platform.node()} lacks a package that a bot needs: {failure.reason}")
    return FailedEndpoint(failure.add_prefix("failed to start"))


async def play_packed_batch(
    batch: Batch,
    open_endpoints: Mapping[Role, BotEndpoint] | None = None,
    live_emitter: LiveUpdateEmitter | None = None,
) -> BatchResult[PackedGame]:
    """Calls `play_batch` with `batch`, `open_endpoints` and `live_emitter`, and packs the games."""
    return await play_batch(batch, PackedGame.from_record, open_endpoints, live_emitter)


async def retry_void_games(
    play: Callable[[Batch], Awaitable[BatchResult[GameT]]], batch: Batch
) -> BatchResult[GameT]:
    """Calls `play` on `batch`, then on its void games, up to MAX_ATTEMPTS times in all.

    An exception from `play` voids every game of that attempt.
    """
    total: BatchResult[GameT] = BatchResult()
    for _ in range(MAX_ATTEMPTS):
        try:
            result = await play(batch)
        except Exception as error:
            result = BatchResult(void_reasons=dict.fromkeys(batch.seeds, format_error(error)))
        total = replace(result, games=total.games + result.games, logs=total.logs | result.logs)
        if not result.void_reasons:
            break
        batch = replace(batch, seeds={n: batch.seeds[n] for n in result.void_reasons})
    return total
