"""Looks up public arenas, bots and games for the routes. Anything else raises a 404."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import chain
from typing import Any

from fastapi import HTTPException

from mistakebound.common.errors import format_suggestion
from mistakebound.game.record import Record
from mistakebound.leaderboard.site.profiles import BotProfile, find_overall_row, list_worst_first
from mistakebound.leaderboard.tournaments.public_views import find_public_record, list_public_games
from mistakebound.leaderboard.tournaments.snapshot import StoredArena

from ..tournament_state import TournamentState
from .schemas import GameListResponse, LiveGameJson

_MAX_LIVE_GAMES = 50
_AnalysisJob = Callable[..., Awaitable[bytes]]


class PublicQueries:
    """Read-only queries on `state`, under public names. The store is read in threads."""

    def __init__(self, state: TournamentState) -> None:
        self._state, self._store = state, state.store

    def get_arena(self, name: str) -> StoredArena:
        """Returns the public arena `name`."""
        arenas = {arena.name: arena for arena in self._state.participants.public_arenas}
        if name not in arenas:
            hint = format_suggestion(name[:64], arenas)
            raise HTTPException(404, f"no arena is called {name[:64]!r}; {hint}")
        return arenas[name]

    async def get_profile(self, name: str) -> BotProfile:
        """Returns the profile of the bot with the public `name`."""
        participants, leaderboard = self._state.participants, self._state.get_public_leaderboard()
        if (row := find_overall_row(leaderboard, name)) is None:
            raise HTTPException(404, f"no bot called {name[:140]!r} is in the standings yet")
        return await asyncio.to_thread(BotProfile, self._store, participants, leaderboard, row)

    async def get_witness_game_id(self, page_name: str) -> int:
        """Returns the id of the worst game of the row whose witness is `page_name`."""
        for arena in self._state.participants.public_arenas:
            for row in chain(*self._state.standings_cache.get_standings(arena).rows.values()):
                if row.witness == page_name:
                    return (await asyncio.to_thread(list_worst_first, self._store, arena, row))[0]
        raise HTTPException(404, "no row of the standings has that witness")

    async def list_games(self, limit: int, arena: str | None, **filters: Any) -> GameListResponse:
        """Returns a page of up to `limit` games in `arena` that match `filters`."""
        arguments = self._store, self._state.participants, arena and self.get_arena(arena).name
        games = await asyncio.to_thread(list_public_games, *arguments, limit=limit + 1, **filters)
        return {"games": games[:limit], "next": games[-2]["id"] if len(games) > limit else None}

    async def analyse_game(self, job: _AnalysisJob, game_id: int) -> tuple[Record, bytes]:
        """Returns the public record of `game_id`, and the cached result of `job` on it."""
        participants, service = self._state.participants, self._state.analysis_service
        record = await asyncio.to_thread(find_public_record, self._store, participants, game_id)
        if record is None:
            raise HTTPException(404, f"there is no game {game_id}")
        compute = partial(service.run_job, job, record.arena, record, game_id)
        # The result contains the names, which change when an account is revoked.
        key = job, game_id, record.learner.name, record.adversary.name
        return record, await service.get_or_compute(key, compute)

    def list_live_games(self, **filters: str | None) -> list[LiveGameJson]:
        """Returns listed games in progress whose JSON has the values in `filters`, except None."""
        get_name, games = self._state.participants.get_display_name, []
        for key, game in self._state.live_games.games.items():
            names = [name and get_name(name) for name in (game.learner, game.adversary)]
            item = LiveGameJson(key=key, arena=game.arena, learner=names[0], adversary=names[1])
            if game.is_listed and all(value in (None, item.get(k)) for k, value in filters.items()):
                games.append(item)
        return games[:_MAX_LIVE_GAMES]
