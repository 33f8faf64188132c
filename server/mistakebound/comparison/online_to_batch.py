"""Converts an online learner to a batch predictor, by averaging over the prefixes of a sample."""

from collections.abc import Callable, Sequence
from typing import Any

from mistakebound.arenas.loader import load_arena
from mistakebound.bots.data.batch_predictor import average_predictions
from mistakebound.bots.loading.factory import load_factory
from mistakebound.bots.loading.specs import BotSpec
from mistakebound.classes import EMPTY, Point
from mistakebound.common.errors import BadInput, IllegalMove
from mistakebound.game.label_constraints import create_label_constraint
from mistakebound.game.move_validation import read_label
from mistakebound.game.rules import Rules


def create_batch_predictor(
    learner: BotSpec, rules: dict[str, Any], sample: Sequence[tuple[Point, float]], seed: int
) -> Callable[[Sequence[Point]], list[float]]:
    """Validates `sample` under `rules`, and returns the predictor of `learner` with `seed`."""
    factory = load_factory(learner)
    arena = load_arena(Rules.from_json({"agnostic": "lies" not in rules} | rules))
    if not factory.list_supported_arenas([arena]):
        arena = load_arena(Rules.from_json(rules))
    is_supported = factory.bot_class.role == "learner" and factory.list_supported_arenas([arena])
    if not is_supported or arena.rules.announce != "none":
        summary = arena.rules.format_summary()
        raise BadInput(f"{factory.name} must be a learner of {summary}, with no announced points")
    read_point, constraint = arena.hypothesis_class.read_point, create_label_constraint(arena)
    try:
        examples = [read_point(x) for x, _ in sample], [read_label(arena, y) for _, y in sample]
        for x, y in zip(*examples, strict=True):
            if (constraint := constraint.restrict(x, y)) is EMPTY:
                raise IllegalMove("no hypothesis fits it under these rules")
    except IllegalMove as error:
        raise BadInput(f"the sample: {error}") from None

    def predict(points: Sequence[Point]) -> list[float]:
        try:
            queries = list(map(read_point, points))
            return average_predictions(factory, arena, examples, queries, seed)[0]
        except IllegalMove as error:
            raise BadInput(str(error)) from None

    return predict
