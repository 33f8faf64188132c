import math
from functools import cached_property

from mistakebound.classes import Hypothesis

from ..game import Game
from ..strategies.transductive import OracleLearner

_MAX_UNANNOUNCED_POINTS = 4096


class Herm(OracleLearner):
    """ERM on the sample and on new synthetic examples each round (Kakade and Kalai, 2005).

    For each of the m points it adds 1 to R examples of each label. It is proper, and calls ERM
    once a round.
    Plays: games with lies or agnostic, binary and absolute, where the points are announced or few.
    Guarantee: with N labelings of the points, an expected regret of at most
    T/R + sqrt((R² - 1)·m·ln N / 12), unless the adversary sees p first. It takes the best R.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        is_small = (game.hypothesis_class.domain or math.inf) <= _MAX_UNANNOUNCED_POINTS
        knows_points = is_small or game.rules.announce != "none"
        return knows_points and not game.rules.realizable and super().supports(game)

    @property
    def window_length(self) -> int:
        """The number of past rounds that ERM is given."""
        return self.game.rules.rounds

    @cached_property
    def complexity(self) -> float:
        """m·ln N / 12."""
        is_unannounced = self.game.rules.announce != "none" and self.game.announced is None
        m = self.game.rules.rounds if is_unannounced else len(self.index_by_point)
        return m * math.log(self.game.hypothesis_class.compute_max_labelings(m)) / 12

    @cached_property
    def max_synthetic_count(self) -> int:
        """R: the integer that minimises the regret bound."""
        root = int(math.sqrt(self.window_length / math.sqrt(self.complexity or 1)))
        candidates = 1, max(root, 1), root + 1
        return min(candidates, key=lambda r: self._compute_bound(self.window_length, r))

    def _compute_bound(self, rounds: int, r: int) -> float:
        return rounds / r + math.sqrt((r * r - 1) * self.complexity)

    def regret_bound(self, rounds: int) -> float | None:
        if self.game.rules.has_open_predictions:
            return None
        return self._compute_bound(rounds, self.max_synthetic_count)

    def propose(self) -> Hypothesis:
        zeros, ones = (self.numpy_rng.random((2, len(self.costs))) * self.max_synthetic_count) // 1
        return self.erm(self.costs + zeros - ones)[0]
