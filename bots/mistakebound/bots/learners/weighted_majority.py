import math
from typing import Annotated

from pydantic import Field

from mistakebound.classes import Point

from ..base import Learner
from ..game import Game


class WeightedMajority(Learner):
    """Votes, and multiplies a weight by beta for each error (Littlestone and Warmuth, 1994).

    Plays: games with binary labels that are not proper, on classes that can be listed.
    Guarantee: at most 2.41(k + log2 N) mistakes with k lies, at beta = 0.5.
    """

    def __init__(self, beta: Annotated[float, Field(gt=0, lt=1)] = 0.5) -> None:
        self.beta = beta

    @classmethod
    def supports(cls, game: Game) -> bool:
        is_binary = game.rules.labels == "binary"
        return is_binary and game.hypothesis_class.is_listed and super().supports(game)

    def guarantee(self) -> float | None:
        if self.game.rules.agnostic:
            return None
        log_ratio = math.log(len(self.game.losses)) - self.game.rules.lies * math.log(self.beta)
        return log_ratio / math.log(2 / (1 + self.beta))

    def predict(self, x: Point) -> float:
        losses = self.game.losses
        weights = self.beta ** (losses - losses.min())
        return int(self.game.hypothesis_class.vote(weights, x) >= 0.5)
