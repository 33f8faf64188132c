"""The state of a running server, which the routes, the scheduler and the MQTT publisher share."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from mistakebound.engine.executors import Executor
from mistakebound.engine.runnable_bots import RunnableBot
from mistakebound.leaderboard.ranking.entries import Pair, get_searched_entry
from mistakebound.leaderboard.ranking.overall import Leaderboard
from mistakebound.leaderboard.store import PackedGame, Store
from mistakebound.leaderboard.tournaments.participants import Participants
from mistakebound.leaderboard.tournaments.snapshot import StoredArena, TournamentSnapshot
from mistakebound.leaderboard.tournaments.standings_cache import StandingsCache
from mistakebound.tournament.config_file import TournamentConfig

from .access.authentication import Authenticator
from .access.submission import SubmissionService
from .analysis_service import AnalysisService
from .live_games import LiveGameRegistry
from .sessions.practice import PracticeService
from .sessions.session_manager import SessionManager


class TournamentState:
    """The participants, standings and live games of `tournament`, as `snapshot` is in `store`.

    It starts no game: the Scheduler does, on `executor`, with `configured_bots` and the entrants.
    `no_uploads_reason` says why the sandbox is unusable, and is None if it works.
    """

    def __init__(
        self,
        tournament: TournamentConfig,
        configured_bots: Sequence[RunnableBot],
        snapshot: TournamentSnapshot,
        store: Store,
        executor: Executor,
        no_uploads_reason: str | None,
    ) -> None:
        self.tournament, self.configured_bots = tournament, configured_bots
        self.store, self.executor = store, executor
        self.data_version = store.get_data_version()
        """The store's version at start-up. Only another process's writes change it."""
        self.participants = Participants(store, snapshot)
        self.revision = 0
        """Increases whenever something that a page shows may have changed."""
        self.needs_scheduling = asyncio.Event()
        """Set whenever a job may have become due, or able to start."""
        self.on_reload: Callable[[], None] = lambda: None
        self.authenticator = Authenticator(tournament, snapshot, store)
        self.submission_service = SubmissionService(tournament, snapshot, store, no_uploads_reason)
        self.analysis_service = AnalysisService(tournament.arenas)
        self.live_games = LiveGameRegistry(self.increment_revision)
        self.session_manager = SessionManager(
            tournament,
            self.authenticator,
            self.submission_service,
            PracticeService(tournament, configured_bots, self.analysis_service, self.live_games),
            store.list_connected(snapshot.assignment),
            self._invalidate_entries,
        )
        self._standings_cache, self._has_stale_entries = StandingsCache(store, snapshot, []), True
        self._public_leaderboard: Leaderboard | None = None
        self._reload_lock = asyncio.Lock()

    @property
    def standings_cache(self) -> StandingsCache:
        """The standings of the current entries, in every arena."""
        if self._has_stale_entries:
            entries = self.participants.list_entries(self.session_manager.entries.values())
            self._standings_cache.set_entries(entries)
            self._has_stale_entries = False
        return self._standings_cache

    def get_public_leaderboard(self) -> Leaderboard:
        """Returns the standings without the final arenas that are not yet released."""
        if self._public_leaderboard is None:
            arenas = self.participants.public_arenas
            self._public_leaderboard = self.standings_cache.create_leaderboard(arenas)
        return self._public_leaderboard

    async def add_games(self, arena: StoredArena, pair: Pair, games: Iterable[PackedGame]) -> None:
        """Adds the stored `games` of `pair` to the standings of `arena`."""
        if get_searched_entry(pair) and (
            search := await asyncio.to_thread(self.store.find_search, arena.id, pair)
        ):
            self._standings_cache.pairings[arena.name].searches[pair] = search.summary
        self._standings_cache.add_games(arena, pair, (game.game_score for game in games))
        self.increment_revision()

    async def reload_participants(self) -> None:
        """Reads the accounts and the uploads from the store again."""
        async with self._reload_lock:
            snapshot = self.participants.snapshot
            self.participants = await asyncio.to_thread(Participants, self.store, snapshot)
        self._invalidate_entries()
        self.on_reload()

    def increment_revision(self) -> None:
        """Invalidates the public leaderboard and the cached responses."""
        self.revision, self._public_leaderboard = self.revision + 1, None

    def _invalidate_entries(self) -> None:
        self.increment_revision()
        self._has_stale_entries = True
        self.needs_scheduling.set()
