"""The accounts, uploads and public names of a tournament at one time."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from mistakebound.common.errors import BadInput

from ..ranking.entries import Entry
from ..store import Store
from ..store.accounts import GUEST, Account, Accounts
from ..store.assignments import Assignments
from ..store.database import get_utc_now
from ..store.submissions import Submission, Submissions
from .public_names import PublicNames
from .snapshot import StoredArena, TournamentSnapshot


def get_deadline(snapshot: TournamentSnapshot, account: Account) -> datetime | None:
    """Returns the deadline of `account` in `snapshot`. An extension can only make it later."""
    return snapshot.closes and max(snapshot.closes, account.extension or snapshot.closes)


class Participants:
    """The accounts and active uploads of the assignment `snapshot`, read once from `store`."""

    def __init__(self, store: Store, snapshot: TournamentSnapshot) -> None:
        self.snapshot, self.timestamp = snapshot, get_utc_now()
        submissions, assignment = Submissions(store), snapshot.assignment
        with store.transaction():
            self.accounts = {a.name: a for a in Accounts(store, assignment).list_all()}
            if snapshot.guests and not self.accounts:
                self.accounts[GUEST.name] = GUEST
            pending = submissions.list_pending(assignment)
            active = filter(self.is_active, self.accounts)
            deadlines = {name: get_deadline(snapshot, self.accounts[name]) for name in active}
            current = submissions.list_current(assignment, deadlines)
            arena_support = {upload: submissions.get_arena_support(upload.id) for upload in current}
            released = Assignments(store).list_released(assignment)
        self.pending_submissions = [upload for upload in pending if self.is_active(upload.account)]
        self.public_arenas = [a for a in snapshot.arenas if not a.final or a.id in released]
        """The arenas whose standings are public."""
        self.replayable_arenas = [arena for arena in self.public_arenas if not arena.is_secret]
        """The arenas whose games are public too, and whose logs a bot's owner can read."""
        self.public_names = PublicNames(store, snapshot, self.accounts)

        self.last_uploads = {(s.account, s.role): s for s in current}
        """Each account's last accepted learner, and its last accepted adversary."""
        self.uploads: dict[Entry, Submission] = {}
        self.unchecked_arenas: dict[Submission, list[StoredArena]] = {}
        """For each upload, the arenas for which its `supports` hook has not yet been called."""
        in_trial = {upload.account for upload in self.pending_submissions}
        for upload, is_supported in arena_support.items():
            assert upload.version and upload.role
            is_finalist = self.last_uploads[upload.account, upload.role] is upload
            is_finalist &= self.has_closed(upload.account) and upload.account not in in_trial
            eligible = [arena for arena in snapshot.arenas if is_finalist or not arena.final]
            entered = frozenset(arena.name for arena in eligible if is_supported.get(arena.id))
            offered = frozenset(arena.name for arena in eligible if arena.id in is_supported)
            identity = upload.bot_name, upload.version, upload.role
            alias = self.get_display_name(upload.bot_name)
            self.uploads[Entry(*identity, arenas=entered, alias=alias, offered=offered)] = upload
            if unchecked := [arena for arena in eligible if arena.id not in is_supported]:
                self.unchecked_arenas[upload] = unchecked

    def is_active(self, account: str) -> bool:
        """Returns whether `account` exists and is not revoked."""
        return account in self.accounts and self.accounts[account].token_hash is not None

    def has_closed(self, account: str) -> bool:
        """Returns whether the deadline of `account` had passed at `timestamp`."""
        closes = get_deadline(self.snapshot, self.accounts[account])
        return bool(closes and closes <= self.timestamp)

    @property
    def next_deadline(self) -> datetime | None:
        """The earliest deadline of any account that has not passed."""
        deadlines = (get_deadline(self.snapshot, a) for a in [GUEST, *self.accounts.values()])
        return min((d for d in deadlines if d and d > self.timestamp), default=None)

    def list_entries(self, connected: Iterable[Entry]) -> list[Entry]:
        """Returns every bot to rank. An upload replaces a bot of its name in `connected`."""
        entries = [*self.snapshot.configured_bots, *self.uploads]
        upload_names = {entry.name for entry in self.uploads}
        for entry in connected:
            if self.is_active(entry.account) and entry.name not in upload_names:
                # A bot that has connected since the server started was offered every open arena.
                offered = entry.offered or self.snapshot.open_arena_names
                alias = self.get_display_name(entry.name)
                entries.append(replace(entry, alias=alias, offered=offered))
        return entries

    def get_display_name(self, name: str) -> str:
        """Returns the public name of the bot `name`."""
        return self.public_names.get_display_name(name)


def release_finals(store: Store, snapshot: TournamentSnapshot) -> list[StoredArena]:
    """Makes the final arenas of `snapshot` public in `store`, and returns them.

    Raises BadInput while any account can still submit.
    """
    if not (finals := [arena for arena in snapshot.arenas if arena.final]):
        raise BadInput("the tournament has no final arenas to release")
    with store.transaction(write=True):
        participants = Participants(store, snapshot)
        if snapshot.closes and snapshot.closes > participants.timestamp:
            raise BadInput(f"submissions are open until {snapshot.closes.isoformat()}")
        active = filter(participants.is_active, participants.accounts)
        if names := ", ".join(name for name in active if not participants.has_closed(name)):
            hint = "wait, or end the extension with accounts extend"
            raise BadInput(f"{names} can still submit; {hint}")
        Assignments(store).set_released(snapshot.assignment, (arena.id for arena in finals))
    return finals


def extend_deadline(store: Store, assignment: int, account: str, until: datetime) -> datetime:
    """Extends the deadline of `account` in `assignment` to `until`, and returns the stored time.

    The elapsed part of an extension in `store` is never removed, so its uploads still count.
    """
    accounts = Accounts(store, assignment)
    with store.transaction(write=True):
        if Assignments(store).list_released(assignment) and until > get_utc_now():
            raise BadInput("the final arenas are released, so nobody can submit to them any more")
        if extension := accounts.get(account).extension:
            until = max(until, min(extension, get_utc_now()))
        accounts.set_extension(account, until)
    return until
