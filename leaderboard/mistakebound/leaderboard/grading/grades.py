"""Computes each account's grade from the gap of its last accepted uploads."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from mistakebound.game.arena import list_entrant_roles
from mistakebound.game.rules import ROLES, Role

from ..formatting import describe_search
from ..ranking.entries import Entry, get_searched_entry
from ..store.accounts import Account
from ..store.submissions import Submission
from ..tournaments.due_pairings import iter_due_pairings
from ..tournaments.participants import Participants, get_deadline
from ..tournaments.snapshot import StoredArena
from ..tournaments.standings_cache import StandingsCache

_Cells = dict[str, Any]


class Grades:
    """The grades of `participants` in `arenas`, from the standings in `standings_cache`.

    If `arenas` has finals, only they decide a grade. `submissions` are all the assignment's.
    """

    def __init__(
        self,
        participants: Participants,
        standings_cache: StandingsCache,
        arenas: Sequence[StoredArena],
        submissions: Sequence[Submission],
    ) -> None:
        self._participants, self._arenas = participants, arenas
        self.graded_arenas = [arena for arena in arenas if arena.final] or arenas
        self._lacks_finals = any(a.final and a not in arenas for a in participants.snapshot.arenas)
        self._submission_counts = Counter(submission.account for submission in submissions)
        self._accepted_accounts = {s.account for s in submissions if s.status == "accepted"}
        self._entries = {upload: entry for entry, upload in participants.uploads.items()}
        accounts = participants.accounts
        roles = {role for name, role in participants.last_uploads if not accounts[name].organiser}
        self._roles = [role for role in ROLES if role in roles] or ROLES[:1]
        overall = standings_cache.create_leaderboard(self.graded_arenas).overall
        self._overall_rows = {row.entry: row for role in ROLES for row in overall[role]}
        self._arena_rows = {
            (arena.name, row.entry): row
            for arena in arenas
            for row in chain(*standings_cache.get_standings(arena).rows.values())
        }
        self._has_aliases = any(map(participants.public_names.get_alias, accounts.values()))
        self._unfinished_entries = set(self._iter_unfinished_entries(standings_cache))

    def _iter_unfinished_entries(self, cache: StandingsCache) -> Iterator[Entry]:
        """Yields the bots whose grade can still change because games are due."""
        away = {entry for entry in cache.entries if entry.away}
        unchecked_arenas = self._participants.unchecked_arenas
        for arena in self.graded_arenas:
            standings = cache.get_standings(arena)
            for due in iter_due_pairings(cache.snapshot, standings):
                if away.isdisjoint(due.pair):
                    yield from [due.unsettled_entry] if due.unsettled_entry else due.pair
                # Without an exact value, the best house score is the benchmark of its whole role.
                searched = get_searched_entry(due.pair) if not due.unsettled_entry else None
                scored = due.pair[0] if arena.data else searched
                if scored and scored.house and standings.exact_value is None:
                    yield from standings.entries[scored.role].values()
            yield from (self._entries[s] for s in unchecked_arenas if arena in unchecked_arenas[s])

    def list_rows(self) -> list[_Cells]:
        """Returns the rows of grades.csv: one for each account that is not an organiser's."""
        entrants = [a for a in self._participants.accounts.values() if not a.organiser]
        headers = dict.fromkeys(h for a in entrants for h in a.details if h != "account")
        rows = []
        for account in entrants:
            cells = self._create_cells(account)
            roster = {f"roster {h}" if h in cells else h: account.details.get(h) for h in headers}
            rows.append({"account": account.name} | roster | cells)
        return rows

    def _create_cells(self, account: Account) -> _Cells:
        participants = self._participants
        uploads = [participants.last_uploads.get((account.name, role)) for role in self._roles]
        status = self._get_status(account, [self._entries[upload] for upload in uploads if upload])
        deadline = get_deadline(participants.snapshot, account)
        cells: _Cells = {"status": status}
        if self._has_aliases:
            cells["alias"] = participants.public_names.get_alias(account)
        cells["submissions"] = self._submission_counts[account.name]
        cells["deadline"] = deadline and deadline.isoformat()
        for role, upload in zip(self._roles, uploads, strict=True):
            cells |= self._create_role_cells(role, upload, status)
        return cells

    def _get_status(self, account: Account, entries: Sequence[Entry]) -> str:
        participants = self._participants
        if not participants.is_active(account.name):
            return "revoked"
        is_open = participants.snapshot.closes and not participants.has_closed(account.name)
        has_pending = any(s.account == account.name for s in participants.pending_submissions)
        if is_open or has_pending or self._unfinished_entries.intersection(entries):
            return "unfinished"
        if entries and self._lacks_finals:
            return "withheld"
        if entries:
            rows = filter(None, map(self._overall_rows.get, entries))
            return "slow" if any(row.is_slow for row in rows) else "graded"
        if account.name in self._accepted_accounts:
            return "late"
        return "rejected" if self._submission_counts[account.name] else "absent"

    def _create_role_cells(self, role: Role, upload: Submission | None, status: str) -> _Cells:
        entry = upload and self._entries[upload]
        overall = self._overall_rows.get(entry) if entry else None
        arenas = [arena for arena in self._arenas if role in list_entrant_roles(arena.rules)]
        rows = {a.name: entry and self._arena_rows.get((a.name, entry)) for a in arenas}
        graded = [arena for arena in self.graded_arenas if arena.name in rows]
        entered = [a.name for a in graded if entry and a.name in entry.arenas]
        offered = [a.name for a in graded if entry and entry.was_offered(a.name)]
        lacks_score = not graded or any(r.score is None for name in entered if (r := rows[name]))
        # An unfinished search may have missed the worst case, so it must not earn a grade.
        is_slow = overall and overall.is_slow
        is_ungraded = lacks_score or is_slow or status in ("revoked", "unfinished", "withheld")
        gap = overall.gap if overall else 1
        return {
            f"{role}_grade": None if is_ungraded else round(100 - 100 * gap, 2),
            role: upload and upload.name,
            f"{role}_version": upload and upload.version,
            f"{role}_submitted": upload and upload.created,
            f"{role}_skipped": upload and len(offered) - len(entered),
            f"{role}_forfeits": upload and sum(row.forfeit_count for row in rows.values() if row),
            **{f"{role} in {name}": row and row.score for name, row in rows.items()},
            f"{role}_proved": overall and overall.proved,
            **{f"{role} search in {name}": r and describe_search(r) for name, r in rows.items()},
        }
