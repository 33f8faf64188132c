import math
from functools import cached_property

from mistakebound.classes import Point
from mistakebound.solver import OutOfReach, compute_arena_value, compute_best_prediction

from ..base import Learner
from ..game import Game
from ..strategies.positions import find_start_position
from ..strategies.tuned_hedge import TunedHedge
from ..strategies.weights import compute_exponential_weights
from .binomial_weights import BinomialWeights
from .ftl import FollowTheLeader
from .hedge import Hedge
from .soa import StandardOptimal
from .weighted_majority import WeightedMajority


class Minimax(Learner):
    """Makes the prediction that minimises the worst-case score, as the solver computes it.

    Plays: games that are not proper.
    Guarantee: at most the game's value. Beyond the solver's reach it is a heuristic: the first of
    soa, binomial-weights, hedge, weighted-majority and ftl that plays there. Under log loss it is
    Bayesian averaging.
    """

    @classmethod
    def is_heuristic(cls, game: Game) -> bool:
        return find_start_position(game) is None

    def guarantee(self) -> float | None:
        if self.game.rules.announce == "none" and not self.is_heuristic(self.game):
            return compute_arena_value(self.game.arena).value
        return None

    def predict(self, x: Point) -> float:
        game, is_binary = self.game, self.game.rules.predictions == "label"
        if game.rules.loss == "log" and game.hypothesis_class.is_listed:
            return self._predict_by_bayes(x)
        # In Littlestone's game, SOA makes the same prediction with less search.
        if not (is_binary and game.rules.realizable and game.announced is None):
            try:
                return compute_best_prediction(*game.position.stakes(x), is_binary)
            except OutOfReach:
                if game.rules.realizable and game.hypothesis_class.is_countable and not is_binary:
                    return self._predict_by_halving(x)
        return self.heuristic.predict(x)

    def _predict_by_halving(self, x: Point) -> float:
        """Halving with probabilities, which loses at most half of log2 N."""
        counts = (side.count() for side in self.game.version_space.split(x))
        a, b = (math.log2(count) / 2 if count else -math.inf for count in counts)
        return compute_best_prediction(a, b, is_binary=False)

    def _predict_by_bayes(self, x: Point) -> float:
        """Bayesian averaging, whose regret under log loss is at most ln N."""
        losses = self.game.losses
        hedge = TunedHedge(self.game.rules, math.log(len(losses)))
        weights = compute_exponential_weights(losses, hedge.eta)
        return hedge.round_vote(self.game.hypothesis_class.vote(weights, x))

    @cached_property
    def heuristic(self) -> Learner:
        bot_classes = StandardOptimal, BinomialWeights, Hedge, WeightedMajority, FollowTheLeader
        learner: Learner = self.create_fallback_bot(*bot_classes)
        return learner
