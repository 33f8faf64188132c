"""The rate and the regret bound of exponential weights in a game of known length."""

import math

from mistakebound.game.rules import Rules

from .weights import compute_hedge_bound

_ROUNDING_ERROR = 2.0**-49


class TunedHedge:
    """Tunes exponential weights for `rules`, over N experts, where `complexity` is ln N."""

    def __init__(self, rules: Rules, complexity: float) -> None:
        loss, self._complexity, self._max_loss = rules.loss_function, complexity, rules.max_loss
        # The maximum of a loss with unbounded slope is too large to give a useful rate.
        self._is_exp_concave = math.isinf(loss.lipschitz) and loss.exp_concavity > 0
        tuned_eta = math.sqrt(8 * complexity / rules.rounds) / rules.max_loss
        self.eta = loss.exp_concavity if self._is_exp_concave else tuned_eta

    def compute_bound(self, rounds: int) -> float:
        """Returns the bound on the regret of the weighted mean after `rounds`."""
        if self._is_exp_concave:
            return self._complexity / self.eta
        return compute_hedge_bound(self._complexity, self.eta, rounds, self._max_loss)

    def round_vote(self, vote: float) -> float:
        """Returns the prediction for the weighted mean `vote`.

        Next to 1, a rounding error changes the log loss on label 0 by several percent, which an
        adversary could collect in every round. So the vote is rounded down.
        """
        return vote * (1 - _ROUNDING_ERROR) if self._is_exp_concave else vote
