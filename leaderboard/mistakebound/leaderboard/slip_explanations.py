"""Describes a game's slips in sentences."""

from collections.abc import Iterator
from functools import partial

from mistakebound.classes import Point
from mistakebound.common.formatting import format_number
from mistakebound.game.rules import Role, Rules
from mistakebound.solver import Slips

from .formatting import format_point

_DIGITS = 4
_MIN_SLIP = 0.5 / 10**_DIGITS
_format = partial(format_number, digits=_DIGITS)


def explain_slips(
    rules: Rules, x: Point, p: float, y: float, slips: Slips
) -> Iterator[tuple[Role, str]]:
    """Yields a role and a sentence for each of the `slips` of a round under `rules`.

    `x`, `p` and `y` are the round's point, prediction and label.
    """
    # Near the end, the number of remaining rounds may cap the value below the dimension.
    is_dimension = rules.is_classic and max(s or 0 for s in slips.stakes) < slips.rounds_left
    unit = "regret" if rules.agnostic else "dimension" if is_dimension else "value"
    prior_loss = slips.prior_loss if rules.agnostic else 0  # Regret includes the loss so far.
    stakes, point = _describe_stakes(slips, unit, prior_loss), format_point(x)
    if slips.by_point > _MIN_SLIP:
        value = slips.value + prior_loss
        move = f"showed point {point}, worth {_format(value - slips.by_point)}"
        best = f"point {format_point(slips.best_point)} is worth {_format(value)}"
        yield "adversary", f"{move}, where {best}; this gave away {_format(slips.by_point)}"
    if slips.learner > _MIN_SLIP:
        move = f"predicted {_format(p)} at point {point}, where {stakes}"
        if rules.predictions != "label":
            move += f", so {_format(slips.best_prediction)} was best"
        yield "learner", f"{move}; this gave away {_format(slips.learner)}"
    if slips.by_label > _MIN_SLIP:
        move = f"labelled point {point} with {y:g} after the prediction {_format(p)}"
        yield "adversary", f"{move}, where {stakes}; this gave away {_format(slips.by_label)}"


def _describe_stakes(slips: Slips, unit: str, prior_loss: float) -> str:
    value_0, value_1 = slips.stakes
    if value_0 is None or value_1 is None:
        return f"only label {int(value_0 is None)} is legal"
    label = int(value_1 >= value_0)
    lower, higher = (_format(value + prior_loss) for value in sorted((value_0, value_1)))
    return f"label {label} leaves {unit} {higher} and label {1 - label} leaves {lower}"
