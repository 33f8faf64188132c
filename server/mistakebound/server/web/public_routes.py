"""The JSON routes that need no token. An endpoint's docstring is its OpenAPI description."""

import asyncio
import platform
from functools import partial
from itertools import islice
from typing import cast

from fastapi import APIRouter, Request
from pydantic_core import to_json
from starlette.responses import Response

from mistakebound.game.rules import ROLES
from mistakebound.leaderboard.site.profiles import BotProfileJson
from mistakebound.leaderboard.store.accounts import GUEST
from mistakebound.leaderboard.tournaments.snapshot import StoredArena
from mistakebound.protocol.arena_serialization import serialize_arena
from mistakebound.protocol.messages import ArenaInfo

from ..analysis_service import serialize_live_game, serialize_record, serialize_replay
from ..tournament_state import TournamentState
from . import schemas
from .address import ServerAddress
from .json_router import create_json_router
from .queries import PublicQueries
from .responses import JSON, ResponseCache, create_json_response
from .schemas import PageLimit, PathId, QueryId


def create_router(state: TournamentState, address: ServerAddress) -> APIRouter:
    """Returns the public JSON routes for `state`. They do not depend on `address`.

    A route whose body is cached as bytes declares its schema with `response_model`.
    """
    router, queries, cache = create_json_router(), PublicQueries(state), ResponseCache(state)
    tournament, snapshot = state.tournament, state.participants.snapshot

    def describe_open_arena(arena: StoredArena) -> schemas.OpenArenaJson:
        entries = [e for e in snapshot.configured_bots if e.house and arena.name in e.arenas]
        house = {role: [entry.name for entry in entries if entry.role == role] for role in ROLES}
        return {**cast(ArenaInfo, arena.info), "house": house}

    @router.get("/tournament")
    def get_tournament() -> schemas.TournamentResponse:
        """The rules of entry, and the open arenas with their house bots."""
        options, arenas = tournament.options, [a for a in snapshot.arenas if not a.final]
        return {
            "name": snapshot.name,
            "opens": options.opens,
            "closes": options.closes,
            "signup": options.signup,
            "house_code": options.house_code,
            "repetitions": options.repetitions,
            "best_response_steps": options.best_response_steps,
            "best_response_seconds": options.best_response_seconds,
            "guests": GUEST.name in state.participants.accounts,
            "no_uploads": state.submission_service.no_uploads_reason,
            "python": platform.python_version(),
            "clock": tournament.clock,
            "limits": tournament.limits,
            "arenas": [describe_open_arena(arena) for arena in arenas if not arena.data],
            "data_arenas": [
                {**describe_open_arena(a), "data": a.data.as_json()} for a in arenas if a.data
            ],
        }

    @router.get("/health")
    def get_health() -> schemas.HealthResponse:
        """Returns 503 if the store cannot be read."""
        state.store.get_last_game_id()
        return {"ok": True, "workers": state.executor.is_available}

    @router.get("/standings", response_model=schemas.StandingsResponse)
    async def get_standings(
        request: Request, offset: QueryId = 0, limit: PageLimit = 1000
    ) -> Response:
        """The overall and per-arena standings. `offset` and `limit` apply to every table."""

        async def render() -> bytes:
            leaderboard, stop = state.get_public_leaderboard(), offset + limit
            has_more = any(len(rows) > stop for rows in leaderboard.overall.values())
            page = await asyncio.to_thread(leaderboard.as_json, slice(offset, stop))
            return to_json(schemas.StandingsResponse(**page, next=stop if has_more else None))

        return await cache.get_response(request, JSON, render)

    @router.get("/arenas/{name:path}")
    def get_arena(name: str) -> ArenaInfo:
        """The rules and the table of the arena `name`."""
        arena = tournament.get_arena(queries.get_arena(name).name)
        return serialize_arena(arena, include_table=True)

    @router.get("/pairings")
    async def list_pairings(
        arena: str, offset: QueryId = 0, limit: PageLimit = 1000
    ) -> schemas.PairingListResponse:
        """The head-to-head mean scores in `arena`."""
        standings = state.standings_cache.get_standings(queries.get_arena(arena))
        stop = offset + limit
        pairings: list[schemas.PairingJson] = [
            {
                "learner": learner.display_name,
                "adversary": adversary.display_name,
                "games": pairing.game_count,
                "mean": pairing.mean,
                "margin": pairing.margin if pairing.game_count > 1 else None,
            }
            for (learner, adversary), pairing in islice(standings.iter_pairings(), offset, stop + 1)
        ]
        return {"pairings": pairings[:limit], "next": stop if len(pairings) > limit else None}

    @router.get("/bots/{name:path}")
    async def get_bot(name: str) -> BotProfileJson:
        """The scores, the worst games and the latest versions of the bot `name`."""
        return (await queries.get_profile(name)).as_json()

    @router.get("/games")
    async def list_games(
        arena: str | None = None,
        learner: str | None = None,
        adversary: str | None = None,
        before: QueryId | None = None,
        after: QueryId | None = None,
        limit: PageLimit = 100,
    ) -> schemas.GameListResponse:
        """Games without their moves: newest first, or oldest first from `after`."""
        filters = {"learner": learner, "adversary": adversary, "before": before, "after": after}
        return await queries.list_games(limit, arena, **filters)

    @router.get("/games/{id}", response_model=schemas.GameResponse)
    async def get_game(id: PathId) -> Response:
        """A game's record, with its value and its slips."""
        return create_json_response((await queries.analyse_game(serialize_record, id))[1])

    @router.get("/games/{id}/replay", response_model=schemas.AnyReplayResponse)
    async def get_replay(id: PathId) -> Response:
        """The data that the replay page draws."""
        return create_json_response((await queries.analyse_game(serialize_replay, id))[1])

    @router.get("/live")
    async def list_live_games() -> schemas.LiveGameListResponse:
        """Up to 50 games in progress."""
        return {"live": queries.list_live_games()}

    @router.get("/live/{key}", response_model=schemas.LiveGameResponse)
    async def get_live_game(key: str) -> Response:
        """The finished rounds of a game in progress; null once it has ended."""
        if (game := state.live_games.games.get(key)) is None:
            return create_json_response(schemas.LiveGameResponse(game=None))
        service, value = state.analysis_service, queries.get_arena(game.arena).value
        compute = partial(service.run_job, serialize_live_game, game.arena, game.moves, value)
        return create_json_response(await service.get_or_compute((key, game.update_count), compute))

    return router
