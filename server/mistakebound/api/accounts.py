"""Manages the accounts in a server's store, whether or not the server is running."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypedDict

from mistakebound.common.csv_writer import write_csv
from mistakebound.common.errors import BadInput
from mistakebound.leaderboard.rosters.enrolment import match_accounts
from mistakebound.leaderboard.rosters.roster import read_roster
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.accounts import Account, Accounts
from mistakebound.leaderboard.store.assignments import Assignments
from mistakebound.leaderboard.store.submissions import Submissions
from mistakebound.leaderboard.tournaments import participants


@dataclass(frozen=True)
class AddedAccounts:
    """The result of `add_accounts`."""

    tokens: dict[str, str]
    """The token of each new account."""
    existing: list[str]
    """The accounts of the roster that were in the store already."""
    was_store_empty: bool


class AccountRow(TypedDict):
    """An account, with its uploads and extension in the current assignment."""

    account: str
    alias: str
    kind: str
    """One of organiser, entrant and revoked."""
    submissions: int
    extension: str | None


def add_accounts(
    data_directory: Path,
    names: Sequence[str] = (),
    *,
    roster: Path | None = None,
    column: str | None = None,
    tokens_file: Path | None = None,
    is_organiser: bool = False,
    on_skip: Callable[[int, str], None] = lambda line, reason: None,
) -> AddedAccounts:
    """Adds an account to the store in `data_directory` for each of `names`, or from `roster`.

    Args:
        roster: A CSV file with a row for each person.
        column: The roster's column of account names; by default it is inferred.
        tokens_file: A new CSV file that receives the tokens.
        is_organiser: Whether the accounts read every log, and get no grade.
        on_skip: Called with the line number and the reason for each row that is left out.
    """
    if bool(names) == bool(roster):
        raise BadInput("give the names of the accounts, or else --roster")
    if file := next((name for name in names if name.lower().endswith(".csv")), None):
        raise BadInput(f"{file} looks like a roster; give it as --roster {file}")
    people: dict[str, dict[str, str]] = {name: {} for name in names}
    if roster:
        people = read_roster(roster, column, include_staff=is_organiser, on_skip=on_skip)
    with Store(data_directory, "create") as store, store.transaction(write=True):
        accounts = Accounts(store)
        was_store_empty = not accounts.list_all()
        existing = match_accounts(accounts, people) if roster else {}
        for name, account in existing.items():
            if not account.details:  # Its name is now known to be an id, which is not public.
                accounts.set_details(account.name, people[name])
        new_names = [name for name in people if name not in existing]
        tokens = {name: accounts.add(name, is_organiser, people[name]) for name in new_names}
        if tokens_file and tokens:  # Before the commit, so that no account's token can be lost.
            rows = [people[name] | {"account": name, "token": tokens[name]} for name in tokens]
            _write_tokens(tokens_file, rows)
    return AddedAccounts(tokens, [account.name for account in existing.values()], was_store_empty)


def _write_tokens(file: Path, rows: list[dict[str, str]]) -> None:
    columns = dict.fromkeys(["account", "token", *(column for row in rows for column in row)])
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8-sig", newline="") as output:
            write_csv(output, list(columns), rows)
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}; no account was added") from None


def list_accounts(data_directory: Path) -> list[AccountRow]:
    """Returns the accounts of the store in `data_directory`."""
    with Store(data_directory, "edit") as store:
        assignment = Assignments(store).get_current()
        counts = Counter(upload.account for upload in Submissions(store).list_all(assignment))
        accounts = Accounts(store, assignment).list_all()
    return [_create_row(account, counts[account.name]) for account in accounts]


def _create_row(account: Account, submission_count: int) -> AccountRow:
    active_kind = "organiser" if account.organiser else "entrant"
    return AccountRow(
        account=account.name,
        alias=account.alias,
        kind=active_kind if account.token_hash else "revoked",
        submissions=submission_count,
        extension=account.extension.isoformat() if account.extension else None,
    )


def reset_token(data_directory: Path, name: str) -> str:
    """Returns a new token for the account `name` in `data_directory`, and restores its access."""
    with Store(data_directory, "edit") as store:
        return Accounts(store).reset_token(name)


def revoke_account(data_directory: Path, name: str) -> None:
    """Invalidates the token of the account `name` in `data_directory`."""
    with Store(data_directory, "edit") as store:
        Accounts(store).revoke(name)


def extend_deadline(
    data_directory: Path, name: str, until: str, assignment: int | None = None
) -> tuple[datetime, int]:
    """Moves the deadline of the account `name` in `data_directory` to the timestamp `until`.

    Returns the new deadline and the number of the `assignment`, by default the current one.
    """
    from mistakebound.tournament.config_file import parse_timestamp  # It imports the engine.

    with Store(data_directory, "edit") as store:
        assignment = assignment or Assignments(store).get_current()
        deadline = participants.extend_deadline(store, assignment, name, parse_timestamp(until))
    return deadline, assignment
