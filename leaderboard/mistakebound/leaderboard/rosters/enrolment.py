"""Matches a roster to the stored accounts, so that importing it again creates no duplicates."""

from collections import defaultdict
from collections.abc import Mapping

from mistakebound.common.errors import BadInput

from ..store.accounts import Account, Accounts
from .roster import create_account_name
from .roster_columns import RosterRow, extract_ids, is_same_person


def match_accounts(accounts: Accounts, roster: Mapping[str, RosterRow]) -> dict[str, Account]:
    """Returns the existing `accounts` that match rows of `roster`, by the name of the row."""
    by_id = defaultdict(list)
    for stored in accounts.list_all():
        for item in extract_ids(stored.details).items():
            by_id[item].append(stored)
    matches = {}
    for name, details in roster.items():
        if account := accounts.find_by_name(name):
            _require_same_address(name, account.details, details)
        else:  # A column that was filled in later can change the name derived from the row.
            candidates = (match for item in extract_ids(details).items() for match in by_id[item])
            account = next((c for c in candidates if is_same_person(c.details, details)), None)
        if account:
            matches[name] = account
    return matches


def _list_addresses(name: str, row: RosterRow) -> set[str]:
    addresses = (cell for cell in row.values() if "@" in cell)
    return {a.casefold() for a in addresses if create_account_name(a).lower() == name.lower()}


def _require_same_address(name: str, old: RosterRow, new: RosterRow) -> None:
    """Raises BadInput if `old` and `new` derive `name` from different email addresses."""
    before, after = _list_addresses(name, old), _list_addresses(name, new)
    if before and after and not before & after:
        hint = "add a column of usernames, or keep the old address if they are one person"
        raise BadInput(f"{min(after)} gives the account {name!r}, which {min(before)} has; {hint}")
