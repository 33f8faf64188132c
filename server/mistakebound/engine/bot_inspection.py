"""Loads a bot to find its role and the arenas that it enters."""

import logging
from collections.abc import Sequence

from mistakebound.bots import Game
from mistakebound.bots.loading.factory import load_factory
from mistakebound.bots.loading.house import describe_house_bot
from mistakebound.bots.loading.specs import BotSpec, FileSpec, HouseSpec, ProgramSpec
from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena, list_entrant_roles
from mistakebound.game.rules import BEST_RESPONSE, Clock, Role
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.protocol.arena_serialization import describe_withheld_arenas, find_withheld_arenas

from .missing_modules import record_failed_import
from .runnable_bots import InProcessBot, RunnableBot, SubprocessBot, get_house_spec
from .sandbox.sandboxed_process import SandboxConfig
from .sandbox.self_test import require_sandbox
from .transports.subprocess_endpoint import BotStartupError, OutputTail, start_bot_process

_logger = logging.getLogger("mistakebound")


async def inspect_bot(
    spec: BotSpec,
    arenas: Sequence[Arena],
    clock: Clock,
    trust: bool,
    is_house: bool = False,
    sandbox_config: SandboxConfig | None = None,
    output_tail: OutputTail | None = None,
) -> InProcessBot | SubprocessBot:
    """Loads the bot of `spec`, and asks which of `arenas` it enters. Raises BadInput if it fails.

    Without `trust`, a file is loaded in a child process, under `clock` and `sandbox_config`, and
    its output goes to `output_tail`. With no `sandbox_config`, it is sandboxed on Linux only.
    `is_house` is copied to the entry.
    """
    if isinstance(spec, FileSpec) and not trust:
        sandbox_config = sandbox_config or await require_sandbox(SandboxConfig())
    elif not isinstance(spec, ProgramSpec):
        return _inspect_in_process(spec, arenas, is_house)
    output_tail = output_tail or OutputTail()
    try:
        async with start_bot_process(spec, arenas, clock, output_tail, sandbox_config) as process:
            name = process.hello["name"] if isinstance(spec, ProgramSpec) else spec.name
    except BotStartupError as error:
        record_failed_import(error.failure.missing_module, at_startup=True)
        names = (spec.name, spec.file.name) if isinstance(spec, FileSpec) else spec.name
        if not str(error).startswith(names):  # Formatting only: the name appears once.
            error.failure = error.failure.add_prefix(spec.name)
        raise
    if isinstance(spec, ProgramSpec) and name == BEST_RESPONSE:
        raise BadInput(f"{spec.name}: {name!r} is a house bot's name; rename your bot")
    if withheld := find_withheld_arenas(arenas, process.hello):
        _logger.warning("%s skips arenas: %s", name, describe_withheld_arenas(withheld))
    entry = Entry(name, spec.version, process.hello["role"], is_house, process.arena_names)
    return SubprocessBot(entry, spec, sandbox_config)


def _inspect_in_process(spec: BotSpec, arenas: Sequence[Arena], is_house: bool) -> InProcessBot:
    factory = load_factory(spec)
    bot_class = factory.bot_class
    arenas = [a.without_data for a in arenas if bot_class.role in list_entrant_roles(a.rules)]
    names = frozenset(factory.list_supported_arenas(arenas))
    games = [Game(arena) for arena in arenas if isinstance(spec, HouseSpec) and arena.name in names]
    heuristic = frozenset(game.arena.name for game in games if bot_class.is_heuristic(game))
    for game in games if spec.parameters else ():
        with factory.isolate_game(0) as copy:
            factory.create_bot(game, 0, copy)  # Raises BadInput for unsuitable parameters.
    entry = Entry(spec.name, spec.version, bot_class.role, is_house, names, heuristic=heuristic)
    return InProcessBot(entry, spec)


def require_playable(bot: RunnableBot, role: Role, arena: Arena) -> None:
    """Raises BadInput unless `bot`, which was inspected for `arena` alone, plays it as `role`."""
    entry, house_spec = bot.entry, get_house_spec(bot)
    if entry.role != role:
        raise BadInput(f"{entry.name} is not the {role} that is needed here")
    if not entry.arenas:
        reason = (
            "its supports() declines, or it lacks the propose() or announce() that the rules need"
        )
        if house_spec:
            reason = f"it plays {describe_house_bot(house_spec.house)['plays'].rstrip('.')}"
        raise BadInput(f"{entry.name} does not play {arena.rules.format_summary()}; {reason}")
