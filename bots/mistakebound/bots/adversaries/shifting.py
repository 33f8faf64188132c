from typing import Annotated

from pydantic import Field

from mistakebound.classes import Hypothesis, Point

from .noisy import Noisy, Probability

_CANDIDATE_COUNT, _POINT_COUNT = 8, 32


class Shifting(Noisy):
    """Like noisy, but at even intervals it switches to a very different hypothesis.

    Plays: agnostic games.
    Guarantee: none.
    """

    def __init__(self, switches: Annotated[int, Field(ge=0)] = 4, noise: Probability = 0.1) -> None:
        super().__init__(noise)
        self.segment_count, self.segment_index = switches + 1, 0

    def label(self, x: Point, p: float | None) -> float:
        index = (self.game.round - 1) * self.segment_count // self.game.rules.rounds
        if index != self.segment_index:
            self.segment_index, self.target = index, self._draw_distant_hypothesis()
        return super().label(x, p)

    def _draw_distant_hypothesis(self) -> Hypothesis:
        hypotheses, announced, rng = self.game.hypothesis_class, self.game.announced, self.rng
        points = [
            rng.choice(announced) if announced else hypotheses.random_point(rng)
            for _ in range(_POINT_COUNT)
        ]
        sample = [(x, hypotheses.evaluate(self.target, x)) for x in points]
        candidates = [hypotheses.random_hypothesis(rng) for _ in range(_CANDIDATE_COUNT)]
        return max(candidates, key=lambda h: sum(hypotheses.evaluate(h, x) != y for x, y in sample))
