"""The passes of a comparison on a dataset. Each result is computed when it is first read."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mistakebound.bots.data.prequential import PrequentialResult
from mistakebound.classes.dataset_forecasters import fill_missing_forecasts
from mistakebound.classes.points import ArrayPoints
from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import pluralize
from mistakebound.datasets.dataset import Dataset, InputKind
from mistakebound.engine.async_utils import run_blocking
from mistakebound.engine.executors import InlineExecutor
from mistakebound.game.arena import Arena
from mistakebound.game.data_arena import compute_loss_scale
from mistakebound.game.rules import Rules

from .dataset_passes import PassRequest, PassRunner
from .metrics import Array, RegretMetrics, compute_regret_metrics, has_exact_windows
from .references import Reference, compute_references
from .results import (
    ComparisonGroup,
    ForfeitedGame,
    LearnerSeries,
    ReferenceRow,
    UnscoredResult,
    summarize_loss,
)

_FLOAT_DIGITS = 15


@dataclass
class LearnerRun:
    """The `passes` of one learner under one set of rules, and its declared `bound`."""

    request: PassRequest
    """The request of the first pass, whose predictions and weights a user can read."""
    passes: list[PrequentialResult]
    """Empty once they are released."""
    bound: Array | None
    series: LearnerSeries | None = None
    """Set once the passes are scored."""

    def __post_init__(self) -> None:
        self.name, self.forfeit = self.request.learner.entry.name, self.passes[0].forfeit
        self.checksum = float(np.abs(self.passes[0].predictions).sum())


class SettingRun(NamedTuple):
    """The swept `values` of a setting, its `arena`, and the run of each of its `learners`."""

    values: dict[str, Any]
    arena: Arena
    learners: list[LearnerRun]


class DatasetResults:
    """The runs on `data` of the learners `learner_names`, which omit any swept parameter.

    The last `holdout_count` labeled rows are a test set. `switches` is for the switching regret.
    """

    def __init__(
        self, data: Dataset, learner_names: Sequence[str], holdout_count: int, switches: int
    ) -> None:
        self.data, self.learner_names = data, learner_names
        self.summary = data.summary | {"held_out": holdout_count}
        self.has_experts = data.input_kind is InputKind.FORECASTS
        self.settings: list[SettingRun] = []
        self._switches = switches
        self._references: dict[Rules, list[Reference]] = {}

    def release_predictions(self) -> None:
        """Scores the last setting and frees its passes, so that a long sweep fits in memory."""
        self.score_setting(self.settings[-1])
        for run in self.settings[-1].learners:
            run.passes = []

    def list_groups(self) -> list[ComparisonGroup]:
        """Returns the scores of the learners in each setting."""
        return list(map(self.score_setting, self.settings))

    def describe_rules(self, setting: SettingRun) -> list[str]:
        """Returns a short phrase for each rule of `setting` that the dataset does not imply."""
        rules = setting.arena.rules
        size = pluralize(len(self.summary["columns"]), "expert") if self.has_experts else rules.spec
        parts = [size, f"{rules.rounds:,} round{'s' * (rules.rounds > 1)}"]
        if self.summary["label"] is None:
            return [*parts, "loss matrix"]
        parts += [f"{rules.predictions} predictions"] * (rules.predictions != "probability")
        parts += [f"{rules.announce} announced"] * (rules.announce != "none")
        return [*parts, f"{rules.loss} loss"]

    def iter_references(self, setting: SettingRun) -> Iterator[ReferenceRow]:
        """Yields the reference rows of `setting`. A dataset of features has none."""
        rules, names = setting.arena.rules, self.summary["columns"]
        if self.has_experts and rules not in self._references:
            sample = self.data.points[: rules.rounds], self.data.labels[: rules.rounds]
            self._references[rules] = compute_references(rules, *sample, self._switches)
        for reference in self._references.get(rules, ()):
            weights = None if reference.weights is None else reference.weights.tolist()
            yield {
                "name": reference.name,
                "kind": reference.kind,
                "setting": setting.values,
                **summarize_loss(reference.loss * self._get_loss_scale(rules), rules),
                "expert": None if reference.expert is None else names[reference.expert],
                "weights": weights and dict(zip(names, weights, strict=True)),
                "test_loss": self._evaluate_weights(reference.weights, rules),
            }

    def fetch_predictions(self, run: LearnerRun) -> Array:
        """Returns the predictions of `run` in the data's units. Raises BadInput for a forfeit."""
        first = run.passes[0] if run.passes and not run.forfeit else self._repeat_pass(run, False)
        return self.restore_units(first.predictions)

    def compute_weights(self, run: LearnerRun) -> Array | None:
        """Returns the weights of `run`, rounds by experts, or None if the learner has none."""
        if not self.has_experts:
            raise BadInput("weights need experts' forecasts, but these columns are features")
        weights = self._repeat_pass(run, True).weights
        return None if weights is None else np.asarray(weights, float)

    def restore_units(self, values: Any) -> Array:
        """Returns a copy of the predictions or labels `values`, in the data's units."""
        low, high = self.summary["range"] or (0, 1)
        if (low, high) == (0, 1):
            return np.array(values, float)
        # Without rounding, a label of 43.76 could come back as 43.760000000000005.
        decimal_count = _FLOAT_DIGITS - math.ceil(math.log10(max(-low, high)))
        return np.asarray(low + (high - low) * np.asarray(values, float)).round(decimal_count)

    def _repeat_pass(self, run: LearnerRun, record_weights: bool) -> PrequentialResult:
        async def run_pass() -> PrequentialResult:
            async with PassRunner(self.data, InlineExecutor(), lambda _: None) as passes:
                return await passes.run_pass(run.request._replace(record_weights=record_weights))

        if forfeit := run.forfeit or (result := run_blocking(run_pass)).forfeit:
            raise BadInput(f"{run.name} has no predictions or weights: it forfeits in {forfeit}")
        if not math.isclose(np.abs(result.predictions).sum(), run.checksum, rel_tol=1e-6):
            raise BadInput(
                f"{run.name} made other predictions when it was run again with the same seed; "
                "a learner must draw its random numbers from self.rng"
            )
        return result

    def _get_loss_scale(self, rules: Rules) -> float:
        return compute_loss_scale(rules, self.summary["range"])

    def score_setting(self, setting: SettingRun) -> ComparisonGroup:
        """Returns the scores in `setting`. One call scores all learners, to share the work."""
        arena, rules = setting.arena, setting.arena.rules
        unscored = [run for run in setting.learners if run.series is None]
        passes = [result for run in unscored for result in run.passes if not result.forfeit]
        predictions = [result.predictions[: rules.rounds] for result in passes]
        sample = ArrayPoints(self.data.points[: rules.rounds]), self.data.labels[: rules.rounds]
        games: list[RegretMetrics] = []
        if passes:
            games = compute_regret_metrics(arena, *sample, predictions, self._switches)
        metrics = iter(games)
        for run in unscored:
            run.series = self._create_series(run, rules, metrics)
        series = [run.series for run in setting.learners if run.series]
        file, scale = self.summary["file"], self._get_loss_scale(rules)
        is_exact = has_exact_windows(arena)
        return ComparisonGroup(file, setting.values, rules, None, is_exact, series, scale)

    def _create_series(
        self, run: LearnerRun, rules: Rules, metrics: Iterator[RegretMetrics]
    ) -> LearnerSeries:
        games = [next(metrics) for result in run.passes if not result.forfeit]
        reasons = [f"the learner forfeits in {p.forfeit}" for p in run.passes if p.forfeit]
        score = self.data.compute_forfeit_score(rules) if reasons else 0
        forfeits = [ForfeitedGame(score, reason) for reason in reasons]
        is_deterministic, unscored = (
            not run.passes[0].is_randomized,
            self._evaluate_tail(run, rules),
        )
        return LearnerSeries(run.name, games, forfeits, run.bound, is_deterministic, unscored)

    def _evaluate_tail(self, run: LearnerRun, rules: Rules) -> UnscoredResult:
        """Evaluates the rows after the last round, which are either held out or unlabeled."""
        if not self.summary["held_out"]:
            tail = self.restore_units(run.passes[0].predictions[rules.rounds :]).tolist()
            return {"unlabeled_predictions": tail} if self.summary["unlabeled"] else {}
        predictions = [result.held_out_predictions for result in run.passes if not result.forfeit]
        test_loss = self._compute_test_loss(predictions, rules) if predictions else None
        return {"test_loss": test_loss, "prefixes": run.passes[0].prefix_count}

    def _evaluate_weights(self, weights: Array | None, rules: Rules) -> float | None:
        """Returns the test loss of the fixed `weights`, or None without a holdout."""
        if weights is None or not self.summary["held_out"]:
            return None
        forecasts = self.data.points[rules.rounds :][: self.summary["held_out"]]
        return self._compute_test_loss(fill_missing_forecasts(forecasts) @ weights, rules)

    def _compute_test_loss(self, predictions: Any, rules: Rules) -> float:
        """`predictions` has a column for each held-out row, and may have a row for each pass."""
        labels = self.data.labels[rules.rounds :][: self.summary["held_out"]]
        losses = rules.loss_function.compute_losses(predictions, labels)
        return float(losses.mean()) * self._get_loss_scale(rules)
