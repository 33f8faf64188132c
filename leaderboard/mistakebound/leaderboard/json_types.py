"""Types that the JSON forms share. The server publishes their schemas through OpenAPI."""

from typing import Annotated, Any, cast

from pydantic import GetPydanticSchema, WithJsonSchema
from typing_extensions import TypedDict

from mistakebound.game.record import Outcome
from mistakebound.game.rules import Rules
from mistakebound.protocol.messages import ForfeitInfo
from mistakebound.solver import Bounds

RulesJson = Annotated[dict[str, Any], GetPydanticSchema(lambda _, handler: handler(Rules))]
"""The result of `Rules.as_json`, with the schema of `Rules`."""
Timestamp = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]


class BoundsJson(TypedDict):
    """Bounds on the value of a game. `value` is null unless they are equal.

    All three are null in a data arena.
    """

    value: float | None
    lower: float | None
    upper: float | None


class OutcomeJson(TypedDict):
    """The result of a finished game."""

    loss: float
    regret: float
    score: float
    forfeit: ForfeitInfo | None


def serialize_bounds(bounds: Bounds | None) -> BoundsJson:
    """Returns the JSON form of `bounds`, which a data arena does not have."""
    if bounds is None:
        return {"value": None, "lower": None, "upper": None}
    return {"value": bounds.value, "lower": bounds.lower, "upper": bounds.upper}


def serialize_outcome(outcome: Outcome) -> OutcomeJson:
    """Returns the JSON form of `outcome`."""
    return cast(OutcomeJson, outcome.as_json())
