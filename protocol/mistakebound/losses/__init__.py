"""Loss functions. Each is one file in this package, and takes the file's name."""

from functools import lru_cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TypeAlias

from mistakebound.common.errors import BadInput, format_suggestion
from mistakebound.common.formatting import format_value

from .base import Loss

__all__ = ["LOSS_NAMES", "Loss", "LossName", "get_loss"]

LOSS_NAMES = tuple(module.name for module in iter_modules(__path__) if module.name != "base")

LossName: TypeAlias = str
"""One of `LOSS_NAMES`, and its parameter if it has one, as in "pinball:0.9"."""


@lru_cache(maxsize=256)
def get_loss(name: LossName) -> Loss:
    """Returns the loss function that `name` specifies. Raises BadInput."""
    family, separator, parameter = name.partition(":")
    if family not in LOSS_NAMES:
        hint = format_suggestion(family, LOSS_NAMES)
        raise BadInput(f"loss cannot be {format_value(name)}; {hint}")
    module = import_module(f"{__name__}.{family}")
    (loss_class,) = (cls for cls in Loss.__subclasses__() if cls.__module__ == module.__name__)
    return loss_class.parse(family, parameter if separator else None)
