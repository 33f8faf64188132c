import math
from functools import cached_property

from mistakebound.classes import HypothesisClass, Point
from mistakebound.classes.base import MAX_LISTED
from mistakebound.classes.builtin.experts import Experts
from mistakebound.classes.loss_trackers import DenseLossTracker
from mistakebound.solver import Budget
from mistakebound.solver.restriction import Restriction

from ..base import Learner
from ..game import Game
from ..strategies.tuned_hedge import TunedHedge
from ..strategies.weights import compute_exponential_weights

_MAX_CELLS = 2**24


class Sauer(Learner):
    """Lists the N labelings of the announced points, and runs weighted majority over them.

    Plays: announced games, unless proper, where Sauer's lemma keeps the list within 2^24 cells,
    if losses are bounded.
    Guarantee: with probabilities, regret at most sqrt(T ln N / 2), or ln N under log loss. With
    labels, at most 2.41(k + log2 N) mistakes for k lies.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        hypotheses, rules = game.hypothesis_class, game.rules
        m = min(rules.rounds, hypotheses.domain or rules.rounds)
        is_small = m <= MAX_LISTED and m * hypotheses.compute_max_labelings(m) <= _MAX_CELLS
        is_supported = rules.announce != "none" and math.isfinite(rules.max_loss)
        return is_supported and is_small and super().supports(game)

    @cached_property
    def labelings(self) -> HypothesisClass:
        hypothesis_class, points = self.game.hypothesis_class, self.game.announced or ()
        if isinstance(hypothesis_class, Experts) and not all(set(x) <= {0, 1} for x in points):
            return hypothesis_class
        return Restriction(hypothesis_class, points, Budget())

    @cached_property
    def tally(self) -> DenseLossTracker:
        return DenseLossTracker(self.labelings, self.game.rules.loss)

    @cached_property
    def log_size(self) -> float:
        max_size = self.game.hypothesis_class.compute_max_labelings(self.game.rules.rounds)
        return math.log(len(self.tally.losses) if self.game.announced else max_size)

    @cached_property
    def hedge(self) -> TunedHedge:
        return TunedHedge(self.game.rules, self.log_size)

    def regret_bound(self, rounds: int) -> float | None:
        if self.game.rules.predictions == "label":
            return None
        return self.hedge.compute_bound(rounds)

    def guarantee(self) -> float | None:
        rules = self.game.rules
        if rules.predictions == "label" and not rules.agnostic:
            return (self.log_size + rules.lies * math.log(2)) / math.log(4 / 3)
        return super().guarantee()

    def predict(self, x: Point) -> float:
        is_binary = self.game.rules.predictions == "label"
        eta = math.log(2) if is_binary else self.hedge.eta
        vote = self.labelings.vote(compute_exponential_weights(self.tally.losses, eta), x)
        return int(vote >= 0.5) if is_binary else self.hedge.round_vote(vote)

    def update(self, x: Point, y: float) -> None:
        self.tally.add(x, y)
