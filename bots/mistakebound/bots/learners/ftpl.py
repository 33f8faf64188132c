import math

from mistakebound.classes import Hypothesis

from ..base import Learner
from ..game import Game


class PerturbedLeader(Learner):
    """Follows the leader under fresh exponential perturbations (Kalai and Vempala, 2005).

    Plays: agnostic games and games with lies, on classes that can be listed, if losses are bounded.
    Guarantee: an expected regret of at most 2M·sqrt(T(1 + ln N)) for losses up to M, unless the
    adversary sees p first.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        is_supported = math.isfinite(game.rules.max_loss) and not game.rules.realizable
        return is_supported and game.hypothesis_class.is_listed

    def start(self) -> None:
        self.complexity = 1 + math.log(len(self.game.hypothesis_class.listing))
        self.scale = self.game.rules.max_loss * math.sqrt(self.game.rules.rounds / self.complexity)

    def regret_bound(self, rounds: int) -> float | None:
        bound = rounds * self.game.rules.max_loss**2 / self.scale + self.complexity * self.scale
        return None if self.game.rules.has_open_predictions else bound

    def propose(self) -> Hypothesis:
        losses = self.game.losses
        losses -= self.numpy_rng.exponential(self.scale, len(losses))
        return self.game.hypothesis_class.listing[int(losses.argmin())]
