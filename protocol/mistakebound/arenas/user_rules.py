"""Reads the rules that a user gives for a game against an adversary."""

from collections.abc import Mapping
from typing import Any

from mistakebound.common.errors import BadInput
from mistakebound.game.rules import Rules


def parse_user_rules(values: Mapping[str, Any]) -> Rules:
    """Returns the rules with `values`. Raises BadInput, also for the rule that only data sets."""
    if values.get("dataset"):
        raise BadInput(
            "this game has an adversary, not a dataset; to play on data, use compare, "
            "or the key data of an arena in a tournament file"
        )
    return Rules.from_json(values)
