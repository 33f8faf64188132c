import math
from typing import Any

import numpy as np

from mistakebound.common.errors import BadInput

from ..aggregators import Array, ByLosses
from ..game import Game
from ..strategies.weights import Eta, compute_exponential_weights, compute_hedge_bound


class Hedge(ByLosses):
    """Averages the hypotheses with weights exp(-eta·loss) (Freund and Schapire, 1997).

    On data, unless eta is given, it is anytime, and its unit of loss is the mean loss so far.
    Plays: games with probabilities, on classes that can be listed.
    Guarantee: regret at most sqrt(T ln N / 2), at the default eta = sqrt(8 ln N / T). With anytime,
    eta is 2·sqrt(ln N / t) in round t, and the regret is at most sqrt(t ln N) after every round.
    """

    def __init__(self, eta: Eta = None, anytime: bool = False) -> None:
        if eta and anytime:
            raise BadInput("hedge takes eta or anytime, not both")
        self.eta = eta or math.sqrt(8 * self.log_size / self.game.rules.rounds)
        self.is_calibrated = self.game.rules.dataset and not eta
        self.anytime = anytime or self.is_calibrated

    @classmethod
    def is_default(cls, game: Game) -> bool:
        return True

    def regret_bound(self, rounds: int) -> float | None:
        max_loss = self.game.rules.max_loss
        if self.is_calibrated or math.isinf(max_loss):
            return None
        if self.anytime:
            return math.sqrt(rounds * self.log_size) * (1 + max_loss**2) / 2
        return compute_hedge_bound(self.log_size, self.eta, rounds, max_loss)

    def weigh(self, losses: Array, round: Any) -> Array:
        eta = 2 * np.sqrt(self.log_size / round) if self.anytime else self.eta
        if self.is_calibrated:
            eta = eta * (round - 1) / (abs(losses).mean(axis=-1, keepdims=True) + 1e-200)
        return compute_exponential_weights(losses, eta)
