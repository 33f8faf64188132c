"""Runs an audit within its deadline."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from time import monotonic

from mistakebound.bots.loading.bounds import DeclaredBounds
from mistakebound.common.errors import BadInput
from mistakebound.engine.runnable_bots import RunnableBot, SubprocessBot
from mistakebound.engine.subprocess_jobs import ChildExitedError
from mistakebound.game.arena import Arena
from mistakebound.game.record import Moves, Record
from mistakebound.game.rules import ROLES, Clock
from mistakebound.game.seeds import derive_game_seeds, derive_seed
from mistakebound.leaderboard.ranking.searches import MAX_SEARCH_STEPS
from mistakebound.solver import Budget, compute_arena_value

from ..best_response import BestResponseSearch, SearchFactory
from ..budget import DeadlineExceededError, SearchBudget
from ..deterministic import DeterministicSearch
from ..policy import Policy
from ..result import SearchOptions
from ..session import InconsistentBotError, SearchSession, UnscoredGame
from .classic import ClassicSearch, RoundsRequiredError
from .declared_bounds import fetch_bounds, find_violation
from .findings import create_deterministic_report, create_sampled_report
from .report import AuditContext, AuditReport

_SOLVER_TIME_FRACTION, _MAX_SOLVER_SECONDS = 0.25, 3
_SECONDS_FOR_HOUSE_HEURISTICS = 20
"""With less time, house bots play only where the solver is fast: one move can take seconds."""
_CLOCK_TIME_FRACTION, _MIN_MOVE_SECONDS = 0.2, 0.25
"""Finding the move that hangs takes three timeouts, which must fit in the budget."""
_CLASSIC_HORIZON, _ANY_LENGTH_HORIZON = 1000, 32
"""The horizons of beam search. The breadth-first expansion that follows it has none."""
_MIN_STAGE_SECONDS, _SAMPLED_GAME_COUNT = 0.5, 200
_TYPICAL_ROUND_COUNTS = 32, 100, 1000, 10_000


def is_classic(bot: RunnableBot, arena: Arena) -> bool:
    """Returns whether `bot` is a learner, and `arena` Littlestone's game on a tabulated class."""
    is_learner = bot.entry.role == "learner"
    return is_learner and arena.rules.is_classic and arena.hypothesis_class.has_table


class Auditor:
    """Audits `bot` in `arena` until `timer` expires. The bot's seeds derive from `seed`.

    With `is_any_length`, samples of any length count, not only those of the arena's rounds.
    """

    def __init__(
        self, bot: RunnableBot, arena: Arena, is_any_length: bool, timer: Budget, seed: int
    ) -> None:
        self._bot, self._arena, self._is_any_length = bot, arena, is_any_length
        self._role, self._timer, self._seed, self._clock = bot.entry.role, timer, seed, Clock()
        move_seconds = max(_CLOCK_TIME_FRACTION * timer.seconds_left, _MIN_MOVE_SECONDS)
        if move_seconds < self._clock.move + self._clock.bank and isinstance(bot, SubprocessBot):
            self._clock = Clock(move=round(move_seconds, 1), bank=0)

    async def run(self, claimed_bound: float | None) -> AuditReport:
        """Runs the audit. `claimed_bound` replaces the bounds that the bot declares.

        Raises RoundsRequiredError if a randomised learner is audited over samples of any length.
        """
        bounds = DeclaredBounds(claimed_bound)
        if claimed_bound is None:
            with suppress(ChildExitedError, TimeoutError):  # The search then reports the failure.
                async with asyncio.timeout(max(self._timer.seconds_left / 2, Clock().bank)):
                    bounds = await fetch_bounds(self._bot, self._arena)
        context = self._create_context()
        async with self._open_session(self._arena) as session:
            report = await self._search(session, context)
        # Under a shortened clock, a timeout may not be one in a real game.
        if report.forfeit and self._clock == Clock():
            anytime_optimal = False if is_classic(self._bot, self._arena) else None
            report = replace(report, optimal=False, anytime_optimal=anytime_optimal)
        report = replace(report, value=context.value.value, bound=bounds.guarantee)
        return replace(report, violation=find_violation(self._arena, self._role, report, bounds))

    def _create_context(self) -> AuditContext:
        """Solves the arena, and decides whether the house bots can play in time."""
        seconds_left = self._timer.seconds_left
        budget = Budget(seconds=min(_SOLVER_TIME_FRACTION * seconds_left, _MAX_SOLVER_SECONDS))
        value = compute_arena_value(self._arena, budget=budget)
        is_fast = not budget.is_expired and value.value is not None
        uses_solver = is_fast or seconds_left >= _SECONDS_FOR_HOUSE_HEURISTICS
        return AuditContext(self._arena, self._role, value, uses_solver, self._is_any_length)

    def _open_session(self, arena: Arena) -> aclosing[SearchSession]:
        self._extend_deadline()
        budget = SearchBudget(MAX_SEARCH_STEPS, timer=self._timer)
        return aclosing(SearchSession(self._bot, arena, self._clock, budget, batch_size=1))

    def _extend_deadline(self) -> None:
        """An earlier stage, or loading the bot and the class, may have used the whole budget."""
        self._timer.deadline = max(self._timer.deadline, monotonic() + _MIN_STAGE_SECONDS)

    async def _search(self, session: SearchSession, context: AuditContext) -> AuditReport:
        horizon: int = self._arena.rules.rounds
        create_search: SearchFactory = DeterministicSearch
        if is_classic(self._bot, self._arena):
            horizon = min(horizon, _ANY_LENGTH_HORIZON if self._is_any_length else _CLASSIC_HORIZON)
            create_search = partial(ClassicSearch, context)
        options = SearchOptions(self._seed, horizon, uses_solver=context.uses_solver)
        search, coverage = BestResponseSearch(session, options), None
        with suppress(DeadlineExceededError):
            coverage = (await search.run(create_search)).summary.coverage
        if search.policy_search:
            if self._is_any_length:
                raise RoundsRequiredError
            records = await self._score_policy(session, search.policy_search.policy)
            return create_sampled_report(context, records)
        latest = search.deterministic_search
        if self._is_any_length and isinstance(latest, ClassicSearch) and latest.scripts:
            await self._require_length_independence(latest.scripts)
        return create_deterministic_report(context, latest, coverage)

    async def _score_policy(self, session: SearchSession, policy: Policy) -> dict[int, Record]:
        """Plays `policy` with new seeds. Each record's key is the seed that `play` would take."""
        self._extend_deadline()
        await session.restart()
        records: dict[int, Record] = {}
        with suppress(DeadlineExceededError):
            for number in range(_SAMPLED_GAME_COUNT):
                seed = derive_seed(self._seed, "score", number) % 10**9
                game = UnscoredGame(policy, derive_game_seeds(seed)[ROLES.index(self._role)])
                (records[seed],) = await session.play_games([game], self._arena.rules.rounds, 1)
        return records

    async def _require_length_independence(self, scripts: Sequence[Moves]) -> None:
        """A result for every length holds only if the learner ignores the number of rounds."""
        longest = max(len(script.labels) for script in scripts)
        games = [UnscoredGame.from_script(script, self._seed) for script in scripts]
        try:
            for rounds in [longest, *(n for n in _TYPICAL_ROUND_COUNTS if n > longest)]:
                rules = self._arena.rules.model_copy(update={"rounds": rounds})
                async with self._open_session(replace(self._arena, rules=rules)) as session:
                    await session.verify_scripts(games, concurrency=1)
        except DeadlineExceededError:
            pass
        except InconsistentBotError:
            message = "this learner's predictions depend on the number of rounds, so give rounds"
            raise BadInput(message) from None
