"""The search as a job for an executor, and its result as an opponent in ordinary games."""

from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from mistakebound import bots
from mistakebound.bots.loading.factory import load_factory
from mistakebound.engine.batches import Batch
from mistakebound.engine.runnable_bots import PolicyBot, RunnableBot, UnboundBot, get_house_spec
from mistakebound.engine.transports.endpoint import BotEndpoint
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Clock, Role
from mistakebound.leaderboard.ranking.searches import SearchSettings
from mistakebound.solver.cache import CacheEntry, hash_sources

from .best_response import BestResponseSearch, get_horizon
from .budget import SearchBudget
from .policy import Policy
from .result import BestResponse, SearchOptions
from .session import SearchSession

_HOUSE_SEED, _HOUSE_BATCH_SIZE = 0, 2
"""Fixed, so that the result for a house bot can be cached."""


@dataclass(frozen=True)
class SearchJob:
    """The search for the best response to `bot` in `arena`, under `clock` and `settings`."""

    bot: RunnableBot
    arena: Arena
    clock: Clock
    settings: SearchSettings
    batch_size: int
    """The number of the bot's scored games that share a process."""
    seed: int
    """The source of the bot's seeds during the search. It is secret from the bot."""

    @classmethod
    def create(cls, batch: Batch, settings: SearchSettings, seed: int) -> "SearchJob":
        """Returns the job with `settings` and `seed` for the best response in `batch`."""
        bot = batch.adversary if batch.learner.entry.is_best_response else batch.learner
        return cls(bot, batch.arena, batch.clock, settings, len(batch.seeds), seed)

    async def run(self, connected_endpoint: BotEndpoint | None = None) -> BestResponse:
        """Runs the search, through `connected_endpoint` if the bot is a connected one."""
        if not (spec := get_house_spec(self.bot)):
            return await self._search(None, connected_endpoint)
        rules = self.arena.rules.as_json()
        key = "best response", _hash_search_code(), spec.name, rules, self.settings.steps
        # A string parameter may name a file or a library, which the key does not cover.
        is_cached = all(isinstance(value, int | float) for value in spec.parameters.values())
        entry = CacheEntry[BestResponse](self.arena.hypothesis_class, key, enabled=is_cached)
        if (result := entry.read()) is None:
            guarantee = load_factory(spec).create_bot(bots.Game(self.arena), 0).guarantee()
            job = replace(self, seed=_HOUSE_SEED, batch_size=_HOUSE_BATCH_SIZE)
            entry.write(result := await job._search(guarantee, None))
        return result

    async def _search(self, guarantee: float | None, endpoint: BotEndpoint | None) -> BestResponse:
        options = SearchOptions(self.seed, get_horizon(self.arena, self.settings.steps), guarantee)
        budget = SearchBudget(self.settings.steps, self.settings.seconds)
        session = SearchSession(self.bot, self.arena, self.clock, budget, self.batch_size)
        session.connected_endpoint = endpoint
        async with aclosing(session):
            return await BestResponseSearch(session, options).run()


def create_placeholder(role: Role, settings: SearchSettings) -> RunnableBot:
    """Returns the best response in `role` under `settings`, before its search."""
    return UnboundBot(settings.create_opponent(role))


def attach_policy(batch: Batch, policy: Policy) -> Batch:
    """Returns `batch` with its best response playing `policy`."""
    replacements: dict[str, Any] = {
        role: PolicyBot(bot.entry, policy.create_bot_factory(role))
        for role, bot in batch.bots.items()
        if bot.entry.is_best_response
    }
    return replace(batch, **replacements)


@cache
def _hash_search_code() -> str:
    return hash_sources(Path(bots.__file__).parent, Path(__file__).parent)
