"""The Python interface. Each command is one of these calls, and bad input raises `BadInput`."""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from mistakebound.common.errors import BadInput, InternalError

if TYPE_CHECKING:
    from . import (  # noqa: F401
        accounts,
        catalogue,
        checks,
        computability,
        connections,
        credentials,
        servers,
        starters,
        stores,
        submissions,
    )
    from .audits import audit
    from .batch_predictors import batch_predictor
    from .certificates import verify
    from .comparisons import compare
    from .forecasters import Forecaster
    from .games import play
    from .solutions import solve
    from .tournaments import tournament

__all__ = [
    "BadInput",
    "Forecaster",
    "InternalError",
    "audit",
    "batch_predictor",
    "compare",
    "play",
    "solve",
    "tournament",
    "verify",
]

_MODULE_BY_CALL = {
    "Forecaster": "forecasters",
    "audit": "audits",
    "batch_predictor": "batch_predictors",
    "compare": "comparisons",
    "play": "games",
    "solve": "solutions",
    "tournament": "tournaments",
    "verify": "certificates",
}


def __getattr__(name: str) -> Any:
    """Imports each call and submodule on first use, so that a command loads only its own code."""
    if name in _MODULE_BY_CALL:
        return getattr(import_module(f"{__name__}.{_MODULE_BY_CALL[name]}"), name)
    if name in (module.name for module in iter_modules(__path__)):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(name)
