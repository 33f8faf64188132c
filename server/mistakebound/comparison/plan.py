"""What both kinds of comparison share: the options, the arenas, the bots and their bounds."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mistakebound.arenas.loader import load_arena
from mistakebound.bots.loading.bounds import DeclaredBounds
from mistakebound.bots.loading.specs import BotSpec, HouseSpec
from mistakebound.common.checkpoints import select_checkpoints
from mistakebound.engine.bot_inspection import inspect_bot, require_playable
from mistakebound.engine.executors import Executor, create_executor
from mistakebound.engine.runnable_bots import RunnableBot
from mistakebound.engine.subprocess_jobs import ChildExitedError
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Clock, Role, Rules
from mistakebound.leaderboard.ranking.searches import SearchSettings
from mistakebound.search.audit.declared_bounds import fetch_bounds

from .default_bots import SampleSource, list_default_learners
from .metrics import Array
from .sweeps import expand_sweeps

_MIN_PARALLEL_ROUNDS = 50_000
"""About as many rounds as can be played in the time that worker processes take to start."""


class ComparisonOptions(NamedTuple):
    """The validated arguments of `api.compare` that apply to adversaries and datasets alike."""

    learners: Sequence[BotSpec]
    sweeps: Mapping[str, Sequence[Any]]
    seed: int
    repetitions: int
    switches: int
    worker_count: int
    cluster: str | None
    trust: bool
    on_progress: Callable[..., None]
    search: SearchSettings | None


class ComparisonPlan:
    """The `settings`, `arenas` and `learners` that the sweeps in `options` make of `rules`.

    The default learners against `source` join the user's, unless those include a house bot.
    """

    def __init__(
        self, options: ComparisonOptions, rules: dict[str, Any], source: SampleSource
    ) -> None:
        self._options, self.settings = options, list(expand_sweeps(options.sweeps, rules))
        self.arenas = [load_arena(Rules.from_json(setting.rules)) for setting in self.settings]
        self.learners = list(options.learners)
        if not any(isinstance(bot, HouseSpec) and bot.house != "river" for bot in self.learners):
            self.learners += list_default_learners(self.arenas, source)

    def create_executor(self, round_count: int) -> Executor:
        """Returns an executor, with worker processes only if `round_count` justifies them."""
        worker_count = self._options.worker_count if round_count > _MIN_PARALLEL_ROUNDS else 1
        return create_executor(worker_count, self._options.cluster)

    async def load_bots(self, specs: list[BotSpec], role: Role, arena: Arena) -> list[RunnableBot]:
        """Loads `specs`. Raises BadInput unless each can play `role` in `arena`."""
        tuned = map(self._tune_fixed_share, specs)
        bots = [await inspect_bot(spec, [arena], Clock(), self._options.trust) for spec in tuned]
        for bot in bots:
            require_playable(bot, role, arena)
        return list(bots)

    def _tune_fixed_share(self, spec: BotSpec) -> BotSpec:
        """Its bound covers the switching regret only if it is tuned to as many switches."""
        is_fixed_share = isinstance(spec, HouseSpec) and spec.house == "fixed-share"
        if not is_fixed_share or "switches" in spec.parameters:
            return spec
        switches = str(max(self._options.switches, 1))
        return replace(spec.with_parameter("switches", switches), name=spec.name)


async def fetch_regret_bounds(learner: RunnableBot, arena: Arena) -> Array | None:
    """Returns the bound of `learner` in `arena` at each checkpoint, with NaN for a missing one.

    Returns None if the learner declares no bound.
    """
    rounds, declared = select_checkpoints(arena.rules.rounds).tolist(), DeclaredBounds()
    with suppress(ChildExitedError, TimeoutError):  # The learner's games report the failure.
        async with asyncio.timeout(Clock().startup + Clock().bank):
            declared = await fetch_bounds(learner, arena, rounds)
    if any(bound is not None for bound in declared.regret_bounds):
        return np.array(declared.regret_bounds, float)
    if not arena.rules.lies and declared.guarantee is not None:
        return np.array([np.nan] * (len(rounds) - 1) + [declared.guarantee])
    return None
