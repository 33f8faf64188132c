"""The opening hours and the `[limits]` of a tournament. Each check raises RequestRejectedError."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from datetime import datetime, timedelta

from mistakebound.game.rules import Role
from mistakebound.leaderboard.store.accounts import Account
from mistakebound.leaderboard.store.database import get_utc_now, serialize_timestamp
from mistakebound.leaderboard.tournaments.participants import get_deadline
from mistakebound.leaderboard.tournaments.snapshot import TournamentSnapshot
from mistakebound.protocol.messages import RequestRejectedError
from mistakebound.tournament.config_file import Limits

LIVE_SUFFIX = "-live"
"""Appended to the name of a connected bot whose account has an upload of the same name."""


def check_opening_hours(snapshot: TournamentSnapshot, account: Account) -> None:
    """Rejects `account` after its deadline, and before `snapshot.opens` unless it organises."""
    opens, closes = snapshot.opens, get_deadline(snapshot, account)
    if opens and get_utc_now() < opens and not account.organiser:
        raise RequestRejectedError("closed", f"the tournament opens at {opens.isoformat()}")
    if closes and get_utc_now() >= closes:
        raise RequestRejectedError("closed", f"the tournament closed at {closes.isoformat()}")


def check_signup_rate(limits: Limits, accounts: Iterable[Account]) -> None:
    """Rejects a sign-up if `limits.signups_per_hour` of `accounts` are under an hour old."""
    cutoff = serialize_timestamp(get_utc_now() - timedelta(hours=1))
    if sum(account.created > cutoff for account in accounts) >= limits.signups_per_hour:
        message = f"{limits.signups_per_hour} accounts were made in this hour; try again later"
        raise RequestRejectedError("limit", message)


def check_submission_rate(limits: Limits, timestamps: Iterable[str]) -> None:
    """Rejects a submission if `limits.submissions_per_day` of `timestamps` are under a day old."""
    max_count, day = limits.submissions_per_day, timedelta(days=1)
    cutoff = serialize_timestamp(get_utc_now() - day)
    recent = sorted(timestamp for timestamp in timestamps if timestamp > cutoff)
    if len(recent) >= max_count:
        retry_time = serialize_timestamp(datetime.fromisoformat(recent[-max_count]) + day)
        message = f"the limit is {max_count} submissions a day; try again at {retry_time}"
        raise RequestRejectedError("limit", message)


def check_bot_count(
    limits: Limits, name: str, role: Role | None, roles: Mapping[str, Role], upload_names: Set[str]
) -> None:
    """Rejects the bot `name` if it would take an account above `limits.bots`.

    `role` is None for an upload, since only its trial determines that. `roles` and
    `upload_names` describe the bots that the account has already.
    """
    all_roles = {**dict.fromkeys(upload_names), **roles}
    names_before = _list_counted_names(all_roles, upload_names)
    uploads_after = upload_names if role else upload_names | {name}
    names_after = _list_counted_names({name: role} | all_roles, uploads_after)
    if name not in names_before and len(names_after) > limits.bots:
        raise RequestRejectedError(
            "limit",
            f"the limit is {limits.bots} bots; give one of {', '.join(names_before)} as its "
            "--name, which replaces only a bot of the same role",
        )


def _list_counted_names(roles: Mapping[str, Role | None], uploads: Collection[str]) -> list[str]:
    """Leaves out each name that the server derived from another, with a role or LIVE_SUFFIX."""
    counted_names, role_suffixed_names = [], set[str]()
    for name in sorted(roles):
        base, _, suffix = name.rpartition("-")
        if suffix == roles[name] != roles.get(base, suffix) and base not in role_suffixed_names:
            role_suffixed_names.add(name)
        elif not (name == base + LIVE_SUFFIX and base in uploads and name not in uploads):
            counted_names.append(name)
    return counted_names


class ConnectionQuota:
    """Counts the open connections of each holder. `scope` names a holder in error messages."""

    def __init__(self, scope: str) -> None:
        self._scope, self._counts = scope, Counter[Hashable]()

    @contextmanager
    def reserve(self, max_count: int, holder: Hashable = None) -> Iterator[None]:
        """Counts one connection for `holder`, or rejects it if `max_count` are open."""
        if self._counts[holder] >= max_count:
            message = f"the limit is {max_count} connections for {self._scope}"
            raise RequestRejectedError("limit", message)
        self._counts[holder] += 1
        try:
            yield
        finally:
            self._counts[holder] -= 1
