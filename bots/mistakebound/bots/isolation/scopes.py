"""Switches process-wide state between games. One scope is active at a time."""

import threading
from dataclasses import dataclass

from .generators import GeneratorScope, GeneratorState
from .modules import ModuleScope


@dataclass(frozen=True, eq=False)
class Scope:
    """A game's `modules` and `generators`, each None if unneeded. `with` activates it."""

    modules: ModuleScope | None = None
    generators: GeneratorScope | None = None

    def activate(self) -> None:
        """Makes this the active scope until another is activated."""
        if _active.scope is not self:
            _active.switch_scope(self)

    def __enter__(self) -> None:
        _active.outer_scopes.append(_active.scope)
        self.activate()

    def __exit__(self, *_: object) -> None:
        _active.outer_scopes.pop().activate()


HOST_SCOPE = Scope()
"""The scope of the calling program, and of bots that need no isolation."""


class _ActiveScope(threading.local):
    _host_state: GeneratorState

    def __init__(self) -> None:
        self.scope, self.outer_scopes = HOST_SCOPE, list[Scope]()

    def switch_scope(self, scope: Scope) -> None:
        previous, self.scope = self.scope, scope
        if previous.generators:
            previous.generators.uninstall()
        elif scope.generators:
            self._host_state = GeneratorState.capture()
        if previous.modules and previous.modules is not scope.modules:
            previous.modules.uninstall()
        if scope.modules and scope.modules is not previous.modules:
            scope.modules.install()
        if scope.generators:
            scope.generators.install()
        elif previous.generators:
            self._host_state.restore()


_active = _ActiveScope()
