import math
from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter

from mistakebound.classes import EMPTY, HypothesisClass, Point, VersionSpace

from ..base import Adversary
from ..game import Game
from ..strategies.lookahead import has_fast_weights, list_candidate_points

LearnerModel = Callable[[HypothesisClass, VersionSpace, Point, int, int], float]

# The predictions of common learners at x, where labels 0 and 1 leave the weights zeros and ones.
_MODELS: tuple[LearnerModel, ...] = (
    lambda hypotheses, space, x, zeros, ones: ones >= zeros,
    lambda hypotheses, space, x, zeros, ones: hypotheses.evaluate(space.hypothesis(), x),
    lambda hypotheses, space, x, zeros, ones: 0,
    lambda hypotheses, space, x, zeros, ones: 1,
)
_BRANCHING_FACTOR = 3


class Lure(Adversary):
    """Fits a model of a common learner to the predictions, and searches for that model's mistakes.

    Plays: what bisect plays, without an announcement.
    Guarantee: none.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        return has_fast_weights(game) and super().supports(game)

    def start(self) -> None:
        self.model_errors = dict.fromkeys(_MODELS, 0.0)

    def pick(self) -> Point:
        model = self._select_model()
        _, x = _plan_mistakes(self.game.hypothesis_class, self.game.version_space, model)
        return self.game.random_point(self.rng) if x is None else x

    def label(self, x: Point, p: float | None) -> float:
        hypotheses, space = self.game.hypothesis_class, self.game.version_space
        sides, self.model_predictions = space.split(x), {}
        if sides[0] is EMPTY or sides[1] is EMPTY:
            return int(sides[0] is EMPTY)
        weights = space.compute_split_weights(x)
        self.model_predictions = {model: model(hypotheses, space, x, *weights) for model in _MODELS}
        model = self._select_model(p)
        prediction = self.model_predictions[model] if p is None else p

        def evaluate_label(y: int) -> tuple[float, float]:
            future_mistakes, _ = _plan_mistakes(hypotheses, sides[y], model)
            loss = abs(y - prediction)
            return loss + min(future_mistakes, self.game.rounds_left - 1), loss

        return max((0, 1), key=evaluate_label)

    def update(self, x: Point, p: float, y: float) -> None:
        for model, prediction in self.model_predictions.items():
            self.model_errors[model] += abs(prediction - p)

    def _select_model(self, p: float | None = None) -> LearnerModel:
        """Returns the model that fits the predictions best, including `p` for this round."""
        errors = self.model_errors
        if p is not None:
            errors = {m: errors[m] + abs(self.model_predictions[m] - p) for m in _MODELS}
        return min(_MODELS, key=errors.__getitem__)


@lru_cache(maxsize=512)
def _plan_mistakes(
    hypotheses: HypothesisClass, space: VersionSpace, model: LearnerModel
) -> tuple[float, Point]:
    """Returns the estimated mistakes of `model` under greedy play, and the best first point."""
    max_depth = 12 if hypotheses.quick or hypotheses.is_listed else 0
    best: tuple[float, Point] = 0, None
    for x, remaining in _list_mistakes(hypotheses, space, model):
        mistakes = 1
        while mistakes <= max_depth and (moves := _list_mistakes(hypotheses, remaining, model)):
            mistakes, remaining = mistakes + 1, moves[0][1]
        if (estimate := mistakes + math.log2(remaining.compute_weight() or 1)) > best[0]:
            best = estimate, x
    return best


@lru_cache(maxsize=1024)
def _list_mistakes(
    hypotheses: HypothesisClass, space: VersionSpace, model: LearnerModel
) -> list[tuple[Point, VersionSpace]]:
    """Returns points at which `model` can err, each with the remaining space, heaviest first."""
    errors = []
    for x in list_candidate_points(hypotheses, space):
        if all(weights := space.compute_split_weights(x)):
            y = 1 - int(model(hypotheses, space, x, *weights))
            errors.append((weights[y], x, y))
    point_by_space: dict[VersionSpace, Point] = {}
    for _, x, y in sorted(errors, key=itemgetter(0), reverse=True):
        point_by_space.setdefault(space.restrict(x, y), x)
        if len(point_by_space) == _BRANCHING_FACTOR:
            break
    return [(x, remaining) for remaining, x in point_by_space.items()]
