"""Loads the bots that a tournament file names."""

import asyncio
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from mistakebound.bots.loading.specs import BotSpec, FileSpec
from mistakebound.common.errors import BadInput
from mistakebound.engine.async_utils import gather_or_cancel
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.engine.processes import count_cores
from mistakebound.engine.runnable_bots import DataBot, RunnableBot
from mistakebound.engine.sandbox.self_test import NO_SANDBOX_MESSAGE, require_sandbox
from mistakebound.game.arena import Arena
from mistakebound.game.rules import ROLES

from .config_file import TournamentConfig


async def load_configured_bots(
    tournament: TournamentConfig, extra_specs: Sequence[BotSpec] = (), trust: bool = False
) -> list[RunnableBot]:
    """Inspects the house bots and the entrants of `tournament`, and then `extra_specs`.

    Files run in the sandbox unless `trust` is set. Raises BadInput if a bot cannot take part. The
    adversary of the data arenas, if there are any, comes last.
    """
    specs = dict.fromkeys([*tournament.house_specs, *tournament.entrant_specs, *extra_specs])
    semaphore, sandbox_config = asyncio.Semaphore(count_cores()), None
    if not trust and any(isinstance(spec, FileSpec) for spec in specs):
        require_outside_bots(tournament.data_files, list(specs))
        sandbox_config = await require_sandbox(tournament.sandbox_config, tournament.data_files)
        lists_files = any(isinstance(spec, FileSpec) for spec in tournament.entrant_specs)
        if sandbox_config is None and lists_files:
            consequence = "a tournament file's bots run only with --trust"
            raise BadInput(f"{NO_SANDBOX_MESSAGE}, so {consequence}")

    async def load_bot(spec: BotSpec) -> RunnableBot:
        arenas, house_specs = tournament.arenas, tournament.house_specs_by_arena
        if is_house := spec in tournament.house_specs:
            arenas = [arena for arena in arenas if spec in house_specs[arena.name]]
        async with semaphore:
            clock = tournament.clock
            return await inspect_bot(spec, arenas, clock, trust, is_house, sandbox_config)

    bots: list[RunnableBot] = await gather_or_cancel(map(load_bot, specs))
    source_by_name: dict[str, str] = {}
    for spec, entry in zip(specs, (bot.entry for bot in bots), strict=True):
        if not (entry.house or entry.arenas):
            raise BadInput(f"{entry.name} supports none of the tournament's arenas")
        source = str(spec.file if isinstance(spec, FileSpec) else spec.name)
        if earlier_source := source_by_name.get(entry.name):
            raise BadInput(f"two bots are called {entry.name!r}: {earlier_source} and {source}")
        source_by_name[entry.name] = source
    data_bot = DataBot.create(tournament.arenas)
    return [*bots, data_bot] if data_bot.entry.arenas else bots


def require_outside_bots(paths: Sequence[Path], specs: Sequence[BotSpec]) -> None:
    """Raises BadInput if one of `paths`, which hold data, is in the directory of one of `specs`."""
    for spec, path in product(specs, paths):
        directory = spec.directory if isinstance(spec, FileSpec) else None
        if directory and path.resolve().is_relative_to(directory):
            raise BadInput(
                f"{spec.name} could read the data in {path}, which is inside its directory; "
                f"move that out of {directory}"
            )


def require_both_roles(arenas: Sequence[Arena], configured_bots: Sequence[RunnableBot]) -> None:
    """Raises BadInput unless `configured_bots` has both roles in each of `arenas`."""
    for arena in arenas:
        roles = {bot.entry.role for bot in configured_bots if arena.name in bot.entry.arenas}
        for role in ROLES:
            if role not in roles:
                raise BadInput(f"no {role} plays arena {arena.name!r}; add one to bots or house")
