"""Plays a tournament to its end, with no server.

Each arena runs in passes: play every batch that is due, then rank again. Games that are already
stored join the same passes, so neither the worker count nor an interruption changes the result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap
from typing import NamedTuple

from mistakebound.engine.async_utils import gather_or_cancel, run_with_concurrency
from mistakebound.engine.batches import (
    FIRST_DATA_GAMES,
    Batch,
    BatchResult,
    play_packed_batch,
    retry_void_games,
)
from mistakebound.engine.executors import Executor
from mistakebound.engine.runnable_bots import RunnableBot, UnboundBot
from mistakebound.game.seeds import derive_seed
from mistakebound.leaderboard.ranking.entries import Pair, get_searched_entry
from mistakebound.leaderboard.ranking.overall import Leaderboard
from mistakebound.leaderboard.ranking.pairings import GameScore, Pairings
from mistakebound.leaderboard.ranking.standings import ArenaStandings
from mistakebound.leaderboard.store import PackedGame, Store
from mistakebound.leaderboard.store.group_commit import GroupCommitter
from mistakebound.leaderboard.tournaments.due_pairings import iter_due_pairings
from mistakebound.leaderboard.tournaments.snapshot import StoredArena
from mistakebound.search.jobs import SearchJob
from mistakebound.search.result import BestResponse
from mistakebound.search.result_store import SearchResultStore

from .config_file import TournamentConfig

_COMMIT_DELAY_SECONDS = 0.05
_MAX_UNCOMMITTED_GAMES = 4000

ProgressCallback = Callable[[int, int], None]
"""Receives the number of finished games, and the number planned so far."""


class PairingFailure(NamedTuple):
    """The forfeits `by` one role in a pairing, or its void games, with the first `reason`.

    The field names are keys of `tournament --json`.
    """

    arena: str
    learner: str
    adversary: str
    by: str | None
    games: int
    reason: str


@dataclass
class TournamentTotals:
    """How much a run played, and which pairings had `forfeits` or `void` games."""

    game_count: int = 0
    round_count: int = 0
    forfeits: list[PairingFailure] = field(default_factory=list)
    void: list[PairingFailure] = field(default_factory=list)


class LocalTournament:
    """Plays `configured_bots` in `tournament` on `executor`, and writes the games to `store`.

    `seed` determines every game. `on_progress` is called after each batch.
    """

    def __init__(
        self,
        tournament: TournamentConfig,
        configured_bots: Sequence[RunnableBot],
        seed: int,
        store: Store,
        executor: Executor,
        on_progress: ProgressCallback,
    ) -> None:
        self._tournament, self._seed, self._store = tournament, seed, store
        self._executor, self._on_progress, self._planned_count = executor, on_progress, 0
        self._bots = {bot.entry: bot for bot in configured_bots}
        self._committer = GroupCommitter(store, _COMMIT_DELAY_SECONDS, use_thread=False)
        self._searches = SearchResultStore(store, self._committer)
        # The clock is part of the series: a timeout under another clock must not count here.
        series = f"{seed:x} {tournament.clock.model_dump_json()}"
        self.snapshot = tournament.create_snapshot(store, series, list(self._bots))
        self.totals = TournamentTotals()

    async def run(self) -> Leaderboard:
        """Plays until no game is due, and returns the standings."""
        standings = await gather_or_cancel(map(self._play_arena, self.snapshot.arenas))
        self.totals.forfeits.sort()
        self.totals.void.sort()
        return Leaderboard(self._tournament.name, standings)

    async def _play_arena(self, arena: StoredArena) -> ArenaStandings:
        snapshot, pairings, standings = self.snapshot, Pairings(), None
        stopped_pairs: set[Pair] = set()  # With void games, or a deterministic learner on data.

        async def add_batch(pair: Pair, game_numbers: range) -> None:
            scores = await self._load_or_play(arena, pair, game_numbers)
            if get_searched_entry(pair) and (search := self._store.find_search(arena.id, pair)):
                pairings.searches[pair] = search.summary
            if len(scores) < len(game_numbers):
                stopped_pairs.add(pair)
                self._planned_count -= len(game_numbers) - len(scores)
            pairings.add(pair, scores)
            self.totals.game_count += len(scores)
            self.totals.round_count += sum(score.round_count for score in scores)
            self._on_progress(self.totals.game_count, self._planned_count)

        while True:
            standings = snapshot.rank_arena(arena, snapshot.configured_bots, pairings, standings)
            all_due = iter_due_pairings(snapshot, standings)
            batches = {d.pair: d.game_numbers for d in all_due if d.pair not in stopped_pairs}
            if not batches:
                break
            self._planned_count += sum(map(len, batches.values()))
            # Enough to keep the workers busy during the commit delay, and no more in memory.
            limit = 4 * self._executor.worker_count + _MAX_UNCOMMITTED_GAMES // snapshot.repetitions
            jobs = starmap(add_batch, batches.items())
            await run_with_concurrency(jobs, min(limit, len(batches)))
        for pair, pairing in standings.iter_pairings():
            if any(pairing.forfeit_counts.values()):
                for role, failure in self._store.list_forfeit_reasons(arena.id, pair):
                    names, count = (arena.name, pair[0].name, pair[1].name), pairing.forfeit_counts
                    forfeits = PairingFailure(*names, role, count[role], failure.reason)
                    self.totals.forfeits.append(forfeits)
        return standings

    async def _load_or_play(
        self, arena: StoredArena, pair: Pair, game_numbers: range
    ) -> list[GameScore]:
        """Returns the scores of `game_numbers`, after playing and storing the missing games."""
        scores = self._store.list_scores(arena.id, pair, game_numbers)
        stored_numbers = {score.number for score in scores}
        if arena.data and stored_numbers == FIRST_DATA_GAMES and scores[0].score == scores[1].score:
            return scores  # `play_batch` found the learner deterministic.
        if missing_numbers := sorted(set(game_numbers) - stored_numbers):
            batch = self._create_batch(arena.name, pair, missing_numbers)
            result = await retry_void_games(partial(self._play_batch, arena), batch)
            write = partial(self._store.add_games, arena.id, pair, result.games)
            await self._committer.commit_write(write)
            scores += [game.game_score for game in result.games]
            if reasons := list(result.void_reasons.values()):
                names = arena.name, pair[0].name, pair[1].name
                self.totals.void.append(PairingFailure(*names, None, len(reasons), reasons[0]))
        return scores

    def _create_batch(self, arena_name: str, pair: Pair, game_numbers: list[int]) -> Batch:
        # An adversary's seeds do not depend on the learner, so all learners meet the same ones.
        learner_name, adversary_name = _get_seed_names(pair)
        learner_seed = derive_seed(self._seed, arena_name, "learner", learner_name)
        adversary_seed = derive_seed(self._seed, arena_name, "adversary", adversary_name)
        seeds = {
            n: (derive_seed(learner_seed, adversary_name, n), derive_seed(adversary_seed, n))
            for n in game_numbers
        }
        learner, adversary = (self._bots.get(entry) or UnboundBot(entry) for entry in pair)
        arena = self._tournament.get_arena(arena_name)
        return Batch(arena, learner, adversary, self._tournament.clock, seeds)

    async def _run_search(self, job: SearchJob) -> BestResponse:
        return await self._executor.select_executor(job.bot).run_job(job.run)

    async def _play_batch(self, arena: StoredArena, batch: Batch) -> BatchResult[PackedGame]:
        names = _get_seed_names((batch.learner.entry, batch.adversary.entry))
        seed = derive_seed(self._seed, "search", arena.name, *names)
        batch = await self._searches.prepare_batch(arena, batch, seed, self._run_search)
        executor = self._executor.select_executor(batch.learner, batch.adversary)
        return await executor.run_job(play_packed_batch, batch)


def _get_seed_names(pair: Pair) -> list[str]:
    """Leaves out the names of entrants, so that they all get the same seeds."""
    return [entry.name if entry.house else "" for entry in pair]
