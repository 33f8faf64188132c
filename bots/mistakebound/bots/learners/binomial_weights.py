from mistakebound.classes import EMPTY, Point
from mistakebound.solver.analytic_bounds import (
    MAX_LIES_COUNTED,
    compute_binomial_bound,
    compute_volume,
)

from ..base import Learner
from ..game import Game
from ..strategies.lookahead import count_by_remaining_lies


class BinomialWeights(Learner):
    """Votes with weight C(q, ≤j) for j lies left (Cesa-Bianchi, Freund, Helmbold, Warmuth, 1996).

    Plays: games with 1 to 256 lies, unless proper, on thresholds and classes that can be listed.
    Guarantee: at most q mistakes, the largest with 2^q ≤ N·C(q, ≤k).
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        is_countable = game.hypothesis_class.is_listed or game.family == "thresholds"
        return is_countable and 0 < game.rules.lies <= MAX_LIES_COUNTED and super().supports(game)

    def guarantee(self) -> float | None:
        rules, size = self.game.rules, self.game.hypothesis_class.size or 1
        return compute_binomial_bound([(rules.lies, size)], rules.rounds)

    def predict(self, x: Point) -> float:
        space = self.game.version_space
        sides = space.split(x)
        if sides[0] is EMPTY or sides[1] is EMPTY:
            return int(sides[0] is EMPTY)
        # The two volumes add up to less than 2^(q+1), so a mistake leaves less than 2^q.
        q = compute_binomial_bound(count_by_remaining_lies(space), self.game.rules.rounds)
        volumes = [compute_volume(count_by_remaining_lies(side), q) for side in sides]
        return int(volumes[1] >= volumes[0])
