"""A failure as a `resign` message."""

import re
from typing import Any

from mistakebound.game.failures import BotFailure, FailureKind

_CRASH_MARKER = re.compile(r"(crashed|failed to start)\b")
"""How a client that sends no `kind` keeps its reason private."""


def create_resignation(failure: BotFailure) -> dict[str, Any]:
    """Returns the reply that forfeits a game for `failure`, without its game and round."""
    return {"type": "resign", **failure.as_json()}


def parse_resignation(message: dict[str, Any]) -> BotFailure:
    """Returns the failure that the `resign` `message` reports."""
    is_crash = _CRASH_MARKER.search(message["reason"])
    default_kind = FailureKind.CRASH if is_crash else FailureKind.RESIGNATION
    return BotFailure.from_json({"kind": default_kind, **message})
