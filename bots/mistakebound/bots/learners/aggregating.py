import math
from typing import Any, NamedTuple

import numpy as np

from mistakebound.classes import Point

from ..game import Game
from ..kernels.bases import KernelAggregator
from ..kernels.mixtures import Mixture
from ..kernels.primitives import Array, compute_dot, each, find_max
from ..kernels.rounds import Round


class AggregatingAlgorithm(KernelAggregator):
    """Exponential weights at the loss's mixability rate eta, with its best prediction (Vovk, 1990).

    Under log loss it is Bayesian averaging, with eta = 1. Under square loss eta = 2.
    Plays: games of probabilities that are not proper, under square or log loss. Data needs a range.
    Guarantee: regret at most ln N / eta, however long the game is.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        rules = game.rules
        is_mixable = rules.loss_function.exp_concavity > 0 and rules.labels != "unbounded"
        return is_mixable and rules.predictions != "proper" and super().supports(game)

    @classmethod
    def is_default(cls, game: Game) -> bool:
        # The result must not depend on a range that the user chose.
        return game.rules.dataset and not game.rules.loss_function.allows_any_prediction

    def start(self) -> None:
        loss, is_square = self.game.rules.loss_function, self.game.rules.loss == "square"
        # Under another loss it predicts the weighted mean, which needs the rate of exp-concavity.
        self.eta = float(loss.mixability if is_square else loss.exp_concavity)
        mixture = Mixture(ExponentialRule(np.ones(self.size), np.zeros(self.size), self.eta), False)
        self.kernel = SquareSubstitution(mixture, self.eta) if is_square else RoundedDown(mixture)

    def predict(self, x: Point) -> float:
        return super().predict(x)  # Overridden to declare that it is not the mean under `weights`.

    def regret_bound(self, rounds: int) -> float | None:
        return self.log_size / self.eta


class ExponentialRule(NamedTuple):
    """The weights exp(`eta`·`sums`), where `sums` are the regrets minus that against a leader."""

    weights: Array
    sums: Array
    eta: float

    def update(self, regrets: Array) -> None:
        for i in each(regrets):
            regrets[i] += self.sums[i]
        largest = find_max(regrets)
        for i in each(regrets):
            self.sums[i] = regrets[i] - largest
            self.weights[i] = np.exp(self.eta * self.sums[i])


class RoundedDown(NamedTuple):
    """Rounds the mean down. Next to 1, a rounding error changes the log loss by several percent."""

    mixture: Mixture

    def predict(self, current: Round) -> float:
        return self.mixture.predict(current) * (1 - 2.0**-49)

    def learn(self, current: Round, p: float, y: float, loss: Any) -> None:
        self.mixture.learn(current, p, y, loss)


class SquareSubstitution(NamedTuple):
    """Predicts the value whose square losses on labels 0 and 1 differ as the mix losses do."""

    mixture: Mixture
    eta: float

    def predict(self, current: Round) -> float:
        self.mixture.predict(current)
        return 0.5 + (self.compute_mix_loss(current, 0.0) - self.compute_mix_loss(current, 1.0)) / 2

    def learn(self, current: Round, p: float, y: float, loss: Any) -> None:
        self.mixture.learn(current, p, y, loss)

    def compute_mix_loss(self, current: Round, y: float) -> float:
        """Returns -ln(Σ w·exp(-eta·loss))/eta in the `current` round, if the label is `y`."""
        terms = current.regrets
        for i in each(terms):
            terms[i] = np.exp(-self.eta * np.square(current.forecasts[i] - y))
        return -math.log(compute_dot(current.weights, terms)) / self.eta
