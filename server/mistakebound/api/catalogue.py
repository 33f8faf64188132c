"""The classes and the house bots, as their docstrings describe them."""

from typing import Any

from mistakebound.bots.loading.house import describe_house_bot, find_house_modules
from mistakebound.classes.specs import families, find_plugins


def get_catalogue() -> dict[str, list[dict[str, Any]]]:
    """Returns the summaries of the built-in classes, the house learners and the adversaries."""
    bots = [describe_house_bot(name) for name in find_house_modules()]
    classes = [*families().values(), *(entry.load() for entry in find_plugins().values())]
    return {
        "classes": [{"spec": cls.usage, "summary": cls.__doc__} for cls in classes],
        "learners": [bot for bot in bots if bot["role"] == "learner"],
        "adversaries": [bot for bot in bots if bot["role"] == "adversary"],
    }
