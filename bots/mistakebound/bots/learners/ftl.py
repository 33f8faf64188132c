from mistakebound.classes import Hypothesis

from ..base import Learner
from ..game import Game


class FollowTheLeader(Learner):
    """Plays the hypothesis with the least loss so far, by one call of ERM per round.

    Plays: every game on a class that is small enough for ERM.
    Guarantee: at most (k + 1)N - 1 mistakes with k lies. None if agnostic.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.hypothesis_class.erm_limit is None

    def guarantee(self) -> float | None:
        rules, size = self.game.rules, self.game.hypothesis_class.size
        return None if rules.agnostic or size is None else (rules.lies + 1) * size - 1

    def propose(self) -> Hypothesis:
        return self.game.tally.erm()[0]
