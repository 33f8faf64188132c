"""Unranked games against a chosen house bot. They use separate processes, and are not stored."""

import asyncio
import secrets
from collections.abc import Sequence

from pydantic_core import to_json

from mistakebound.common.errors import format_suggestion
from mistakebound.engine.async_utils import wait_for_first
from mistakebound.engine.batches import Batch, play_batch
from mistakebound.engine.live_updates import LiveUpdateEmitter
from mistakebound.engine.runnable_bots import RunnableBot, UnboundBot
from mistakebound.engine.transports.channels import Channel
from mistakebound.engine.transports.remote_endpoint import RemoteEndpoint
from mistakebound.game.arena import Arena
from mistakebound.game.record import Record
from mistakebound.game.rules import Clock
from mistakebound.game.seeds import generate_seed
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.protocol.messages import Hello, RequestRejectedError
from mistakebound.tournament.config_file import TournamentConfig

from ..analysis_service import AnalysisService, review_practice_game
from ..live_games import LiveGame, LiveGameRegistry
from .house_processes import HouseProcessPool

_VISITOR_CLOCK = Clock(move=300, bank=0)
_VISITOR_READ_DELAY_SECONDS = 0.1


class PracticeService:
    """Plays the house bots of `configured_bots` in the open arenas of `tournament`.

    It offers no data arena, whose ranked games are the same as any practice would be.
    `analysis_service` reviews each game, and `live_games` shows those that are played by hand.
    """

    def __init__(
        self,
        tournament: TournamentConfig,
        configured_bots: Sequence[RunnableBot],
        analysis_service: AnalysisService,
        live_games: LiveGameRegistry,
    ) -> None:
        self._tournament, self._live_games = tournament, live_games
        self._run_analysis = analysis_service.run_job
        open_names = {arena.name for arena in tournament.open_arenas if not arena.rules.dataset}
        house_bots = (bot for bot in configured_bots if bot.entry.house)
        self._house_bots = [bot for bot in house_bots if bot.entry.arenas & open_names]
        self._arena_names = open_names
        self._house_processes = HouseProcessPool(tournament.open_arenas)

    async def close(self) -> None:
        """Stops the house processes."""
        await self._house_processes.close()

    async def serve_connection(self, channel: Channel, hello: Hello, name: str) -> None:
        """Plays the bot `name` over `channel` against the opponent that `hello` asks for.

        There is one game in each arena that both enter, and a `review` message follows each.
        """
        opponent, clock = self._get_opponent(hello), self._tournament.clock
        by_hand, key = hello.get("by_hand", False), secrets.token_hex(12)
        if by_hand:  # A visitor needs no token, so it is limited to a person's speed.
            clock, channel.read_delay_seconds = _VISITOR_CLOCK, _VISITOR_READ_DELAY_SECONDS
            await asyncio.sleep(channel.read_delay_seconds)
        async with asyncio.timeout(clock.startup):
            entered_names = await channel.send_welcome(hello, name, key, clock)
        bot = UnboundBot(Entry(name, hello["version"], hello["role"], arenas=entered_names))
        shared_names = entered_names & opponent.entry.arenas & self._arena_names
        if not (arenas := [arena for arena in channel.arenas if arena.name in shared_names]):
            message = f"{opponent.entry.name} plays none of the arenas that {name} enters"
            raise RequestRejectedError("arena", message)
        max_rate = self._tournament.limits.messages_per_second
        endpoint = RemoteEndpoint(hello, clock, fail_on_timeout=True, max_unsolicited_rate=max_rate)

        async def serve_channel() -> None:
            endpoint.mark_failed(await endpoint.serve_channel(channel))
            await asyncio.Future()  # The current game must still end, to release the house process.

        async def play_game(arena: Arena, emitter: LiveUpdateEmitter | None) -> Record | None:
            learner, adversary = (bot, opponent) if hello["role"] == "learner" else (opponent, bot)
            seeds = {0: (generate_seed(), generate_seed())}
            batch = Batch(arena, learner, adversary, self._tournament.clock, seeds)
            async with self._house_processes.lease_endpoint(opponent.entry.role, arena) as house:
                endpoints = {bot.entry.role: endpoint, opponent.entry.role: house}
                result = await play_batch(batch, lambda _, record: record, endpoints, emitter)
            await asyncio.sleep(0)  # The `end` message is sent before the review.
            return next(iter(result.games), None)

        async def play_games() -> None:
            for arena in arenas:
                live_game = LiveGame(arena.name, is_listed=False, key=key)
                with self._live_games.track_game(live_game) as on_update:
                    emitter = LiveUpdateEmitter(on_update, 0) if by_hand else None
                    record = await play_game(arena, emitter)
                if endpoint.channel is None:
                    return
                is_last = arena is arenas[-1] or bool(endpoint.failure)
                review = {"type": "review", "record": None, "last": is_last}
                if record:
                    arguments = arena.name, record, by_hand
                    review |= await self._run_analysis(review_practice_game, *arguments)
                await channel.send_frame(to_json(review))
                if is_last:
                    return

        await wait_for_first(serve_channel(), play_games())

    def _get_opponent(self, hello: Hello) -> RunnableBot:
        if not self._arena_names:
            raise RequestRejectedError("arena", "every arena is on data, which has no practice")
        bots = {bot.entry.name: bot for bot in self._house_bots if bot.entry.role != hello["role"]}
        if (name := hello.get("practice", "")) not in bots:
            message = f"no house opponent is called {name!r}; {format_suggestion(name, bots)}"
            raise RequestRejectedError("name", message)
        return bots[name]
