"""Runs a comparison against adversaries."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mistakebound.bots.loading.specs import BestResponseSpec, BotSpec
from mistakebound.engine.async_utils import gather_or_cancel
from mistakebound.engine.batches import Batch, BatchResult, play_batch, retry_void_games
from mistakebound.engine.runnable_bots import RunnableBot
from mistakebound.game.arena import Arena
from mistakebound.game.record import Record
from mistakebound.game.rules import Clock
from mistakebound.game.seeds import derive_seed
from mistakebound.search.jobs import SearchJob, attach_policy, create_placeholder
from mistakebound.solver import compute_arena_value

from .default_bots import SampleSource, list_default_adversaries
from .metrics import Array, RegretMetrics, compute_regret_metrics, has_exact_windows
from .plan import ComparisonOptions, ComparisonPlan, fetch_regret_bounds
from .report import Comparison
from .results import ComparisonGroup, ForfeitedGame, LearnerSeries

_GameSummary = RegretMetrics | ForfeitedGame
_ROUNDS_PER_SEARCH_STEP = 2
"""About how many rounds take as long as one step of a search."""


class _Matchup(NamedTuple):
    setting: dict[str, Any]
    arena: Arena
    adversary: RunnableBot
    learners: Sequence[tuple[RunnableBot, Array | None]]
    """Each learner, with the regret bounds that it declares."""


async def run_against_adversaries(
    rules: dict[str, Any], adversaries: Sequence[BotSpec], options: ComparisonOptions
) -> Comparison:
    """Plays every learner in `options` against each of `adversaries`, in every setting.

    `rules` are those before the sweeps are applied. Without `adversaries`, the defaults play.
    """
    plan, matchups = ComparisonPlan(options, rules, SampleSource.ADVERSARY), []
    adversaries = adversaries or list_default_adversaries(plan.arenas)
    if not options.search:
        adversaries = [spec for spec in adversaries if not isinstance(spec, BestResponseSpec)]
    for setting, arena in zip(plan.settings, plan.arenas, strict=True):
        specs = setting.apply_to_bots([*plan.learners, *adversaries])
        bots = await plan.load_bots(specs[: len(plan.learners)], "learner", arena)
        learners = [(bot, await fetch_regret_bounds(bot, arena)) for bot in bots]
        for spec in specs[len(learners) :]:
            if isinstance(spec, BestResponseSpec) and options.search:
                adversary = create_placeholder("adversary", options.search)
            else:
                (adversary,) = await plan.load_bots([spec], "adversary", arena)
            matchups.append(_Matchup(setting.values, arena, adversary, learners))
    return Comparison(await _play_matchups(plan, matchups, options), options.seed, options.switches)


async def _play_matchups(
    plan: ComparisonPlan, matchups: Sequence[_Matchup], options: ComparisonOptions
) -> list[ComparisonGroup]:
    game_count, finished_count = len(plan.learners) * len(matchups) * options.repetitions, 0
    round_count = sum(m.arena.rules.rounds for m in matchups) * options.repetitions
    search_count = sum(matchup.adversary.entry.is_best_response for matchup in matchups)
    step_count = search_count * options.search.steps if options.search else 0
    round_count += step_count * _ROUNDS_PER_SEARCH_STEP
    executor = plan.create_executor(round_count * len(plan.learners))
    # Every learner and every setting uses the same seeds.
    game_seeds = {
        n: (derive_seed(options.seed, "learner", n), derive_seed(options.seed, "adversary", n))
        for n in range(options.repetitions)
    }

    async def run_batch(batch: Batch) -> BatchResult[_GameSummary]:
        selected = executor.select_executor(batch.learner, batch.adversary)
        return await selected.run_job(_play_and_summarize, batch, options.switches)

    async def play_series(
        matchup: _Matchup, learner: RunnableBot, bound: Array | None
    ) -> LearnerSeries:
        nonlocal finished_count
        batch, search = Batch(matchup.arena, learner, matchup.adversary, Clock(), game_seeds), None
        if matchup.adversary.entry.is_best_response and options.search:
            job = SearchJob.create(batch, options.search, derive_seed(options.seed, "search"))
            search_result = await executor.select_executor(learner).run_job(job.run)
            batch, search = attach_policy(batch, search_result.policy), search_result.summary
        result = await retry_void_games(run_batch, batch)
        result.require_no_void_games()
        options.on_progress(finished_count := finished_count + len(result.games), game_count)
        games = [game for game in result.games if isinstance(game, RegretMetrics)]
        forfeits = [game for game in result.games if isinstance(game, ForfeitedGame)]
        name = learner.entry.name
        roles = [bot.entry.role for bot in (learner, matchup.adversary) if bot.entry.heuristic]
        return LearnerSeries(name, games, forfeits, bound, heuristic_roles=roles, search=search)

    async def play_group(matchup: _Matchup) -> ComparisonGroup:
        setting, arena, adversary, learners = matchup
        value, is_exact = compute_arena_value(arena), has_exact_windows(arena)
        series = await gather_or_cancel(play_series(matchup, *learner) for learner in learners)
        return ComparisonGroup(adversary.entry.name, setting, arena.rules, value, is_exact, series)

    async with executor:
        return await gather_or_cancel(map(play_group, matchups))


async def _play_and_summarize(batch: Batch, switches: int) -> BatchResult[_GameSummary]:
    def summarize_game(_: int, record: Record) -> _GameSummary:
        if forfeit := record.outcome.forfeit:
            reason = f"the {forfeit.by} forfeits in {forfeit.reason}"
            return ForfeitedGame(record.outcome.score, reason)
        sample, predictions = (record.moves.points, record.moves.labels), record.moves.predictions
        return compute_regret_metrics(batch.arena, *sample, [predictions], switches)[0]

    return await play_batch(batch, summarize_game)
