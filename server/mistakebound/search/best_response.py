"""Finds a bot's best response, in the cheapest probe mode that ordinary games confirm."""

from collections.abc import Callable
from contextlib import suppress

from mistakebound.game.arena import Arena
from mistakebound.leaderboard.ranking.searches import SearchSummary

from .budget import BotTooSlowError, get_step_cost
from .deterministic import DeterministicSearch
from .policy import Policy, list_baselines
from .prober import CloneMode, ProbeMode, ReplayMode, UncloneableBotError
from .result import BestResponse, SearchOptions
from .sampling import PolicySearch, Randomness, measure_randomness
from .session import InconsistentBotError, SearchSession

_STEPS_PER_PLANNED_ROUND, _MIN_HORIZON, _MAX_CONCURRENCY = 16, 32, 256

SearchFactory = Callable[[SearchSession, ProbeMode, SearchOptions], DeterministicSearch]


def get_horizon(arena: Arena, steps: float) -> int:
    """Returns the number of rounds of `arena` that a budget of `steps` can plan."""
    affordable_rounds = steps / get_step_cost(arena) / _STEPS_PER_PLANNED_ROUND
    return int(min(arena.rules.rounds, max(affordable_rounds, _MIN_HORIZON)))


class BestResponseSearch:
    """Searches the bot in `session` with `options`. Its attributes outlast a deadline."""

    deterministic_search: DeterministicSearch | None = None
    """The latest attempt to search the bot as a deterministic one."""
    policy_search: PolicySearch | None = None
    _randomness: Randomness | None = None

    def __init__(self, session: SearchSession, options: SearchOptions) -> None:
        self._session, self._options = session, options
        self._unconfirmed_policies: list[Policy] = []

    async def run(self, create_search: SearchFactory = DeterministicSearch) -> BestResponse:
        """Tries each probe mode in turn. `create_search` creates each deterministic search."""
        try:
            await self._session.restart()
            for mode in self._list_modes():
                with suppress(InconsistentBotError, UncloneableBotError):
                    return await self._search_in_mode(mode, create_search)
                await self._session.restart()
            # No mode predicts this bot, so the policies found are compared in ordinary games.
            await (await self._get_policy_search()).try_policies(self._unconfirmed_policies)
            return self._create_sampled_result()
        except BotTooSlowError:
            return BestResponse(self._get_best_policy(), SearchSummary("slow", None))

    def _get_best_policy(self) -> Policy:
        if self.policy_search:
            return self.policy_search.policy
        if self.deterministic_search and self.deterministic_search.witness:
            return self.deterministic_search.witness.policy
        return Policy(fallback=list_baselines(self._session.arena, self._session.opponent_role)[0])

    def _create_sampled_result(self) -> BestResponse:
        summary = SearchSummary("sampled", self._options.guarantee)
        return BestResponse(self._get_best_policy(), summary)

    def _list_modes(self) -> list[ProbeMode]:
        """Returns the modes, each harder for a bot to distinguish from a scored batch."""
        concurrency = min(_MAX_CONCURRENCY, self._session.max_games)
        modes: list[ProbeMode] = [CloneMode(concurrency)] if self._session.can_clone else []
        modes += [ReplayMode(limit) for limit in dict.fromkeys((concurrency, 1))]
        return [*modes, ReplayMode(self._session.batch_size, is_isolated=True)]

    async def _search_in_mode(self, mode: ProbeMode, create_search: SearchFactory) -> BestResponse:
        session = self._session
        session.is_isolated = is_isolated = isinstance(mode, ReplayMode) and mode.is_isolated
        if self._randomness is None:
            self.deterministic_search = search = create_search(session, mode, self._options)
            try:
                return await search.run()
            except InconsistentBotError as error:
                self._unconfirmed_policies += [search.witness.policy] if search.witness else []
                self._randomness = await measure_randomness(session, error.game, self._options)
                if self._randomness is None:
                    raise
        session.is_isolated = is_isolated  # Confirming a witness sets it.
        await (await self._get_policy_search()).try_scripts(mode, self._randomness)
        return self._create_sampled_result()

    async def _get_policy_search(self) -> PolicySearch:
        if self.policy_search is None:
            self.policy_search = PolicySearch(self._session, self._options)
            await self.policy_search.try_baselines()
        return self.policy_search
