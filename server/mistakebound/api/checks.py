"""Runs a server's trial and best-response search on an entrant's own machine."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mistakebound.bots.client.urls import normalize_server_url
from mistakebound.bots.loading.house import list_default_house_bots
from mistakebound.bots.loading.specs import BotSpec, FileSpec, ProgramSpec, parse_bot_spec
from mistakebound.common.errors import BadInput
from mistakebound.engine.async_utils import gather_or_cancel, run_blocking
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.engine.processes import count_cores
from mistakebound.engine.runnable_bots import DataBot, RunnableBot
from mistakebound.engine.sandbox.sandboxed_process import SandboxConfig
from mistakebound.engine.sandbox.self_test import NO_SANDBOX_MESSAGE, require_sandbox
from mistakebound.game.arena import Arena
from mistakebound.game.data_arena import DataArena, DataDescription
from mistakebound.game.rules import Clock
from mistakebound.game.seeds import generate_seed
from mistakebound.leaderboard.ranking.searches import SearchSettings
from mistakebound.protocol.arena_serialization import deserialize_arena
from mistakebound.search.worst_case import WorstCase, find_worst_case
from mistakebound.tournament.config_file import read_tournament
from mistakebound.tournament.configured_bots import load_configured_bots, require_outside_bots
from mistakebound.tournament.trials import TrialResultJson, TrialRunner

from .credentials import get_current_server
from .http_client import ApiClient

_MAX_REPETITIONS = 32


class CheckResult(TrialResultJson):
    """A bot's trial, with its worst case in each arena if it passed."""

    bot: str
    tournament: str
    unconfined: str | None
    """Why the bot ran outside the sandbox, if it did."""
    worst_cases: list[WorstCase]


class _TournamentInfo(NamedTuple):
    name: str
    runner: TrialRunner
    search_settings: SearchSettings | None
    repetitions: int


def check_bot(bot: str, tournament: str | None = None, trust: bool = False) -> CheckResult:
    """Plays the trial of `bot`, in this process if `trust`, and searches for its worst cases.

    `tournament` is a file or a server's URL; by default the current server, or the built-in one.
    """
    spec, source = parse_bot_spec(bot), tournament or get_current_server() or "builtin"

    async def run_check() -> CheckResult:
        is_url = "://" in source
        info = await (
            _fetch_tournament(source) if is_url else _load_tournament(source, spec, trust)
        )
        sandbox_config, unconfined = None, None
        if isinstance(spec, ProgramSpec):
            unconfined = "a program is never confined"
        elif isinstance(spec, FileSpec) and trust:
            unconfined = "--trust was given"
        elif isinstance(spec, FileSpec) and info.runner.sandbox_config:
            sandbox_config = await require_sandbox(info.runner.sandbox_config)
            unconfined = None if sandbox_config else NO_SANDBOX_MESSAGE
        runner = replace(info.runner, sandbox_config=sandbox_config, trust=trust)
        trial = await runner.run_trial(spec)
        cases = await _find_worst_cases(spec, runner, info) if trial["passed"] else []
        return CheckResult(
            bot=spec.name, tournament=info.name, unconfined=unconfined, **trial, worst_cases=cases
        )

    return run_blocking(run_check)


async def _find_worst_cases(
    spec: BotSpec, runner: TrialRunner, info: _TournamentInfo
) -> list[WorstCase]:
    if (settings := info.search_settings) is None:
        return []
    arenas, clock = [arena for arena in runner.arenas if not arena.rules.dataset], runner.clock
    if not arenas:
        return []
    bot = await inspect_bot(spec, arenas, clock, runner.trust, False, runner.sandbox_config)
    repetitions, semaphore = (
        min(info.repetitions, _MAX_REPETITIONS),
        asyncio.Semaphore(count_cores()),
    )

    async def search_arena(arena: Arena) -> WorstCase:
        async with semaphore:
            return await find_worst_case(bot, arena, clock, settings, repetitions, generate_seed())

    return await gather_or_cancel(search_arena(a) for a in arenas if a.name in bot.entry.arenas)


async def _load_tournament(file: str, spec: BotSpec, trust: bool) -> _TournamentInfo:
    config = replace(read_tournament(Path(file), trust=True), entrant_specs=[])
    house_bots = await load_configured_bots(config)
    if not trust:
        require_outside_bots(config.data_files, [spec])
    runner = TrialRunner(config.open_arenas, house_bots, config.clock, config.sandbox_config)
    return _TournamentInfo(config.name, runner, config.search_settings, config.options.repetitions)


async def _fetch_tournament(url: str) -> _TournamentInfo:
    client = ApiClient(normalize_server_url(url))
    try:
        info = client.request("tournament")
    except BadInput as error:
        raise BadInput(f"{error} Without it, give --tournament builtin") from None
    arenas, clock = list(map(deserialize_arena, info["arenas"])), Clock.from_json(info["clock"])
    arenas_by_bot: dict[str, list[Arena]] = {}
    for arena, arena_info in zip(arenas, info["arenas"], strict=True):
        for name in (name for names in arena_info["house"].values() for name in names):
            # Only house bots are accepted, so that a server cannot choose code to run here.
            if name.partition(":")[0] in list_default_house_bots():
                arenas_by_bot.setdefault(name, []).append(arena)
    house_bots: list[RunnableBot] = [
        await inspect_bot(parse_bot_spec(name), bot_arenas, clock, trust=False, is_house=True)
        for name, bot_arenas in arenas_by_bot.items()
    ]
    arenas += [_fetch_data_arena(client, item) for item in info.get("data_arenas", ())]
    house_bots.append(DataBot.create(arena for arena in arenas if isinstance(arena, DataArena)))
    sandbox_config = SandboxConfig(info["house_code"], info["limits"]["memory"])
    settings = SearchSettings.create(info["best_response_steps"], info["best_response_seconds"])
    runner = TrialRunner(arenas, house_bots, clock, sandbox_config)
    return _TournamentInfo(info["name"], runner, settings, info["repetitions"])


def _fetch_data_arena(client: ApiClient, info: dict[str, Any]) -> Arena:
    """Reads the rows from a public game. Until one is finished, the arena has no trial game."""
    arena = deserialize_arena(info)
    games = client.request("games", arena=arena.name, after=0)["games"]
    if not (game := next((game for game in games if not game["forfeit"]), None)):
        return arena
    rows = [[*row["x"], row["y"]] for row in client.request(f"games/{game['id']}")["rounds"]]
    return DataArena.from_rows(
        arena.name, arena.rules, rows, DataDescription.from_json(info["data"])
    )
