"""Plays one batch, wherever its bots run, and stores the games and the bots' logs."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from functools import partial

from mistakebound.common.errors import InternalError
from mistakebound.engine.async_utils import run_to_completion
from mistakebound.engine.batches import Batch, BatchResult, play_packed_batch, retry_void_games
from mistakebound.engine.executors import ProcessExecutor, emit_event
from mistakebound.engine.executors.base import EventHandler
from mistakebound.engine.live_updates import LiveUpdateEmitter
from mistakebound.engine.processes import count_cores
from mistakebound.engine.runnable_bots import InProcessBot, RunnableBot, UnboundBot, UploadedBot
from mistakebound.engine.transports.endpoint import BotEndpoint
from mistakebound.game.rules import Role
from mistakebound.game.seeds import derive_game_seeds, derive_seed
from mistakebound.leaderboard.ranking.entries import Entry, Pair, get_searched_entry
from mistakebound.leaderboard.store import PackedGame
from mistakebound.leaderboard.store.database import parse_failure
from mistakebound.leaderboard.store.group_commit import GroupCommitter
from mistakebound.leaderboard.store.submissions import BotLog, Submission, Submissions
from mistakebound.leaderboard.tournaments.due_pairings import DuePairing
from mistakebound.leaderboard.tournaments.snapshot import StoredArena
from mistakebound.search.jobs import SearchJob
from mistakebound.search.result import BestResponse
from mistakebound.search.result_store import SearchResultStore

from ..live_games import LiveGame
from ..sessions.house_processes import HouseProcessPool
from ..sessions.search_relay import BotLeftError, run_relayed
from ..tournament_state import TournamentState
from .game_seeds import GameSeeds

_Endpoints = Mapping[Role, BotEndpoint]
_Uploads = Mapping[Entry, Submission]
_Result = BatchResult[PackedGame]


class BatchRunner:
    """Plays batches, and adds their games to the store and the standings of `state`."""

    def __init__(self, state: TournamentState) -> None:
        self._state, self._tournament, store = state, state.tournament, state.store
        self._configured_bots = {bot.entry: bot for bot in state.configured_bots}
        self._submissions, self._seeds = Submissions(store), GameSeeds(store)
        self._committer = GroupCommitter(store, 0, use_thread=True)
        self._searches = SearchResultStore(store, self._committer)
        self._house_processes = HouseProcessPool(state.tournament.open_arenas)
        self.relay_slot_count = 2 * count_cores()
        """How many connected bots are searched at once. Such a search mostly waits for I/O."""
        self._relay_executor = ProcessExecutor(self.relay_slot_count)
        self._subprocess_semaphore = asyncio.Semaphore(8 * count_cores())

    async def close(self) -> None:
        """Stops the house and relay processes."""
        await self._house_processes.close()
        await self._relay_executor.close()

    async def run_batch(
        self, arena: StoredArena, due: DuePairing, uploads: _Uploads, endpoints: _Endpoints
    ) -> None:
        """Plays and stores the games `due` in `arena`. Raises InternalError if any stays void.

        `uploads` has the sides that are uploads, and `endpoints` those that are connected bots.
        """
        try:
            result = await self._play_batch(arena, due, uploads, endpoints)
        except BotLeftError:
            result = BatchResult()

        async def commit_result() -> None:
            write = partial(self._write_result, arena, due.pair, result, uploads)
            await self._committer.commit_write(write)
            await self._state.add_games(arena, due.pair, result.games)
            if result.void_reasons:
                reason = next(iter(result.void_reasons.values()))
                names = " against ".join(entry.name for entry in due.pair)
                raise InternalError(f"void games in {arena.name}, {names}: {reason}")

        await run_to_completion(commit_result())

    async def _play_batch(
        self, arena: StoredArena, due: DuePairing, uploads: _Uploads, endpoints: _Endpoints
    ) -> _Result:
        learner, adversary = [await self._load_bot(entry, uploads.get(entry)) for entry in due.pair]
        seed = self._seeds.derive_seed(arena, due.pair, bool(endpoints))
        seeds = {n: derive_game_seeds(derive_seed(seed, n)) for n in due.game_numbers}
        tournament = self._tournament
        batch = Batch(tournament.get_arena(arena.name), learner, adversary, tournament.clock, seeds)
        search_seed, run_search = derive_seed(seed, "search"), partial(self._run_search, endpoints)
        batch = await self._searches.prepare_batch(arena, batch, search_seed, run_search)
        learner_name = None if "adversary" in endpoints else learner.entry.name
        adversary_name = None if "learner" in endpoints else adversary.entry.name
        live_game = LiveGame(arena.name, learner_name, adversary_name)
        with self._state.live_games.track_game(live_game) as on_update:
            is_live = not (arena.final or arena.data)
            play = partial(self._dispatch_batch, endpoints, on_update if is_live else None)
            return await retry_void_games(play, batch)

    async def _load_bot(self, entry: Entry, upload: Submission | None) -> RunnableBot:
        if upload is None:
            return self._configured_bots.get(entry) or UnboundBot(entry)
        source = await asyncio.to_thread(self._submissions.get_source, upload.id)
        return UploadedBot(entry, source, self._tournament.sandbox_config)

    async def _run_search(self, endpoints: _Endpoints, job: SearchJob) -> BestResponse:
        if endpoint := endpoints.get(job.bot.entry.role):
            return await run_relayed(self._relay_executor, job.run, endpoint, is_scored=False)
        return await self._state.executor.run_job(job.run)

    async def _dispatch_batch(
        self, connected: _Endpoints, on_update: EventHandler | None, batch: Batch
    ) -> _Result:
        """Plays `batch` in a worker, in a relay process or on the event loop."""
        if not connected:
            job = _play_with_updates if on_update else play_packed_batch
            return await self._state.executor.run_job(job, batch, on_event=on_update)
        if searched := get_searched_entry((batch.learner.entry, batch.adversary.entry)):
            play, endpoint = partial(_play_relayed, batch, searched.role), connected[searched.role]
            return await run_relayed(self._relay_executor, play, endpoint, True, on_update)
        endpoints, emitter = dict(connected), LiveUpdateEmitter(on_update) if on_update else None
        async with AsyncExitStack() as stack:
            for role, bot in batch.bots.items():
                if isinstance(bot, InProcessBot):
                    lease = self._house_processes.lease_endpoint(role, batch.arena)
                    endpoints[role] = await stack.enter_async_context(lease)
            if len(endpoints) < 2:
                await stack.enter_async_context(self._subprocess_semaphore)
            return await play_packed_batch(batch, endpoints, emitter)

    def _write_result(
        self, arena: StoredArena, pair: Pair, result: _Result, uploads: _Uploads
    ) -> None:
        """Runs inside the committer's transaction."""
        self._state.store.add_games(arena.id, pair, result.games, arena.final)
        for entry, opponent in (pair, pair[::-1]):
            forfeits = (game.failure for game in result.games if game.forfeit_by == entry.role)
            failure = next(map(parse_failure, filter(None, forfeits)), None)
            log = BotLog(arena.id, opponent.name, failure, result.logs.get(entry.role, ""))
            if entry in uploads and (log.failure or log.text):
                self._submissions.add_log(uploads[entry].id, log)


async def _play_relayed(batch: Batch, role: Role, endpoint: BotEndpoint) -> _Result:
    return await play_packed_batch(batch, {role: endpoint}, LiveUpdateEmitter(emit_event))


async def _play_with_updates(batch: Batch) -> _Result:
    return await play_packed_batch(batch, None, LiveUpdateEmitter(emit_event))
