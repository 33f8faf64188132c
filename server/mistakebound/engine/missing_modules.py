"""Tracks the modules that bots fail to import, so that a cluster can tell who is at fault."""

import sys
from collections.abc import Iterable
from contextvars import ContextVar
from importlib.machinery import PathFinder
from typing import NamedTuple

from mistakebound.bots.isolation.modules import list_library_directories


class FailedImport(NamedTuple):
    """A `module` that a bot could not import, either `at_startup` or during a game."""

    module: str
    at_startup: bool


failed_imports = ContextVar[set[FailedImport]]("failed_imports")
"""Set for each job on a cluster worker."""


def record_failed_import(module: str | None, at_startup: bool = False) -> None:
    """Adds `module`, if there is one, and `at_startup` to the current job's failed imports.

    The name comes from the bot, which can forge it, so verify it with `is_installed`.
    """
    if module and (recorded := failed_imports.get(None)) is not None:
        recorded.add(FailedImport(module, at_startup))


def is_installed(module: str, is_sandboxed: bool) -> bool:
    """Returns whether a bot here, which `is_sandboxed` or not, finds `module`. Imports nothing."""
    if module in sys.builtin_module_names:
        return True
    # A sandboxed bot cannot read the working directory or PYTHONPATH.
    directories: Iterable[str] = list_library_directories() if is_sandboxed else sys.path
    for name in module.split("."):
        if not (spec := PathFinder.find_spec(name, list(directories))):
            return False
        directories = spec.submodule_search_locations or ()
    return True
