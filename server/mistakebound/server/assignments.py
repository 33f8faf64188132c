"""Decides whether a tournament file continues a stored assignment or starts a new one."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json

from mistakebound.game.data_arena import DataArena, DataDescription
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.accounts import GUEST, Accounts
from mistakebound.leaderboard.store.assignments import Assignments
from mistakebound.leaderboard.store.database import get_utc_now
from mistakebound.leaderboard.store.submissions import Submissions
from mistakebound.leaderboard.tournaments.snapshot import (
    TournamentSnapshot,
    find_snapshot,
    load_snapshot,
)
from mistakebound.leaderboard.tournaments.timeout_regrades import void_excused_timeouts
from mistakebound.protocol.arena_serialization import serialize_arena
from mistakebound.tournament.config_file import TournamentConfig

from .startup_checks import check_snapshot


def prepare_snapshot(
    tournament: TournamentConfig, store: Store, entries: list[Entry], allows_guests: bool
) -> TournamentSnapshot:
    """Returns the snapshot to serve for `tournament`, whose configured bots are `entries`.

    `allows_guests` admits local requests with no token. Raises BadInput if the tournament must
    not be served on `store`.
    """
    assignment = _select_assignment(tournament, store)
    # Each has its own series, so that assignments share no game and no released final.
    series = "server" if assignment == 1 else f"server {assignment}"
    snapshot = tournament.create_snapshot(store, series, entries, assignment, allows_guests)
    check_snapshot(snapshot, store)
    if (earlier := find_snapshot(store, assignment)) and earlier.clock != tournament.clock:
        void_excused_timeouts(store, snapshot, tournament.clock)
    return snapshot


def _select_assignment(tournament: TournamentConfig, store: Store) -> int:
    """Returns the number of the stored assignment that `tournament` continues, or of a new one."""
    if tournament.options.assignment:
        return tournament.options.assignment
    assignments = Assignments(store)
    numbers, current = assignments.list_numbers(), assignments.get_current()
    edit_counts = {}
    for number in numbers:
        diff = _AssignmentDiff(load_snapshot(store, number), tournament)
        if not diff.is_new_assignment(bool(assignments.list_released(number))):
            edit_counts[number] = diff.edit_count
    if edit_counts:
        return min(edit_counts, key=lambda number: (edit_counts[number], number != current))
    # Reusing an empty one keeps the extensions that were granted after a test of the server.
    is_used = assignments.list_released(current) or _has_entrants(store, current)
    return max(numbers) + 1 if numbers and is_used else current


class _AssignmentDiff:
    """The differences between a stored `snapshot` and the file of `tournament`."""

    def __init__(self, snapshot: TournamentSnapshot, tournament: TournamentConfig) -> None:
        opens, closes = tournament.options.opens, tournament.options.closes
        self._has_new_title = tournament.name != snapshot.name
        self._has_new_deadline = closes != snapshot.closes
        self._has_same_deadline = bool(closes) and closes == snapshot.closes
        self._opens_after_close = bool(opens and snapshot.closes and opens >= snapshot.closes)

        games = {
            _serialize_game(serialize_arena(a), a.description if isinstance(a, DataArena) else None)
            for a in tournament.arenas
        }
        # Before the close, an arena that keeps its name has been corrected, not replaced.
        is_closed = snapshot.closes and snapshot.closes <= get_utc_now()
        names = () if is_closed else {arena.name for arena in tournament.arenas}
        is_retained = [
            arena.name in names or _serialize_game(arena.info, arena.data) in games
            for arena in snapshot.arenas
        ]
        self._keeps_an_arena, self._drops_an_arena = any(is_retained), not all(is_retained)
        self.edit_count = self._has_new_title + self._has_new_deadline + self._drops_an_arena

    def is_new_assignment(self, is_released: bool) -> bool:
        if self._has_same_deadline:
            return False
        if self._opens_after_close:
            return True
        if not self._keeps_an_arena:
            return self._has_new_deadline or self._has_new_title
        is_superseded = self._has_new_title or is_released
        return self._drops_an_arena and self._has_new_deadline and is_superseded


def _serialize_game(info: Mapping[str, Any], data: DataDescription | None) -> bytes:
    """Serializes an arena's rules, class and data, without its name."""
    return to_json([info["rules"], info["table"] or info["digest"], data and data.digest])


def _has_entrants(store: Store, assignment: int) -> bool:
    """Returns whether an account that gets a grade has uploaded or connected a bot."""
    accounts = Accounts(store).list_all() or [GUEST]
    active = {submission.account for submission in Submissions(store).list_all(assignment)}
    active |= {entry.account for entry in store.list_connected(assignment)}
    return any(account.name in active and not account.organiser for account in accounts)
