"""Names the rules that were added to protocol 1, so that a client can opt into each.

An extension is a new key of the rules, as in "dataset", or a new value of an original key, without
its parameter, as in "loss=pinball". A new rule or loss becomes an extension by itself.
"""

from collections.abc import Iterable
from typing import get_args

from mistakebound.losses import LOSS_NAMES

from .rules import Rules

_ORIGINAL_VALUES = {
    "predictions": ("label", "probability", "hidden", "proper"),
    "announce": ("none", "set", "sequence"),
    "labels": ("binary", "real"),
    "loss": ("absolute", "square"),
}


def list_required_extensions(rules: Rules) -> list[str]:
    """Returns the extensions without which a client cannot parse `rules`."""
    values = rules.as_json()
    return _list_extensions(values, ((k, values[k].partition(":")[0]) for k in _ORIGINAL_VALUES))


def list_known_extensions() -> list[str]:
    """Returns every extension that this version can parse."""
    fields = {field.alias or name: field for name, field in Rules.model_fields.items()}
    choices = {key: get_args(fields[key].annotation) for key in _ORIGINAL_VALUES}
    choices["loss"] = LOSS_NAMES
    return _list_extensions(fields, ((key, value) for key in choices for value in choices[key]))


def _list_extensions(keys: Iterable[str], choices: Iterable[tuple[str, str]]) -> list[str]:
    new_choices = [f"{key}={value}" for key, value in choices if value not in _ORIGINAL_VALUES[key]]
    return new_choices + [key for key in keys if key not in Rules.RELEASED_KEYS]
