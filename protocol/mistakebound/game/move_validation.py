"""Validates and normalizes moves. The referee and the bot's client apply the same checks.

Each `read_` function raises IllegalMove for an invalid move.
"""

from typing import Any

import numpy as np

from mistakebound.classes import Point
from mistakebound.classes.points import MAX_MAGNITUDE
from mistakebound.common.coercion import coerce_number, coerce_numbers, coerce_sequence
from mistakebound.common.errors import IllegalMove
from mistakebound.common.formatting import format_value

from .arena import Arena

_TOLERANCE = 1e-9
"""Rounding can make a weighted mean of ones slightly greater than 1."""


def read_prediction(arena: Arena, p: Any) -> float:
    """Returns `p` as a built-in number, if it is a valid prediction in `arena`."""
    if arena.rules.labels == "unbounded":
        return _read_number("prediction", p)
    return _read_probability("prediction", p, is_binary=arena.rules.predictions == "label")


def read_label(arena: Arena, y: Any) -> float:
    """Returns `y` as a built-in number, if it has the form of a label in `arena`."""
    if (labels := arena.rules.labels) == "unbounded":
        return _read_number("label", y)
    return _read_probability("label", y, is_binary=labels == "binary")


def _read_number(noun: str, value: Any) -> float:
    number = value if type(value) is float else coerce_number(value)
    if number is None or not abs(number) <= MAX_MAGNITUDE:
        form = f"a number from {-MAX_MAGNITUDE:g} to {MAX_MAGNITUDE:g}"
        raise IllegalMove(f"the {noun} is {format_value(value)}; it must be {form}")
    return float(number)


def _read_probability(noun: str, value: Any, is_binary: bool) -> float:
    if type(value) in (int, float, bool):
        if value in (0, 1):
            return int(value)
        if 0 < value < 1 and not is_binary:
            return float(value)
    number = coerce_number(value)
    if number is not None and not is_binary and -_TOLERANCE <= number <= 1 + _TOLERANCE:
        return min(max(number, 0), 1)
    if number is None or not 0 <= number <= 1 or (is_binary and number not in (0, 1)):
        form = "0 or 1" if is_binary else "a number from 0 to 1"
        raise IllegalMove(f"the {noun} is {format_value(value)}; it must be {form}")
    return number


def _is_weight_vector(arena: Arena, proposal: Any) -> bool:
    is_sequence = isinstance(proposal, list | tuple) or getattr(proposal, "ndim", 0) > 0
    return is_sequence and arena.hypothesis_class.accepts_weights


def compute_prediction(arena: Arena, proposal: Any, x: Point) -> float:
    """Returns the prediction for `x` of `proposal`, a hypothesis or weight vector of `arena`."""
    if not _is_weight_vector(arena, proposal):
        return arena.hypothesis_class.evaluate(proposal, x)
    return arena.hypothesis_class.vote(np.asarray(proposal, dtype=float), x)


def read_proposal(arena: Arena, proposal: Any) -> Any:
    """Returns `proposal` as a hypothesis of `arena`, or as a weight vector if that is allowed."""
    if not _is_weight_vector(arena, proposal):
        return arena.hypothesis_class.read_hypothesis(proposal)
    weights, size = coerce_numbers(proposal), arena.hypothesis_class.size
    if not weights or len(weights) != size or min(weights) < 0 or not 0 < max(weights) < 1e300:
        form = f"{size} numbers, none negative and not all 0"
        raise IllegalMove(f"the weights are {format_value(proposal)}; they must be {form}")
    return weights


def read_announcement(arena: Arena, announced: Any) -> tuple[Point, ...]:
    """Returns `announced` as a tuple of points, if it is a valid announcement in `arena`."""
    rules = arena.rules
    if isinstance(announced, set | frozenset) and rules.announce == "set":
        announced = sorted(map(arena.hypothesis_class.read_point, announced))
    items = announced if isinstance(announced, range) else coerce_sequence(announced)
    if items is None:
        text = format_value(announced)
        raise IllegalMove(f"the announcement is {text}; it must be a list of points")
    min_count = rules.rounds if rules.announce == "sequence" else 1
    if not min_count <= len(items[: rules.rounds + 1]) <= rules.rounds:
        expected = f"{min_count} to {rules.rounds}" if min_count < rules.rounds else rules.rounds
        problem = "too few" if len(items[:min_count]) < min_count else "too many"
        raise IllegalMove(f"{problem} points were announced; there must be {expected}")
    points = tuple(map(arena.hypothesis_class.read_point, items))
    if rules.announce == "set" and len(set(points)) < len(points):
        raise IllegalMove("the announced set names a point twice")
    return points
