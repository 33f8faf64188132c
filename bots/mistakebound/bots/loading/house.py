"""Discovers the house bots. Each file in learners/ or adversaries/ defines the bot of its name."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from mistakebound.common.module_loader import find_subclasses
from mistakebound.game.rules import BEST_RESPONSE

from ..base import Bot, get_constructor_signature

_REQUIRED = "required"


@cache
def find_house_modules() -> dict[str, str]:
    """Returns the module name of each house bot, by bot name. It imports nothing."""
    root = Path(__file__).parent.parent
    directories = "learners", "*/learners", "adversaries", "*/adversaries"
    files = (file for name in directories for file in sorted(root.glob(f"{name}/[a-z]*.py")))
    paths = (file.relative_to(root).with_suffix("").parts for file in files)
    return {path[-1].replace("_", "-"): ".".join(["mistakebound.bots", *path]) for path in paths}


def is_reserved_name(name: str) -> bool:
    """Returns whether `name` belongs to a house bot or the best response, ignoring case."""
    return name.lower() in (*find_house_modules(), BEST_RESPONSE)


def list_default_house_bots() -> list[str]:
    """Returns the house bots with no required parameter, which tournaments include by default."""
    return [name for name in find_house_modules() if _REQUIRED not in _get_defaults(name).values()]


def load_house_bot(name: str) -> type[Bot]:
    """Imports and returns the class of the house bot called `name`."""
    classes: dict[str, type[Bot]] = find_subclasses(import_module(find_house_modules()[name]), Bot)
    (bot_class,) = classes.values()
    return bot_class


def describe_house_bot(name: str) -> dict[str, Any]:
    """Returns the catalogue entry of the house bot called `name`, parsed from its docstring."""
    bot_class = load_house_bot(name)
    summary, _, rest = " ".join((bot_class.__doc__ or "").split()).partition(" Plays: ")
    plays, _, guarantee = rest.partition(" Guarantee: ")
    sections = {"summary": summary, "plays": plays, "guarantee": guarantee}
    return {"name": name, "role": bot_class.role, **sections, "parameters": _get_defaults(name)}


def _get_defaults(name: str) -> dict[str, Any]:
    parameters = get_constructor_signature(load_house_bot(name)).parameters.values()
    return {p.name: _REQUIRED if p.default is p.empty else p.default for p in parameters}
