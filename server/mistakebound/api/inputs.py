"""Validates the arguments of calls, where Python's own error would not name the cause."""

import os
from collections.abc import Iterable
from typing import Any

from mistakebound.arenas.user_rules import parse_user_rules
from mistakebound.classes import EMPTY, HypothesisClass, Point
from mistakebound.common.coercion import coerce_index, coerce_sequence
from mistakebound.common.errors import BadInput, IllegalMove, require_int_in_range
from mistakebound.common.formatting import format_value
from mistakebound.game.rules import Rules


def coerce_spec(
    value: object, expectation: str = "a class is a spec such as thresholds:7, or a file"
) -> str:
    """Returns `value` as text. If it is no text or path, the error starts with `expectation`."""
    if not isinstance(value, str | os.PathLike):
        raise BadInput(f"{expectation}, not {getattr(value, '__name__', type(value).__name__)}")
    return os.fspath(value)


def parse_game_rules(spec: object, rules: dict[str, Any]) -> Rules:
    """Returns the `rules` of a game against an adversary, on the class `spec`."""
    return parse_user_rules({"class": coerce_spec(spec), **rules})


def read_points(hypothesis_class: HypothesisClass, points: Iterable[Any]) -> list[Point]:
    """Returns `points` in the form that `hypothesis_class` uses."""
    try:
        return list(map(hypothesis_class.read_point, points))
    except IllegalMove as error:
        raise BadInput(str(error)) from None


def read_sample(
    hypothesis_class: HypothesisClass, examples: Iterable[Any]
) -> list[tuple[Point, int]]:
    """Returns `examples` as pairs of a point and a label, which `hypothesis_class` must fit."""
    sample, space = [], hypothesis_class.version_space()
    for number, example in enumerate(examples, 1):
        pair = coerce_sequence(example) or ()
        if len(pair) != 2 or (y := coerce_index(pair[1], 2)) is None:
            raise BadInput(
                f"example {number} is {format_value(example)}; it must be a point, and 0 or 1"
            )
        sample.append((x := read_points(hypothesis_class, pair[:1])[0], y))
        if (space := space.restrict(x, y)) is EMPTY:
            problem = f"no hypothesis of {hypothesis_class.spec} labels {format_value(x)} with {y}"
            context = " after the examples before it" if number > 1 else ""
            raise BadInput(f"example {number}: {problem}{context}")
    return sample


def resolve_worker_count(workers: int | None, cluster: str | None) -> int:
    """Returns `workers`, by default one for each core. It cannot be combined with `cluster`."""
    from mistakebound.engine.processes import count_cores

    if workers is not None and cluster is not None:
        raise BadInput("a cluster brings its own workers, so give one of the two")
    return count_cores() if workers is None else require_int_in_range("workers", workers, 1, 1024)
