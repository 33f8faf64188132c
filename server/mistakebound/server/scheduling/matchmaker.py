"""Turns the pairings that are due into jobs, for the bots that are able to play them."""

import math
from collections.abc import Awaitable, Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from mistakebound.engine.batches import compute_lockstep_width
from mistakebound.engine.transports.endpoint import BotEndpoint
from mistakebound.game.rules import ROLES, Role
from mistakebound.leaderboard.ranking.entries import Entry, get_searched_entry
from mistakebound.leaderboard.ranking.standings import OPPONENT_ROLES
from mistakebound.leaderboard.store.submissions import Submission
from mistakebound.leaderboard.tournaments.due_pairings import (
    DuePairing,
    DueReason,
    iter_due_pairings,
)
from mistakebound.leaderboard.tournaments.snapshot import StoredArena

from ..sessions.search_relay import MAX_RELAYED_GAMES
from ..sessions.session_manager import ConnectedBot
from ..tournament_state import TournamentState
from .job_queue import FairShareQueue, QueuedJob

RunBatch = Callable[
    [StoredArena, DuePairing, Mapping[Entry, Submission], Mapping[Role, BotEndpoint]],
    Awaitable[None],
]
"""The signature of BatchRunner.run_batch."""


class BatchQueues(NamedTuple):
    """A queue for each kind of batch. Searches are long, so they have separate slots."""

    worker_batches: FairShareQueue
    """Batches with neither a connected bot nor a best response."""
    worker_searches: FairShareQueue
    """Batches of an upload or a configured bot against its best response."""
    connected_batches: FairShareQueue
    """Batches with a connected bot, which run on the event loop."""
    relayed_searches: FairShareQueue
    """Batches of a connected bot against its best response."""


class Matchmaker:
    """One scheduling pass over `state`. It puts jobs that call `run_batch` on `queues`."""

    def __init__(self, state: TournamentState, queues: BatchQueues, run_batch: RunBatch) -> None:
        self._state, self._queues, self._run_batch = state, queues, run_batch
        self._participants, self._sessions = state.participants, state.session_manager
        self._snapshot, self._uploads = state.participants.snapshot, state.participants.uploads
        entries = self._sessions.entries.values()
        self._connected_keys = {entry.key for entry in entries if entry not in self._uploads}
        self._pending: dict[FairShareQueue, dict[Hashable, QueuedJob]] = {
            queue: {} for queue in (queues.worker_batches, queues.worker_searches)
        }

    def schedule_batches(self) -> None:
        """Starts the batches of connected bots, and replaces the jobs that wait for a worker."""
        rematches = list(self._iter_due(DueReason.REMATCH))
        unsettled_entries = {due.unsettled_entry for _, due in rematches}
        for bot in self._sessions.bots.values():
            bot.needs_rematch = bot.entry in unsettled_entries

        # A new version plays every house bot, which gives it a rank, before any rival.
        deferred_keys = self._schedule_house_batches()
        deferred_keys |= self._schedule_searches(deferred_keys)
        for arena in self._snapshot.arenas:
            self._schedule_rivals(arena, deferred_keys)
        for arena, due in rematches:
            self._schedule_batch(arena, due)
        for queue, jobs in self._pending.items():
            queue.set_pending_jobs(jobs.values())
        self._sessions.send_goodbyes()

    def _iter_due(self, reason: DueReason) -> Iterator[tuple[StoredArena, DuePairing]]:
        for arena in self._snapshot.arenas:
            standings = self._state.standings_cache.get_standings(arena)
            for due in iter_due_pairings(self._snapshot, standings, [reason]):
                yield arena, due

    def _schedule_house_batches(self) -> set[str]:
        """Returns the keys of the bots that have house games to play, other than failed ones."""
        queues, entry_keys = self._queues, set[str]()
        failed_keys = queues.worker_batches.backoff_keys | queues.connected_batches.backoff_keys
        for arena, due in self._iter_due(DueReason.HOUSE):
            self._schedule_batch(arena, due)
            if (arena.id, due.pair) not in failed_keys:
                entry_keys.update(entry.key for entry in due.pair)
        return entry_keys

    def _schedule_searches(self, deferred_keys: set[str]) -> set[str]:
        """Returns the keys of the connected bots whose capacity is reserved for a search."""
        # While house games are pending, searches get half of their slots.
        searches, reserved_keys = self._queues.worker_searches, set[str]()
        divisor = 2 if self._pending[self._queues.worker_batches] else 1
        searches.slot_count = math.ceil(searches.max_jobs_per_account / divisor)
        for arena, due in self._iter_due(DueReason.SEARCH):
            entry = get_searched_entry(due.pair)
            if entry and (entry.house or entry.key not in deferred_keys):
                is_connected = entry.key in self._connected_keys
                if is_connected and self._queues.relayed_searches.has_free_slot:
                    reserved_keys.add(entry.key)
                self._schedule_batch(arena, due)
        return reserved_keys

    def _schedule_rivals(self, arena: StoredArena, deferred_keys: set[str]) -> None:
        """Schedules only what can start soon, since n entrants have O(n²) pairings."""
        standings = self._state.standings_cache.get_standings(arena)
        rows = sorted(chain(*standings.rows.values()), key=lambda row: row.game_count)
        entrants = [row.entry for row in rows if not row.entry.house]
        available: dict[Role, dict[str, Entry]] = {role: {} for role in ROLES}
        for entry in entrants:
            if entry.key not in deferred_keys and self._has_capacity(entry, arena):
                available[entry.role][entry.key] = entry
        max_queued = 2 * self._queues.worker_batches.max_jobs_per_account + 4
        for entry in (entry for entry in entrants if entry.key in available[entry.role]):
            queued_count, rivals_of = 0, (entry, available[OPPONENT_ROLES[entry.role]])
            for due in iter_due_pairings(self._snapshot, standings, [DueReason.RIVAL], rivals_of):
                queued_count += self._schedule_batch(arena, due)
                for side in due.pair:
                    if not self._has_capacity(side, arena):
                        available[side.role].pop(side.key, None)
                if entry.key not in available[entry.role] or queued_count > max_queued:
                    break

    def _schedule_batch(self, arena: StoredArena, due: DuePairing) -> bool:
        """Returns whether the batch was queued for a worker. One with a connected bot never is."""
        key, is_search = (arena.id, due.pair), get_searched_entry(due.pair) is not None
        connected = [entry for entry in due.pair if entry.key in self._connected_keys]
        for entry in connected:
            if not self._has_capacity(entry, arena, entry == due.unsettled_entry, is_search):
                return False
        worker_queue, connected_queue = self._queues.worker_batches, self._queues.connected_batches
        if is_search:
            worker_queue = self._queues.worker_searches
            connected_queue = self._queues.relayed_searches
            if connected and not connected_queue.has_free_slot:
                return False
        uploads = {entry: self._uploads[entry] for entry in due.pair if entry in self._uploads}
        is_blocked = worker_queue.is_blocked(key) or connected_queue.is_blocked(key)
        if is_blocked or (uploads and self._state.submission_service.no_uploads_reason):
            return False

        accounts = frozenset([entry.account for entry in due.pair if entry.account] or [""])
        run_batch = partial(self._run_batch, arena, due, uploads)
        if not connected:
            bot_keys = frozenset([entry.key for entry in due.pair if not entry.house] or ["house"])
            job = QueuedJob(key, due.reason, accounts, partial(run_batch, {}), bot_keys)
            self._pending[worker_queue].setdefault(key, job)
            return True
        bots = [self._sessions.bots[entry.name] for entry in connected]
        width = self._compute_width(arena, bots, is_search)
        for bot in bots:
            bot.active_game_count += width
        run = partial(self._run_connected, run_batch, bots, width, due.unsettled_entry)
        connected_queue.start_job(QueuedJob(key, due.reason, accounts, run))
        return False

    def _has_capacity(
        self, entry: Entry, arena: StoredArena, is_unsettled: bool = False, is_search: bool = False
    ) -> bool:
        """A bot whose score `is_unsettled` gets its rematch even while leaving or disconnected."""
        if entry.key not in self._connected_keys:
            return True
        bot = self._sessions.bots.get(entry.name)
        if bot is None or self._participants.has_closed(bot.account.name):
            return False
        if not is_unsettled and (bot.endpoint.is_leaving or not bot.endpoint.channel):
            return False
        width = self._compute_width(arena, [bot], is_search)
        return bot.active_game_count + width <= bot.endpoint.max_games

    def _compute_width(self, arena: StoredArena, bots: list[ConnectedBot], is_search: bool) -> int:
        """Returns how many games a batch of `bots` plays at once."""
        if is_search:
            return min(MAX_RELAYED_GAMES, bots[0].endpoint.max_games)
        limits = self._snapshot.repetitions, *(bot.endpoint.max_games for bot in bots)
        return compute_lockstep_width(self._state.tournament.get_arena(arena.name), *limits)

    async def _run_connected(
        self,
        run_batch: Callable[[Mapping[Role, BotEndpoint]], Awaitable[None]],
        bots: Sequence[ConnectedBot],
        width: int,
        unsettled_entry: Entry | None,
    ) -> None:
        try:
            optional_bots = [bot for bot in bots if bot.entry != unsettled_entry]
            if all([await self._sessions.confirm_contact(bot) for bot in optional_bots]):
                await run_batch({bot.entry.role: bot.endpoint for bot in bots})
        finally:
            for bot in bots:
                bot.active_game_count -= width
                bot.needs_rematch = True  # Until the next pass has seen these games.
