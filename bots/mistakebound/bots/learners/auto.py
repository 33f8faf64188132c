import math
from typing import Any, NamedTuple

import numpy as np

from ..game import Game
from ..kernels.bases import KernelAggregator, can_use_gradient
from ..kernels.mixtures import Mixture
from ..kernels.primitives import Array, combine_rows, each
from ..kernels.rounds import Round, load_forecasts, vote
from ..strategies.second_order import compute_second_order_bound
from .boa import BernsteinRule
from .ml_poly import MLPolyRule, compute_ml_poly_bound
from .ridge import Ridge, RidgeKernel

_RIDGE_SETTINGS = (0, 10), (0.003, 10), (0.03, 1)
"""The forgetting and the penalty: for constant weights, a slow drift and a fast drift."""
_FIRST_RIDGE = 2
"""The index of the first ridge regression among the members, after ML-Poly and the mean."""


class Auto(KernelAggregator):
    """BOA over ML-Poly, the plain average, and three ridge regressions that forget differently.

    It leaves out the regressions where ridge does not play.
    Plays: agnostic games of probabilities in which it can play a weighted mean.
    Guarantee: the bound of ml-poly, plus that of boa for five hypotheses.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.is_forecasting and can_use_gradient(game) and super().supports(game)

    @classmethod
    def is_default(cls, game: Game) -> bool:
        return game.rules.dataset

    def start(self) -> None:
        rules, has_ridges = self.game.rules, Ridge.supports(self.game)
        self.max_regret = math.inf if rules.dataset else rules.loss_function.lipschitz
        self.member_count = count = _FIRST_RIDGE + has_ridges * len(_RIDGE_SETTINGS)
        scale = float(self.max_regret if math.isfinite(self.max_regret) else 0)
        ridge_size = self.size if has_ridges else 0
        self.kernel = AutoKernel(
            top=Mixture(BernsteinRule.create(count, scale), True),
            ml_poly=Mixture(MLPolyRule.create(self.size, scale), True),
            ridges=tuple(
                RidgeKernel.create(ridge_size, forgetting, penalty, is_calibrated=True)
                for forgetting, penalty in _RIDGE_SETTINGS
            ),
            predictions=np.zeros(count),
            weights=np.zeros((count, self.size)),
            top_round=Round(*map(np.zeros_like, Round.create(count))),
        )

    def regret_bound(self, rounds: int) -> float | None:
        bound = compute_ml_poly_bound(self.size, rounds)
        bound += compute_second_order_bound(self.member_count, rounds)
        return self.max_regret * bound if math.isfinite(self.max_regret) else None


class AutoKernel(NamedTuple):
    """`top` combines the members. The last three fields are working memory."""

    top: Mixture
    ml_poly: Mixture
    ridges: tuple[RidgeKernel, ...]
    predictions: Array
    weights: Array
    top_round: Round

    def predict(self, current: Round) -> float:
        predictions, weights = self.predictions, self.weights
        for k in range(len(predictions)):
            if k == 0:
                predictions[k] = self.ml_poly.predict(current)
            elif k == 1:
                predictions[k] = vote(current, current.awake)
            else:
                predictions[k] = self.ridges[k - _FIRST_RIDGE].predict(current)
            for i in each(current.weights):
                weights[k, i] = current.weights[i]
        load_forecasts(self.top_round, predictions)
        self.top_round.limits[2] = current.limits[2]  # The members' errors come from the forecasts.
        p = self.top.predict(self.top_round)
        combine_rows(self.top_round.weights, weights, current.weights)
        return p

    def learn(self, current: Round, p: float, y: float, loss: Any) -> None:
        self.top.learn(self.top_round, p, y, loss)
        self.ml_poly.learn(current, self.predictions[0], y, loss)
        for k in range(_FIRST_RIDGE, len(self.predictions)):
            self.ridges[k - _FIRST_RIDGE].learn(current, self.predictions[k], y, loss)
