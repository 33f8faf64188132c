"""The variables of a bot's modules and classes, which each clone of a game must copy."""

from abc import ABCMeta
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

VariableValues = list[dict[str, Any]]
"""One dictionary for each namespace."""


class GlobalVariables:
    """The data variables of `modules`, and of the classes that they define."""

    def __init__(self, modules: Mapping[str, ModuleType]) -> None:
        own_modules = list(dict.fromkeys(modules.values()))
        values = (value for module in own_modules for value in vars(module).values())
        classes = (v for v in values if type(v) in (type, ABCMeta) and v.__module__ in modules)
        self._namespaces = [*own_modules, *dict.fromkeys(classes)]
        self._shared_names = [set[str]() for _ in self._namespaces]

    def read_values(self) -> VariableValues:
        """Returns the current values, except those that are marked as shared."""
        return self._drop_shared([_read_variables(namespace) for namespace in self._namespaces])

    def mark_shared(self, is_shared: Callable[[Any], bool]) -> None:
        """Excludes from all later reads and swaps each variable whose value `is_shared`."""
        for names, variables in zip(self._shared_names, self.read_values(), strict=True):
            names.update(name for name, value in variables.items() if is_shared(value))

    def _drop_shared(self, values: VariableValues) -> VariableValues:
        return [
            {name: value for name, value in variables.items() if name not in names}
            for names, variables in zip(self._shared_names, values, strict=True)
        ]

    def swap_values(self, values: VariableValues) -> VariableValues:
        """Assigns `values` to the variables, and returns their previous values."""
        previous_values, values = self.read_values(), self._drop_shared(values)
        for namespace, old, new in zip(self._namespaces, previous_values, values, strict=True):
            for name in old.keys() - new.keys():
                delattr(namespace, name)
            for name, value in new.items():
                setattr(namespace, name, value)
        return previous_values


def _read_variables(namespace: Any) -> dict[str, Any]:
    """Functions, classes, modules and descriptors are code, which clones share."""
    return {
        name: value
        for name, value in vars(namespace).items()
        if not (name.startswith(("__", "_abc_")) or isinstance(value, ModuleType))
        and not (callable(value) or hasattr(type(value), "__get__"))
    }
