"""The sessions of connected bots: the handshake, reconnection, takeover and leaving."""

import asyncio
import secrets
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from pydantic_core import to_json

from mistakebound.engine.async_utils import wait_for_first
from mistakebound.engine.transports.channels import Channel, ChannelClosedError
from mistakebound.engine.transports.remote_endpoint import RemoteEndpoint
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.store.accounts import GUEST, Account, Accounts
from mistakebound.leaderboard.store.database import StoreError
from mistakebound.leaderboard.tournaments.participants import Participants
from mistakebound.protocol.messages import Hello, RequestRejectedError
from mistakebound.tournament.config_file import TournamentConfig

from ..access.authentication import Authenticator, ConnectionSecurity
from ..access.quotas import ConnectionQuota
from ..access.submission import SubmissionService
from .practice import PracticeService

MAX_CONNECTIONS = 10_000
_ResultT = TypeVar("_ResultT")
_CloseRequest = asyncio.Future[RequestRejectedError | None]


@dataclass(eq=False)
class ConnectedBot:
    """The session of `entry`. It outlives a connection, so that the bot can resume its games."""

    entry: Entry
    account: Account
    endpoint: RemoteEndpoint
    session_id: str
    active_game_count: int = 0
    needs_rematch: bool = False
    """Whether its score is due another batch. Leaving does not exempt it."""
    reconnect_timer: asyncio.TimerHandle | None = None
    close_request: _CloseRequest = field(default_factory=asyncio.Future)
    """Completing it closes the current connection."""
    is_goodbye_sent: bool = False

    @property
    def has_games_due(self) -> bool:
        """Whether it has games in progress, or needs a rematch."""
        return bool(self.active_game_count) or self.needs_rematch

    def close_connection(self, error: RequestRejectedError | None = None) -> None:
        """Closes the current connection, after sending `error` if it is given."""
        self.close_request.set_result(error)
        self.close_request = asyncio.Future()


class SessionManager:
    """Serves bots' connections under the clock and the limits of `tournament`.

    `authenticator` and `submission_service` admit a bot, and `practice_service` takes unranked
    connections. `stored_entries` connected before this start. `on_change` is called when a bot
    connects, asks to leave or ends its session.
    """

    def __init__(
        self,
        tournament: TournamentConfig,
        authenticator: Authenticator,
        submission_service: SubmissionService,
        practice_service: PracticeService,
        stored_entries: Iterable[Entry],
        on_change: Callable[[], None],
    ) -> None:
        self._clock, self._limits, self._on_change = tournament.clock, tournament.limits, on_change
        self._authenticator, self._submission_service = authenticator, submission_service
        self._practice_service = practice_service
        self.entries = {entry.name: entry for entry in stored_entries}
        """The latest version of each bot that has ever connected, by name."""
        self.bots: dict[str, ConnectedBot] = {}
        """The bots that are connected or may still reconnect, by name."""
        self._access_thread = ThreadPoolExecutor(1)
        self._names_in_handshake: set[str] = set()
        self._server_quota = ConnectionQuota("this server")
        self._visitor_quota = ConnectionQuota("visitors")
        self._account_quota = ConnectionQuota("an account")

    async def close(self) -> None:
        """Stops the processes of the practice games."""
        await self._practice_service.close()

    async def serve_connection(self, channel: Channel, security: ConnectionSecurity) -> None:
        """Serves `channel` until it closes. `security` decides whether it may carry a token."""
        with suppress(ChannelClosedError, StoreError):  # The bot reconnects by itself.
            try:
                with self._server_quota.reserve(MAX_CONNECTIONS):
                    await self._route_connection(channel, security)
            except RequestRejectedError as rejection:
                await channel.send_frame(to_json(rejection.error))
            except TimeoutError:
                message = f"the handshake must finish within {self._clock.startup:g} s"
                await channel.send_frame(to_json(RequestRejectedError("protocol", message).error))

    def send_goodbyes(self) -> None:
        """Sends `goodbye` to the bots that asked to leave and have no games due."""
        for bot in self.bots.values():
            if bot.endpoint.is_leaving and not (bot.has_games_due or bot.is_goodbye_sent):
                bot.is_goodbye_sent = True
                totals = {"games": bot.endpoint.game_count, "forfeits": bot.endpoint.forfeit_count}
                bot.endpoint.send_message({"type": "goodbye", **totals})

    async def confirm_contact(self, bot: ConnectedBot) -> bool:
        """Returns whether `bot` responds, so that no batch starts on a dead connection."""
        is_responsive = await bot.endpoint.confirm_contact(self._clock.reconnect)
        if not is_responsive and bot.endpoint.is_idle:
            self._expire_session(bot)
        return is_responsive

    def end_ineligible_sessions(self, participants: Participants, accounts: Accounts) -> None:
        """Ends the sessions whose token is invalid, or that `participants` no longer admits.

        A token may be newer than `participants`, so a mismatch is confirmed in `accounts`.
        """
        upload_names = {entry.name for entry in participants.uploads}
        for bot in list(self.bots.values()):
            name, lookups = bot.account.name, (participants.accounts.get, accounts.find_by_name)
            candidates = filter(None, (find_account(name) for find_account in lookups))
            if all(account.token_hash != bot.account.token_hash for account in candidates):
                self._end_session(bot, "lost its token")
            elif not bot.active_game_count and (
                bot.entry.name in upload_names or participants.has_closed(name)
            ):
                self._end_session(bot, "can no longer play")

    async def _check_access(self, check: Callable[..., _ResultT], *arguments: Any) -> _ResultT:
        """Uses a dedicated thread, so that a burst of handshakes delays no HTTP request."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._access_thread, check, *arguments)

    async def _route_connection(self, channel: Channel, security: ConnectionSecurity) -> None:
        timeout = self._clock.startup
        hello = await asyncio.wait_for(channel.receive_hello(), timeout)
        if hello.get("by_hand"):
            with self._visitor_quota.reserve(self._limits.visitors):
                return await self._practice_service.serve_connection(channel, hello, "visitor")
        token = hello.get("token")
        account = await self._check_access(self._authenticator.authenticate, token, security)
        name, bot = f"{account.name}/{hello['name']}", self._find_session(account, hello)
        max_count = MAX_CONNECTIONS if account is GUEST else self._limits.connections
        if bot or (name in self.bots and "practice" not in hello):
            max_count *= 2  # The connection that this one replaces may still be counted.
        with self._account_quota.reserve(max_count, account.name):
            if bot:
                async with asyncio.timeout(timeout):
                    await channel.send_welcome(hello, bot.entry.name, bot.session_id, self._clock)
            elif "practice" in hello:
                return await self._practice_service.serve_connection(channel, hello, name)
            else:
                bot = await asyncio.wait_for(self._start_session(channel, hello, account), timeout)
            return await self._serve_session(bot, channel)

    def _find_session(self, account: Account, hello: Hello) -> ConnectedBot | None:
        session_id = hello.get("session", "").encode()
        bots = (bot for bot in self.bots.values() if bot.account.name == account.name)
        bots = (bot for bot in bots if secrets.compare_digest(session_id, bot.session_id.encode()))
        return next(bots, None) if session_id else None

    async def _start_session(
        self, channel: Channel, hello: Hello, account: Account
    ) -> ConnectedBot:
        version, role, service = hello["version"], hello["role"], self._submission_service
        resolve_name = partial(service.resolve_connected_name, account, hello["name"])
        name = await self._check_access(resolve_name, version, role)
        if name in self._names_in_handshake:
            raise RequestRejectedError("name", f"{name} is being connected by another process")
        takeover_error = RequestRejectedError("name", f"a newer connection has taken over {name}")
        if "session" in hello and (bot := self.bots.get(name)) and bot.endpoint.channel:
            raise takeover_error
        self._names_in_handshake.add(name)
        try:
            session_id = secrets.token_hex(16)
            arenas = await channel.send_welcome(hello, name, session_id, self._clock)
            entry = Entry(name, version, role, arenas=arenas)
            await self._check_access(service.register_connected_bot, account, entry)
        finally:
            self._names_in_handshake.discard(name)
        if bot := self.bots.get(name):
            bot.close_connection(takeover_error)
            if bot.entry == entry and bot.entry.arenas == arenas and not bot.endpoint.failure:
                bot.account, bot.session_id, bot.endpoint.channel = account, session_id, channel
                bot.endpoint.handle_restart(hello)
                return bot
            self._end_session(bot, "was replaced by another version")
        max_rate = self._limits.messages_per_second
        endpoint = RemoteEndpoint(hello, self._clock, max_unsolicited_rate=max_rate)
        bot = ConnectedBot(entry, account, endpoint, session_id)
        endpoint.on_leave = partial(self._handle_leave, bot)
        self.entries[name], self.bots[name] = entry, bot
        return bot

    def _handle_leave(self, bot: ConnectedBot) -> None:
        bot.is_goodbye_sent = False
        self._on_change()

    async def _serve_session(self, bot: ConnectedBot, channel: Channel) -> None:
        endpoint = bot.endpoint
        if endpoint.failure:  # The session expired during the handshake. The bot starts a new one.
            return
        if bot.reconnect_timer:
            bot.reconnect_timer.cancel()
            bot.reconnect_timer = None
        bot.close_connection()  # The previous connection may be half-open.
        endpoint.channel = channel  # The scheduler may run before serve_channel starts.
        self._on_change()
        close_request = bot.close_request
        await wait_for_first(endpoint.serve_channel(channel), asyncio.wait([close_request]))
        # A replaced connection can close late, and must not restart the timer.
        if endpoint.channel is None and not bot.reconnect_timer:
            delay = self._clock.reconnect if bot.has_games_due and not endpoint.failure else 0
            loop = asyncio.get_running_loop()
            bot.reconnect_timer = loop.call_later(delay, self._expire_session, bot)
        if close_request.done() and (error := close_request.result()):
            raise error

    def _expire_session(self, bot: ConnectedBot) -> None:
        reason = f"disconnected, and did not come back within {self._clock.reconnect:g} s"
        self._end_session(bot, reason, reconnect=self._clock.reconnect)

    def _end_session(self, bot: ConnectedBot, reason: str, **exceeded_limits: float) -> None:
        """Closes the connection of `bot`, which forfeits its games in progress for `reason`."""
        bot.endpoint.mark_failed(BotFailure(FailureKind.DISCONNECTION, reason, exceeded_limits))
        bot.close_connection()
        if self.bots.get(name := bot.entry.name) is bot:
            del self.bots[name]
            self.entries[name] = replace(bot.entry, away=True)
            self._on_change()
