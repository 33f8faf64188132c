"""The routes of the HTML pages and their assets."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import FileResponse, RedirectResponse, Response

from mistakebound.leaderboard.site.links import Links
from mistakebound.leaderboard.site.pages import ASSETS_DIRECTORY, PageRenderer
from mistakebound.leaderboard.site.profiles import ArenaPerformance
from mistakebound.leaderboard.store.accounts import GUEST

from ..analysis_service import compute_curves, serialize_replay
from ..tournament_state import TournamentState
from .address import ServerAddress
from .queries import PublicQueries
from .responses import DEFAULT_HEADERS, HTML, ResponseCache
from .schemas import PathId, QueryId

_CURVES_TIMEOUT_SECONDS = 2


def _create_links(address: ServerAddress) -> Links:
    return Links(urlsplit(address.proxy or "").path.rstrip("/"))


def create_page_renderer(state: TournamentState, address: ServerAddress) -> PageRenderer:
    """Returns a renderer for the current standings of `state`, with URLs for `address`."""
    return PageRenderer(state.get_public_leaderboard(), _create_links(address))


def create_router(state: TournamentState, address: ServerAddress) -> APIRouter:
    """Returns the routes of the pages that show `state`, served at `address`."""
    router, cache = APIRouter(include_in_schema=False), ResponseCache(state)
    queries, allows_signup = PublicQueries(state), state.tournament.options.signup == "open"
    assets = {file.name: file for file in ASSETS_DIRECTORY.iterdir()}

    async def respond(request: Request, render_page: Callable[[], Awaitable[str]]) -> Response:
        async def render_body() -> bytes:
            return (await render_page()).encode()

        return await cache.get_response(request, HTML, render_body)

    async def render(template: str, **context: object) -> str:
        renderer = create_page_renderer(state, address)
        return await asyncio.to_thread(renderer.render, template, **context)

    @router.get("/")
    async def get_front_page(request: Request) -> Response:
        async def render_page() -> str:
            return await render(
                "front",
                url=address.proxy or str(request.base_url).rstrip("/"),
                snapshot=state.participants.snapshot,
                allows_signup=allows_signup,
                allows_guests=GUEST.name in state.participants.accounts,
                allows_uploads=not state.submission_service.no_uploads_reason,
                live_games=queries.list_live_games(),
                games=(await queries.list_games(8, arena=None))["games"],
            )

        return await respond(request, render_page)

    @router.get("/leaderboards/{score_type}")
    async def get_leaderboard_page(request: Request, score_type: str) -> Response:
        async def render_page() -> str:
            renderer = create_page_renderer(state, address)
            if page := await asyncio.to_thread(renderer.render_leaderboard, score_type):
                return page
            raise HTTPException(404, "there is no such leaderboard")

        return await respond(request, render_page)

    @router.get("/arenas/{name:path}")
    @router.get("/head-to-head/{name:path}")
    async def get_arena_page(request: Request, name: str) -> Response:
        template = "arena" if request.scope["path"].startswith("/arenas") else "head_to_head"
        get_standings = partial(state.standings_cache.get_standings, queries.get_arena(name))

        async def render_page() -> str:
            renderer = create_page_renderer(state, address)
            return await asyncio.to_thread(renderer.render_arena, get_standings(), template)

        return await respond(request, render_page)

    async def load_curves(performance: ArenaPerformance) -> Any:
        arena, game_ids = performance.arena, performance.plotted_game_ids
        records = await asyncio.to_thread(state.store.list_records, game_ids, [arena.id])
        return await state.analysis_service.run_job(compute_curves, arena.name, records)

    @router.get("/bots/{name:path}")
    async def get_bot_page(request: Request, name: str) -> Response:
        async def render_page() -> str:
            renderer, service = create_page_renderer(state, address), state.analysis_service
            profile = await queries.get_profile(name)
            jobs = {
                p.arena.name: service.get_or_compute(p.plotted_game_ids, partial(load_curves, p))
                for p in profile.performances
                if not p.arena.is_secret
            }
            if jobs:
                _, pending = await asyncio.wait(jobs.values(), timeout=_CURVES_TIMEOUT_SECONDS)
                for job in pending:  # The page is rendered again once a late curve is ready.
                    job.add_done_callback(lambda _: state.increment_revision())
            curves = {arena: job.result() for arena, job in jobs.items() if job.done()}
            return await asyncio.to_thread(renderer.render_bot, profile, curves)

        return await respond(request, render_page)

    @router.get("/games")
    async def get_games_page(
        request: Request,
        arena: str | None = None,
        learner: str | None = None,
        adversary: str | None = None,
        before: QueryId | None = None,
    ) -> Response:
        async def render_page() -> str:
            query = {"arena": arena, "learner": learner, "adversary": adversary}
            page = await queries.list_games(50, before=before, **query)
            live_games = [] if before else queries.list_live_games(**query)
            context = {"games": page["games"], "next_id": page["next"], "live_games": live_games}
            return await render("games", query=query, **context)

        return await respond(request, render_page)

    @router.get("/games/{id}")
    async def get_game_page(request: Request, id: PathId) -> Response:
        async def render_page() -> str:
            record, replay = await queries.analyse_game(serialize_replay, id)
            renderer = create_page_renderer(state, address)
            return await asyncio.to_thread(renderer.render_game, id, record, replay)

        return await respond(request, render_page)

    @router.get("/witness-{key}.html")
    async def redirect_to_witness(key: str) -> Response:
        game_id = await queries.get_witness_game_id(f"witness-{key}.html")
        url = _create_links(address).get_game_url(game_id)
        return RedirectResponse(str(url), headers=DEFAULT_HEADERS)

    @router.get("/live/{key}")
    async def get_live_page(request: Request, key: str) -> Response:
        if not (games := queries.list_live_games(key=key)):
            raise HTTPException(404, "that game is over; it is now among the finished games")
        return await respond(request, partial(render, "live", game=games[0]))

    @router.get("/play")
    @router.get("/enter")
    async def get_form_page(request: Request) -> Response:
        template = request.scope["path"].strip("/")
        return await respond(request, partial(render, template, allows_signup=allows_signup))

    @router.get("/assets/{name}")
    async def get_asset(name: str) -> Response:
        if name not in assets:
            raise HTTPException(404, "there is no such file")
        return FileResponse(assets[name], headers=DEFAULT_HEADERS | {"cache-control": "max-age=60"})

    return router
