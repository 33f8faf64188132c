"""Reviews a finished game: the value that each move lost, compared with perfect play."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from mistakebound.classes import Point
from mistakebound.game.arena import Arena
from mistakebound.game.record import Record

from .arena_values import compute_arena_value, get_initial_position
from .backward_induction import compute_point_value
from .bounds import Bounds
from .budget import Budget, OutOfReach
from .positions import Position, compute_best_prediction


class Slips(NamedTuple):
    """The slips of one round: the `learner`'s, and the adversary's `by_point` and `by_label`."""

    learner: float
    by_point: float
    by_label: float
    value: float
    """The position's value before the point was shown."""
    stakes: tuple[float | None, float | None]
    """The values that labels 0 and 1 leave; None for an illegal label."""
    best_prediction: float
    best_point: Point | None
    """An optimal point, if `by_point` is positive."""
    prior_loss: float
    """The loss before this round."""
    rounds_left: int
    """The rounds after this one."""

    @property
    def adversary(self) -> float:
        return self.by_point + self.by_label


class Review(NamedTuple):
    """The `bounds` on a game's value, given its announcement if any, and its `slips`."""

    bounds: Bounds
    slips: list[Slips] | None
    """None unless the game was completed with open predictions, and is within reach."""

    def as_json(self, record: Record) -> dict[str, Any]:
        """Returns the JSON form of `record`, with the value and each round's slips added."""
        game, bounds = record.as_json(), self.bounds
        for index, row in enumerate(rounds := game.pop("rounds")):
            slips = self.slips[index] if self.slips else None
            row["learner_slip"] = slips and slips.learner
            row["adversary_slip"] = slips and slips.adversary
        game |= {"value": bounds.value, "lower": bounds.lower, "upper": bounds.upper}
        return game | {"rounds": rounds}


def review_game(arena: Arena, record: Record, timeout_seconds: float = 60) -> Review:
    """Reviews `record`, a game in `arena`. The slips are omitted after `timeout_seconds`."""
    announced = record.moves.announced and list(map(_restore_point, record.moves.announced))
    bounds = compute_arena_value(arena, announced)
    is_reviewable = arena.rules.has_open_predictions and not record.outcome.forfeit
    if is_reviewable and (start := get_initial_position(arena, announced)):
        with suppress(OutOfReach):
            budget = Budget(seconds=timeout_seconds)
            return Review(bounds, list(_compute_slips(start, record, budget)))
    return Review(bounds, None)


def _restore_point(x: Point) -> Point:
    return tuple(x) if isinstance(x, list) else x  # JSON turns a tuple into a list.


def _compute_slips(position: Position, record: Record, budget: Budget) -> Iterator[Slips]:
    is_binary = record.rules.predictions == "label"
    moves, rounds_left, value, loss = record.moves, record.rules.rounds, position.value(), 0.0
    points = map(_restore_point, moves.points)
    for x, p, y in zip(points, moves.predictions, moves.labels, strict=True):
        budget.spend(1000)
        rounds_left -= 1
        sides = position.apply_example(x, 0), position.apply_example(x, 1)
        a, b = (side.value() if side else -math.inf for side in sides)
        point_value, outcomes = compute_point_value(a, b, is_binary), (p + a, 1 - p + b)
        gaps = max(outcomes) - point_value, value - point_value, max(outcomes) - outcomes[int(y)]
        learner, by_point, by_label = (gap if gap > 1e-13 * (1 + abs(value)) else 0 for gap in gaps)
        stakes = a if sides[0] else None, b if sides[1] else None
        best_p = compute_best_prediction(a, b, is_binary)
        best_x = position.best_point() if by_point else None
        yield Slips(learner, by_point, by_label, value, stakes, best_p, best_x, loss, rounds_left)
        if (next_position := sides[int(y)]) is None:
            raise OutOfReach
        position, value, loss = next_position, (a, b)[int(y)], loss + abs(p - y)
