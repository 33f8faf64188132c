"""Online-to-batch conversion."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.classes import Point
from mistakebound.comparison.online_to_batch import create_batch_predictor
from mistakebound.game.seeds import parse_seed

from .games import AnyBot
from .inputs import coerce_spec


def batch_predictor(
    learner: AnyBot,
    spec: str | os.PathLike[str],
    sample: Iterable[tuple[Point, float]],
    *,
    seed: int | str | None = None,
    **rules: Any,
) -> Callable[[Sequence[Point]], list[float]]:
    """Returns a function from points to the learner's mean prediction over a sample's prefixes.

    Args:
        learner: The online learner. It runs in this process.
        spec: The hypothesis class.
        sample: The training examples, as pairs of a point and a label.
        seed: The learner's seed. None draws a random one.
        **rules: The rules of the game. By default they are agnostic, if the learner supports that.

    Raises:
        BadInput: The learner does not support the rules, or the sample is illegal under them.
    """
    examples = list(sample)
    rules = {"class": coerce_spec(spec), "rounds": len(examples), **rules}
    return create_batch_predictor(parse_bot_spec(learner), rules, examples, parse_seed(seed))
