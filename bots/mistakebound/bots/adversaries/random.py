from mistakebound.classes import Point

from ..strategies.random_points import RandomPoints


class RandomTarget(RandomPoints):
    """Labels random points by one random hypothesis, and tells its lies in random rounds.

    Plays: every game.
    Guarantee: none.
    """

    def start(self) -> None:
        rules = self.game.rules
        self.target = self.game.hypothesis_class.random_hypothesis(self.rng)
        lie_count = min(rules.lies, rules.rounds)
        self.lie_rounds = set(self.rng.sample(range(1, rules.rounds + 1), lie_count))

    def label(self, x: Point, p: float | None) -> float:
        y = self.game.hypothesis_class.evaluate(self.target, x)
        return 1 - y if self.game.round in self.lie_rounds else y
