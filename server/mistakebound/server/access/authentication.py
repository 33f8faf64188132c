"""Checks tokens, and issues them at sign-up."""

from typing import NamedTuple

from mistakebound.common.errors import BadInput
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.accounts import GUEST, Account, Accounts
from mistakebound.leaderboard.store.database import StoreError
from mistakebound.leaderboard.tournaments.snapshot import TournamentSnapshot
from mistakebound.protocol.messages import RequestRejectedError
from mistakebound.tournament.config_file import TournamentConfig

from .quotas import check_signup_rate


class ConnectionSecurity(NamedTuple):
    """What is known about the path by which a request reached the server."""

    is_confidential: bool
    """Whether it used TLS, or never left this machine."""
    is_local: bool
    """Whether it came from this machine, through no proxy."""


class Authenticator:
    """Maps tokens to the accounts in `store`, under the settings of `tournament` and `snapshot`."""

    def __init__(
        self, tournament: TournamentConfig, snapshot: TournamentSnapshot, store: Store
    ) -> None:
        self._tournament, self._allows_guests, self._store = tournament, snapshot.guests, store
        self._accounts = Accounts(store, snapshot.assignment)

    def authenticate(self, token: str | None, security: ConnectionSecurity) -> Account:
        """Returns the account that owns `token`, or raises RequestRejectedError.

        A request with no token is the guest's, if `security` is local and no account exists.
        """
        if not token:
            if security.is_local and self._allows_guests and not self._accounts.list_all():
                return GUEST
            raise RequestRejectedError("token", "this server needs a token; run mistakebound login")
        _require_confidential(security)
        if account := self._accounts.find_by_token(token):
            return account
        message = "the token is wrong, or was reset or revoked; ask the organiser"
        raise RequestRejectedError("token", message)

    def create_account(self, name: str, security: ConnectionSecurity) -> str:
        """Creates the account `name` and returns its token, if `security` is confidential."""
        if self._tournament.options.signup != "open":
            raise RequestRejectedError("closed", "sign-up is closed; ask the organiser for a token")
        _require_confidential(security)
        with self._store.transaction(write=True):
            check_signup_rate(self._tournament.limits, self._accounts.list_all())
            try:
                return self._accounts.add(name)
            except StoreError:
                raise
            except BadInput as error:
                raise RequestRejectedError("name", str(error)) from None


def _require_confidential(security: ConnectionSecurity) -> None:
    if not security.is_confidential:
        message = "tokens are accepted only under TLS; use the server's https address"
        raise RequestRejectedError("token", message)
