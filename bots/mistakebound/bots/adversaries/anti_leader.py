from mistakebound.classes import Point

from ..game import Game
from ..strategies.random_points import RandomPoints

_CANDIDATE_COUNT = 4


class AntiLeader(RandomPoints):
    """Looks for a point on which the leaders disagree, and gives the label that adds most regret.

    Plays: agnostic games.
    Guarantee: none.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.agnostic

    def pick(self) -> Point:
        min_loss_after = self.game.tally.compute_min_loss_after
        points = dict.fromkeys(self.game.random_point(self.rng) for _ in range(_CANDIDATE_COUNT))
        # With this weight, the minimum is the loss of the best hypothesis that agrees with y.
        costs = [self.game.rules.loss_function.evaluate(1 - y, y) for y in (0, 1)]
        weight = self.game.round * max(costs) / min(costs)
        return min(points, key=lambda x: sum(min_loss_after(x, y, weight) for y in (0, 1)))

    def label(self, x: Point, p: float | None) -> float:
        tally = self.game.tally
        p = self.game.evaluate_proposal(tally.erm()[0], x) if p is None else p
        loss = [self.game.rules.loss_function.evaluate(p, y) for y in (0, 1)]
        return max((0, 1), key=lambda y: (loss[y] - tally.compute_min_loss_after(x, y), loss[y]))
