"""The search in Littlestone's game, where an audit also expands the learner's whole graph."""

import math
from collections.abc import Sequence

from mistakebound.common.errors import MistakeboundError
from mistakebound.game.record import Moves
from mistakebound.leaderboard.ranking.searches import DEFAULT_SEARCH_STEPS

from ..deterministic import DeterministicSearch
from ..explorer import Explorer
from ..prober import ProbeMode
from ..result import BestResponse, SearchOptions
from ..sampling import measure_randomness
from ..session import InconsistentBotError, SearchSession
from .optimality import MistakeGraph, OptimalityAnalysis
from .paths import find_lasso
from .report import AuditContext, AuditReport

_FIRST_BEAM_FRACTION, _EXPANSION_FRACTION, _LAST_BEAM_FRACTION = 0.3, 0.8, 0.7
"""The fraction of the remaining time that each phase gets."""
_SECONDS_AFTER_LOOP, _QUERIES_PER_GROUP = 3, 512


class RoundsRequiredError(MistakeboundError):
    """The learner is randomised, so it has no worst case over samples of any length."""


class ClassicSearch(DeterministicSearch):
    """A deterministic search that also analyses optimality for the audit in `context`."""

    report: AuditReport | None = None
    scripts: Sequence[Moves] = ()
    """One for each witness in `report`."""

    def __init__(
        self, context: AuditContext, session: SearchSession, mode: ProbeMode, options: SearchOptions
    ) -> None:
        super().__init__(session, mode, options)
        self._context, self._is_any_length = context, context.is_any_length

    async def run(self) -> BestResponse:
        try:
            return await super().run()
        except InconsistentBotError as error:
            self.report, session = None, self._session
            if self._is_any_length and await measure_randomness(session, error.game, self._options):
                raise RoundsRequiredError from None
            raise

    async def _explore(self) -> None:
        """Runs beam search, then the full expansion, then beam search if that did not finish."""
        budget = self._budget
        budget.start_phase(DEFAULT_SEARCH_STEPS / budget.steps, _FIRST_BEAM_FRACTION)
        await super()._explore()
        explorer = self._get_explorer(None)
        if self._is_any_length and "random" in explorer.accessed_fields:
            raise RoundsRequiredError
        has_loop = self._is_any_length and find_lasso(MistakeGraph(explorer.graph).transitions)
        loop_fraction = _SECONDS_AFTER_LOOP / max(budget.timer.seconds_left, _SECONDS_AFTER_LOOP)
        budget.start_phase(1 / 2, _EXPANSION_FRACTION * (loop_fraction if has_loop else 1))
        if not (is_closed := await self._expand_breadth_first(explorer)) and not has_loop:
            budget.start_phase(1 / 2, _LAST_BEAM_FRACTION)
            await super()._explore()
        analysis = OptimalityAnalysis(explorer.graph, self._context, budget.timer)
        report, self.scripts = analysis.create_report(is_closed)
        await self._verify_scripts(self.scripts)
        self.report = report

    async def _expand_breadth_first(self, explorer: Explorer) -> bool:
        """Expands every state that has a round left. Returns False if the budget ends first."""
        graph = explorer.graph
        group_size = max(1, _QUERIES_PER_GROUP // (self._arena.hypothesis_class.domain or 1))
        level, visited, depth = [graph.root], {graph.root}, 0
        while level and (depth := depth + 1) <= self._rules.rounds:
            for first in range(0, len(level), group_size):
                if self._budget.remaining_steps <= 0:
                    return False
                await graph.expand_nodes(group := level[first : first + group_size], math.inf)
                if depth < self._rules.rounds:
                    await graph.follow_edges(
                        [(n, e) for n in group for e in n.edges if not e.child]
                    )
                if not await explorer.validate_digests():
                    return await self._expand_breadth_first(explorer)
                self._budget.timer.on_progress(f"{len(graph.nodes):,} states")
            children = dict.fromkeys(e.child for node in level for e in node.edges if e.child)
            visited.update(level := [node for node in children if node not in visited])
        return True
