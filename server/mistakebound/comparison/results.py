"""Aggregates the games of a comparison into means, confidence intervals and curves."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple, TypedDict

import numpy as np

from mistakebound.common.checkpoints import select_checkpoints
from mistakebound.game.rules import Role, Rules
from mistakebound.leaderboard.ranking.pairings import Pairing, compute_t_quantile
from mistakebound.leaderboard.ranking.searches import Coverage, SearchSummary
from mistakebound.search.bound_violations import MeanViolation, exceeds_bound
from mistakebound.solver import Bounds

from .metrics import Array, RegretMetrics

_CURVE_KEYS = "adversary", "learner", "round", "loss", "regret", "low", "high", "bound", "minimax"


class UnscoredResult(TypedDict, total=False):
    """A learner's results on the rows of a dataset that come after the last round."""

    test_loss: float | None
    """The batch predictor's mean loss on a held-out row."""
    prefixes: int
    """The number of prefixes that the batch predictor averages."""
    unlabeled_predictions: list[float]
    """The first game's predictions for the rows with no label, in the data's units."""


class LossSummary(TypedDict):
    """A total `loss` and its mean over the rounds. `rmse` is None except under square loss."""

    loss: float
    mean_loss: float
    rmse: float | None


def summarize_loss(loss: float, rules: Rules) -> LossSummary:
    """Returns the total `loss` of a game under `rules`, with its mean and its RMSE."""
    mean = float(loss) / rules.rounds
    rmse = math.sqrt(max(mean, 0)) if rules.loss == "square" else None
    return {"loss": float(loss), "mean_loss": mean, "rmse": rmse}


class ReferenceRow(LossSummary):
    """The loss of one reference on a dataset in one setting. See docs/forecasts.md."""

    name: str
    kind: str
    setting: dict[str, Any]
    expert: str | None
    weights: dict[str, float] | None
    test_loss: float | None


class ComparisonRow(LossSummary, UnscoredResult):
    """One learner's results against one adversary in one setting. See docs/compare.md."""

    name: str
    adversary: str
    setting: dict[str, Any]
    regret: float
    low: float | None
    high: float | None
    bound: float | None
    minimax: float | None
    window_regret: float | None
    switching_regret: float | None
    violation: MeanViolation | None
    exact_windows: bool
    proved: bool | None
    search: Coverage | None
    heuristic: list[Role]
    games: int
    forfeits: int
    forfeit: str | None


class ForfeitedGame(NamedTuple):
    """A game that ended early for `reason`. Its `score` counts in the means; it has no curve."""

    score: float
    reason: str


@dataclass
class LearnerSeries:
    """The completed `games` and the `forfeits` of the learner `name` against one opponent."""

    name: str
    games: list[RegretMetrics]
    forfeits: list[ForfeitedGame]
    bound: Array | None
    """The regret bound that the learner declares at each checkpoint."""
    is_deterministic: bool = False
    """Whether every game would be the same, so that one game has no uncertainty."""
    unscored: UnscoredResult | None = None
    heuristic_roles: Sequence[Role] = ()
    """The roles whose bot only approximates minimax play, as the solver cannot solve the arena."""
    search: SearchSummary | None = None
    """Set if the adversary is the learner's best response."""

    def is_proved(self, rules: Rules) -> bool | None:
        """Whether the mean score under `rules` is the true worst case; None without a search."""
        if self.search is None:
            return None
        scores = [float((game.regret if rules.agnostic else game.loss)[-1]) for game in self.games]
        pairing = Pairing.from_scores([*scores, *(forfeit.score for forfeit in self.forfeits)])
        return self.search.proves_score(pairing.mean, pairing.margin)

    def compute_interval(self, values: Any) -> tuple[Any, Any, Any]:
        """Returns the mean of the per-game `values`, and the limits of its 95% t interval."""
        # The games are the last axis, so that a curve and its last value are summed alike.
        mean, count = np.transpose(values).copy().mean(axis=-1), len(values)
        if count == 1:
            return mean, *[mean if self.is_deterministic else mean * math.nan] * 2
        margin = compute_t_quantile(count - 1) * np.std(values, axis=0, ddof=1) / math.sqrt(count)
        return mean, mean - margin, mean + margin


@dataclass
class ComparisonGroup:
    """The `series` of all learners against one `adversary`, or dataset, in one `setting`."""

    adversary: str
    setting: dict[str, Any]
    rules: Rules
    value: Bounds | None
    """The solver's bounds on the value of the game, or None for a dataset."""
    has_exact_windows: bool
    """False if the window and switching regrets are only lower bounds."""
    series: list[LearnerSeries]
    loss_scale: float = 1
    """The factor that converts a loss in the game to the dataset's units."""

    @property
    def title(self) -> str:
        """The adversary and the setting, such as "iid, rounds=100"."""
        return ", ".join([self.adversary, *(f"{k}={value}" for k, value in self.setting.items())])

    @property
    def minimax(self) -> float | None:
        """The minimax regret, or None if the value is unknown or is not a regret."""
        return self.value.value if self.value and not self.rules.lies else None

    def iter_rows(self) -> Iterator[ComparisonRow]:
        """Yields the final results of each learner."""
        for series in self.series:
            games, scores = series.games, [forfeit.score for forfeit in series.forfeits]
            regret, low, high = series.compute_interval([g.regret[-1] for g in games] + scores)
            loss = np.mean([game.loss[-1] for game in games] + [max(s, 0) for s in scores])
            window = np.mean([game.window_regret for game in games] or math.nan)
            switching = np.mean([game.switching_regret for game in games] or math.nan)
            yield {
                "name": series.name,
                "adversary": self.adversary,
                "setting": self.setting,
                **summarize_loss(float(loss) * self.loss_scale, self.rules),
                "regret": float(regret) * self.loss_scale,
                "low": self._rescale(low),
                "high": self._rescale(high),
                "bound": None if series.bound is None else self._rescale(series.bound[-1]),
                "minimax": self._rescale(self.minimax),
                "window_regret": self._rescale(window),
                "switching_regret": self._rescale(switching),
                "violation": self.find_violation(series),
                "exact_windows": self.has_exact_windows,
                "proved": series.is_proved(self.rules),
                "search": series.search.coverage if series.search else None,
                "heuristic": list(series.heuristic_roles),
                **(series.unscored or UnscoredResult()),
                "games": len(games) + len(scores),
                "forfeits": len(scores),
                "forfeit": series.forfeits[0].reason if scores else None,
            }

    def find_violation(self, series: LearnerSeries) -> MeanViolation | None:
        """Returns the last checkpoint at which the mean regret of `series` exceeds its bound.

        A conclusive violation takes precedence over a later inconclusive one.
        """
        if series.bound is None or not series.games:
            return None
        means, lows, _ = series.compute_interval([game.regret for game in series.games])
        lows = means if series.is_proved(self.rules) else lows
        checkpoints = select_checkpoints(self.rules.rounds)
        violations = [
            MeanViolation(
                round=int(number),
                score=float(mean) * self.loss_scale,
                bound=float(bound) * self.loss_scale,
                conclusive=bool(exceeds_bound("learner", low, bound)),
            )
            for number, mean, low, bound in zip(checkpoints, means, lows, series.bound, strict=True)
            if exceeds_bound("learner", mean, bound)
        ]
        return max(violations, key=itemgetter("conclusive", "round"), default=None)

    def iter_curve_rows(self) -> Iterator[dict[str, Any]]:
        """Yields a row for each learner and checkpoint, with a column for each swept key."""
        setting = {f"sweep_{k}" if k in _CURVE_KEYS else k: v for k, v in self.setting.items()}
        checkpoints = select_checkpoints(self.rules.rounds).tolist()
        for series in (series for series in self.series if series.games):
            regret, low, high = series.compute_interval([game.regret for game in series.games])
            loss = np.mean([game.loss for game in series.games], axis=0)
            bound = np.full(len(checkpoints), math.nan) if series.bound is None else series.bound
            curves = {"loss": loss, "regret": regret, "low": low, "high": high, "bound": bound}
            names = setting | {"adversary": self.adversary, "learner": series.name}
            for index, checkpoint in enumerate(checkpoints):
                values = {key: self._rescale(curve[index]) for key, curve in curves.items()}
                yield {**names, "round": checkpoint, **values, "minimax": self.minimax}

    def _rescale(self, loss: Any) -> float | None:
        """Converts `loss` to the dataset's units, and NaN to None."""
        return None if loss is None or math.isnan(loss) else float(loss) * self.loss_scale
