"""Accounts and their tokens. A token is returned once, and only its hash is stored."""

import hashlib
import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from mistakebound.common.errors import BadInput, find_close_match
from mistakebound.common.formatting import format_value

from .assignments import NO_ASSIGNMENT
from .database import Database, serialize_timestamp

_NAME_PATTERN = re.compile(r"\w[\w.+-]{0,63}")
_RESERVED_NAMES = "guest", "house"
_COLOURS = "amber azure coral ebony flax hazel indigo ivory jade lilac ochre olive rust sage teal"
_ANIMALS = "crane egret finch gecko hare heron ibis koala lemur lynx newt otter seal swift wren"


@dataclass(frozen=True)
class Account:
    """An entrant or an organiser. `alias` is its random public name."""

    name: str
    alias: str
    token_hash: str | None
    """None once the account is revoked."""
    organiser: bool = False
    created: str = ""
    details: Mapping[str, str] = field(default_factory=dict)
    """Its row of the roster."""
    extension: datetime | None = None


GUEST = Account("guest", "guest", "")
"""The account of local clients without a token, while a server has no accounts."""


class Accounts:
    """The accounts in `database`, with their deadline extensions for `assignment`."""

    def __init__(self, database: Database, assignment: int = NO_ASSIGNMENT) -> None:
        self._database, self._assignment = database, assignment

    def _select_accounts(self, condition: str, *values: str) -> list[Account]:
        query = f"""
            SELECT accounts.*, until
            FROM accounts LEFT JOIN extensions ON assignment = ? AND account = name
            WHERE {condition} ORDER BY accounts.rowid"""
        rows = self._database.fetch_rows(query, self._assignment, *values)
        return [_parse_account(row) for row in rows]

    def _is_taken(self, name: str) -> bool:
        return bool(self._select_accounts("name = ? OR alias = ?", name, name))

    def list_all(self) -> list[Account]:
        """Returns every account, oldest first."""
        return self._select_accounts("1")

    def find_by_name(self, name: str) -> Account | None:
        """Returns the account called `name`, ignoring case, or None."""
        return next(iter(self._select_accounts("name = ?", name)), None)

    def find_by_token(self, token: str) -> Account | None:
        """Returns the account that `token` belongs to, or None."""
        return next(iter(self._select_accounts("token_hash = ?", _hash_token(token))), None)

    def get(self, name: str) -> Account:
        """Returns the account called `name`, or raises BadInput."""
        if account := self.find_by_name(name):
            return account
        match = find_close_match(name, (account.name for account in self.list_all()))
        hint = f"; did you mean {match!r}?" if match else ""
        raise BadInput(f"there is no account {format_value(name)}{hint}")

    def add(
        self, name: str, organiser: bool = False, details: Mapping[str, str] | None = None
    ) -> str:
        """Creates the account `name`, with the roster row `details`, and returns its token.

        `organiser` gives it access to every submission.
        """
        if not _NAME_PATTERN.fullmatch(name):
            hint = "use up to 64 of a-z, 0-9 and _.+-"
            raise BadInput(f"{format_value(name)} cannot name an account; {hint}")
        with self._database.transaction(write=True) as db:
            if name.lower() in _RESERVED_NAMES or self._is_taken(name):
                raise BadInput(f"the name {name!r} is taken")
            while self._is_taken(alias := _generate_alias()):
                pass
            row = name, alias, organiser, serialize_timestamp(), json.dumps(details or {})
            db.execute("INSERT INTO accounts VALUES (?, ?, NULL, ?, ?, ?)", row)
            return self.reset_token(name)

    def reset_token(self, name: str) -> str:
        """Replaces the token of the account `name` and returns it. This also undoes `revoke`."""
        token = f"mb_{secrets.token_hex(24)}"
        self._update_column(name, "token_hash", _hash_token(token))
        return token

    def revoke(self, name: str) -> None:
        """Invalidates the token of the account `name`."""
        self._update_column(name, "token_hash", None)

    def set_details(self, name: str, details: Mapping[str, str]) -> None:
        """Sets the roster row of the account `name` to `details`."""
        self._update_column(name, "details", json.dumps(details))

    def set_extension(self, name: str, until: datetime) -> None:
        """Extends the deadline of the account `name` to `until`."""
        row = self._assignment, self.get(name).name, until.isoformat()
        self._database.execute("REPLACE INTO extensions VALUES (?, ?, ?)", *row)

    def _update_column(self, name: str, column: str, value: str | None) -> None:
        statement = f"UPDATE accounts SET {column} = ? WHERE name = ?"
        self._database.execute(statement, value, self.get(name).name)


def _parse_account(row: Any) -> Account:
    name, alias, token_hash, organiser, created, details, extension = row
    until = extension and datetime.fromisoformat(extension)
    return Account(name, alias, token_hash, bool(organiser), created, json.loads(details), until)


def _hash_token(token: str) -> str:
    """A token has 192 random bits, so it needs no salt or slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _generate_alias() -> str:
    words = (secrets.choice(choices.split()) for choices in (_COLOURS, _ANIMALS))
    return "-".join([*words, str(100 + secrets.randbelow(900))])
