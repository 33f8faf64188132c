"""Accepts the bots of an authenticated account: its uploads and its connected bots."""

import re
from pathlib import PureWindowsPath

from pydantic import TypeAdapter, ValidationError

from mistakebound.bots.loading.house import is_reserved_name
from mistakebound.game.rules import Role
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.accounts import GUEST, Account
from mistakebound.leaderboard.store.bot_names import list_roles, resolve_name
from mistakebound.leaderboard.store.submissions import Source, Submission, Submissions
from mistakebound.leaderboard.tournaments.snapshot import TournamentSnapshot
from mistakebound.protocol.messages import Name, RequestRejectedError
from mistakebound.tournament.config_file import TournamentConfig

from .quotas import LIVE_SUFFIX, check_bot_count, check_opening_hours, check_submission_rate

_NAME_ADAPTER = TypeAdapter[str](Name)


class SubmissionService:
    """Adds bots to `store`, within the limits of `tournament` and the hours of `snapshot`.

    `no_uploads_reason` says why the sandbox is unusable, and is None if it works.
    """

    def __init__(
        self,
        tournament: TournamentConfig,
        snapshot: TournamentSnapshot,
        store: Store,
        no_uploads_reason: str | None,
    ) -> None:
        self._snapshot, self._store, self.no_uploads_reason = snapshot, store, no_uploads_reason
        self._limits, self._assignment = tournament.limits, snapshot.assignment
        self._submissions = Submissions(store)

    def submit_upload(self, account: Account, name: str | None, source: Source) -> Submission:
        """Stores `source` as a pending submission of `account`. `name` defaults to the file's."""
        file = PureWindowsPath(source.file)
        if (suffix := file.suffix.lower()) not in (".py", ".zip"):
            raise RequestRejectedError("malformed", "an upload is a .py file or a .zip")
        stem = re.sub(r"[^\w-]+", "_", file.stem).lstrip("-")[:48] or "bot"
        name = name or (f"{stem}:{source.options}" if source.options else stem)
        _validate_name(name)
        if reason := self.no_uploads_reason:
            raise RequestRejectedError("closed", f"this server takes no uploads: {reason}")
        with self._store.transaction(write=True):
            check_opening_hours(self._snapshot, account)
            uploads = self._submissions.list_by_account(self._assignment, account.name)
            if account is not GUEST:
                self._check_quotas(account, name, None, [upload.created for upload in uploads])
            stored_source = source._replace(file=stem + suffix)
            return self._submissions.add(self._assignment, account.name, name, stored_source)

    def resolve_connected_name(self, account: Account, name: str, version: str, role: Role) -> str:
        """Returns the full name under which `account` may connect `version` of `name` in `role`."""
        _validate_name(base_name := name.removesuffix(LIVE_SUFFIX) or name)
        if is_reserved_name(base_name):
            message = f"{base_name!r} is a house bot's name; choose another"
            raise RequestRejectedError("name", message)
        return self._check_connected(account, name, version, role)

    def register_connected_bot(self, account: Account, entry: Entry) -> None:
        """Checks the quotas of `account` again and stores `entry`, in one transaction."""
        with self._store.transaction(write=True):
            self._check_connected(account, entry.name.partition("/")[2], entry.version, entry.role)
            self._store.add_connected(self._assignment, entry, self._snapshot.open_arena_names)

    def _check_connected(self, account: Account, name: str, version: str, role: Role) -> str:
        check_opening_hours(self._snapshot, account)
        upload_names = self._list_upload_names(account)
        roles = list_roles(self._store, self._assignment, account.name, prefix=name)
        while name in upload_names or (name := resolve_name(name, role, roles)) in upload_names:
            name += LIVE_SUFFIX
        full_name = f"{account.name}/{name}"
        if account is not GUEST:  # The guest has no quotas, and may have very many bots.
            stored = self._store.list_versions(f"{account.name}/")
            is_new = all((entry.name, entry.version) != (full_name, version) for entry, _ in stored)
            uploaded = {f"{account.name}/{upload_name}" for upload_name in upload_names}
            timestamps = [created for entry, created in stored if entry.name not in uploaded]
            self._check_quotas(account, name, role, timestamps if is_new else [])
        return full_name

    def _check_quotas(
        self, account: Account, name: str, role: Role | None, timestamps: list[str]
    ) -> None:
        check_submission_rate(self._limits, timestamps)
        roles = list_roles(self._store, self._assignment, account.name)
        check_bot_count(self._limits, name, role, roles, self._list_upload_names(account))

    def _list_upload_names(self, account: Account) -> set[str]:
        uploads = self._submissions.list_by_account(self._assignment, account.name)
        return {upload.name for upload in uploads if upload.status != "rejected"}


def _validate_name(name: str) -> None:
    try:
        _NAME_ADAPTER.validate_python(name)
    except ValidationError:
        message = "a name is up to 64 letters, digits, spaces and _.:=,+-"
        raise RequestRejectedError("name", message) from None
