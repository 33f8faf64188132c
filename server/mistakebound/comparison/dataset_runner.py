"""Runs a comparison on a dataset."""

from typing import Any

from mistakebound.bots.data.prequential import PrequentialResult
from mistakebound.datasets.dataset import Dataset
from mistakebound.engine.async_utils import gather_or_cancel
from mistakebound.engine.runnable_bots import RunnableBot
from mistakebound.game.arena import Arena
from mistakebound.game.seeds import derive_seed

from .dataset_passes import PassRequest, PassRunner
from .dataset_results import DatasetResults, LearnerRun, SettingRun
from .dataset_rules import check_rules, count_held_out_rows
from .default_bots import SampleSource
from .plan import ComparisonOptions, ComparisonPlan, fetch_regret_bounds
from .report import Comparison


class DatasetRunner:
    """Runs the learners in `options` over the rows of `data`.

    `holdout` gives the last rows to hold out: a fraction if it is below 1, and otherwise a count.
    """

    def __init__(self, data: Dataset, holdout: float | None, options: ComparisonOptions) -> None:
        self._data, self._options = data, options
        self._holdout_count = count_held_out_rows(holdout, len(data.labels))
        round_count = len(data.labels) - self._holdout_count
        self._implied_rules = data.infer_rules() | {"rounds": round_count}
        self._runs: dict[tuple[str, object], LearnerRun] = {}

    async def run(self, rules: dict[str, Any]) -> Comparison:
        """Runs every learner in every setting. `rules` override those that the dataset implies."""
        data, options = self._data, self._options
        plan = ComparisonPlan(options, self._implied_rules | rules, SampleSource.DATASET)
        for arena in plan.arenas:
            check_rules(arena.rules, self._implied_rules, data)
        names = [spec.name for spec in plan.learners]
        results = DatasetResults(data, names, self._holdout_count, options.switches)
        executor = plan.create_executor((len(names) * len(plan.arenas) - 1) * len(data.labels))
        thread_count = 1 if options.cluster else options.worker_count
        async with PassRunner(data, executor, options.on_progress, thread_count) as self._passes:
            for setting, arena in zip(plan.settings, plan.arenas, strict=True):
                bots = await plan.load_bots(setting.apply_to_bots(plan.learners), "learner", arena)
                runs = await gather_or_cancel(self._get_or_run(bot, arena) for bot in bots)
                results.settings.append(SettingRun(setting.values, arena, runs))
                if len(plan.settings) > 1:
                    results.release_predictions()
        return Comparison(results, options.seed, options.switches)

    async def _get_or_run(self, learner: RunnableBot, arena: Arena) -> LearnerRun:
        """A learner that a sweep does not affect is run only once."""
        if (key := (learner.entry.name, arena.rules)) not in self._runs:
            first = self._create_request(learner, arena, 0)
            passes = await self._run_passes(first)
            # A declared bound assumes a range, and that every expert is awake.
            has_bound = arena.rules.labels != "unbounded" and not self._data.summary["asleep"]
            bound = await fetch_regret_bounds(learner, arena) if has_bound else None
            self._runs[key] = LearnerRun(first, passes, bound)
        return self._runs[key]

    async def _run_passes(self, request: PassRequest) -> list[PrequentialResult]:
        """Only a learner that draws random numbers is repeated."""
        first = await self._passes.run_pass(request)
        indices = range(1, self._options.repetitions) if first.is_randomized else ()
        requests = (self._create_request(request.learner, request.arena, i) for i in indices)
        return [first, *await gather_or_cancel(map(self._passes.run_pass, requests))]

    def _create_request(self, learner: RunnableBot, arena: Arena, repetition: int) -> PassRequest:
        """The unlabeled rows are predicted only if every row before them is played."""
        data, rounds = self._data, arena.rules.rounds
        row_count = len(data.points) if rounds == len(data.labels) else rounds + self._holdout_count
        seed = derive_seed(self._options.seed, "learner", repetition)
        return PassRequest(learner, arena, row_count, seed)
