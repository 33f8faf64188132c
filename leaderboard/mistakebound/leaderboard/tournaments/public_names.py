"""The names that the public sees: no id from a roster, and nothing of a revoked account."""

import hmac
import re
from collections.abc import Mapping
from functools import cache

from ..rosters.roster import create_account_name
from ..rosters.roster_columns import extract_ids
from ..store import Store
from ..store.accounts import Account
from .snapshot import TournamentSnapshot

REVOKED = "(revoked)"
"""No bot can have this name."""
_MIN_EMBEDDED_LENGTH = 5
"""A shorter id is recognized only as a whole word, since it is part of too many other words."""


class PublicNames:
    """Maps between the real and public names of the bots of `accounts`.

    `snapshot` says whether aliases are used, and `store` holds the key for hashed names.
    """

    def __init__(
        self, store: Store, snapshot: TournamentSnapshot, accounts: Mapping[str, Account]
    ) -> None:
        self._store, self._aliases, self._accounts = store, snapshot.aliases, accounts
        self._hmac_key = str(store.get_metadata("alias key")).encode()
        self._configured_names = {entry.name for entry in snapshot.configured_bots}
        self._owners = {a.alias: a.name for a in accounts.values() if self.get_alias(a)}
        self.revoked_accounts = frozenset(a.name for a in accounts.values() if a.token_hash is None)
        self.get_display_name = cache(self._compute_display_name)
        """Returns the public name for a bot's full name."""

    def get_alias(self, account: Account) -> str | None:
        """Returns the alias of `account`, or None if it appears under its own name."""
        is_hidden = bool(account.details) if self._aliases is None else self._aliases
        return account.alias if is_hidden else None

    def find_real_name(self, display_name: str) -> str:
        """Returns the full name of the bot with `display_name`. A hidden name matches no bot."""
        prefix, slash, _ = display_name.partition("/")
        if not slash or display_name in self._configured_names:
            return display_name
        if not (owner := self._owners.get(prefix)):
            # Not cached: the name comes from a request, and could grow the cache without limit.
            is_public = self._compute_display_name(display_name) == display_name
            return display_name if is_public else REVOKED
        names = {entry.name for entry, _ in self._store.list_versions(f"{owner}/")}
        return next((n for n in names if self.get_display_name(n) == display_name), REVOKED)

    def _compute_display_name(self, name: str) -> str:
        owner, slash, bot = name.partition("/")
        if not (slash and (account := self._accounts.get(owner))):
            return name
        if owner in self.revoked_accounts:
            return REVOKED
        if not (alias := self.get_alias(account)):
            return name
        if _contains_id(bot, account):
            # The hash is keyed, because student numbers could be enumerated.
            bot = f"bot-{hmac.digest(self._hmac_key, name.encode(), 'sha256').hex()[:8]}"
        return f"{alias}/{bot}"


def _contains_id(bot: str, account: Account) -> bool:
    """Returns whether the name `bot` contains the login or a roster id of `account`."""
    cells = account.name, *extract_ids(account.details).values()
    words = _split_words(bot)
    ids = ("".join(_split_words(create_account_name(cell))) for cell in cells)
    return any(i in words or (len(i) >= _MIN_EMBEDDED_LENGTH and i in "".join(words)) for i in ids)


def _split_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
