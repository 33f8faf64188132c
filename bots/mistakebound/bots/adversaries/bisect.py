from mistakebound.classes import Point

from ..game import Game
from ..strategies.lookahead import get_best_splitter, has_fast_weights
from ..strategies.random_points import RandomPoints


class Bisect(RandomPoints):
    """Splits the version space evenly and keeps the larger side; on a tie, contradicts.

    Plays: realizable games on classes that can be counted; with lies, on those that can be listed.
    Guarantee: none.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        return has_fast_weights(game)

    def pick(self) -> Point:
        game = self.game
        if game.announced is None:
            x = get_best_splitter(game.version_space)
        else:
            points = [game.random_point(self.rng) for _ in range(16)]
            x = game.version_space.find_most_even_split(points)
        return game.random_point(self.rng) if x is None else x

    def label(self, x: Point, p: float | None) -> float:
        sides = self.game.version_space.split(x)
        prediction = self.rng.random() if p is None else p
        return max((0, 1), key=lambda y: (sides[y].compute_weight() or 0, abs(y - prediction)))
