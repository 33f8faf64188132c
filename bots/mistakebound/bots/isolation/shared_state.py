"""Static analysis of the state that a bot's games would share, over all objects its code reaches.

The analysis is conservative: needless isolation costs time, but never changes a result.
"""

import dis
import gc
import sys
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from numbers import Number
from types import BuiltinFunctionType, CodeType, FunctionType, GenericAlias, ModuleType
from typing import Any, NamedTuple

import numpy as np

_ATOMS = (type(None), type(...), str, bytes, range, Number, GenericAlias, np.generic, np.ufunc)
"""Immutable types whose instances refer to no other state."""
_REFLECTIVE_NAMES = frozenset(
    {"setattr", "delattr", "globals", "vars", "exec", "eval", "__dict__", "__globals__"}
    | {"modules", "__import__", "import_module"}
)
_MODULES_OF_CONSTANTS = "typing", "__future__", "re", "pathlib"
_SAFE_PACKAGES = {*sys.stdlib_module_names, "mistakebound", "numpy"} - {"random", "pickle"}
"""Packages that draw no random numbers and do not look up the bot's modules by name."""
_OWN_GENERATORS = ("rng",), ("numpy_rng",)


@dataclass
class SharedState:
    """The result of the analysis."""

    values: list[Any] = field(default_factory=list)
    """Every global variable, class attribute, default argument and closure variable reached."""
    is_mutable: bool = False
    """Whether a game might change one of `values`."""
    may_draw: bool = False
    """Whether a game might draw from a generator other than the bot's own."""


def find_shared_state(roots: Iterable[object], own_modules: Container[str]) -> SharedState:
    """Analyzes the objects reachable from `roots`, without entering code outside `own_modules`."""
    state, pending, visited = SharedState(), list[Any](roots), {}

    def add_bindings(values: list[Any]) -> None:
        state.values += values
        pending.extend(values)

    while pending:
        value = pending.pop()
        if isinstance(value, _ATOMS) or id(value) in visited:
            continue
        visited[id(value)] = value
        if isinstance(value, type | ModuleType | FunctionType | BuiltinFunctionType):
            module = _get_module_name(value)
            if module not in own_modules:
                state.may_draw |= _may_draw(module)
                pending += [value.__self__] if isinstance(value, BuiltinFunctionType) else []
            elif isinstance(value, FunctionType):
                facts = _inspect_code(value.__code__)
                state.is_mutable |= facts.may_write
                state.may_draw |= facts.may_draw
                add_bindings(_list_function_bindings(value, facts.names))
            else:
                add_bindings(_list_attributes(value))
                pending += value.__bases__ if isinstance(value, type) else ()
        elif isinstance(value, classmethod | staticmethod):
            state.is_mutable |= _names_class_self(value)
            pending.append(value.__func__)
        elif type(value).__module__ not in _MODULES_OF_CONSTANTS:
            state.is_mutable |= not isinstance(value, tuple | frozenset | property)
            pending += [type(value), *gc.get_referents(value)]
    return state


def _get_module_name(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, FunctionType):  # `functools.wraps` overwrites `__module__`.
        return str(value.__globals__.get("__name__"))
    # A method that is written in C has no module, but the object that it is bound to has one.
    return str(value.__module__ or type(getattr(value, "__self__", None)).__module__)


def _may_draw(module: str) -> bool:
    package = module.partition(".")[0]
    return package not in _SAFE_PACKAGES or module.startswith("numpy.random")


def _list_attributes(namespace: Any) -> list[Any]:
    """Omits the internal data attributes of Python, `abc` and `dataclasses`."""
    items = vars(namespace).items()
    return [v for name, v in items if not name.startswith(("__", "_abc_")) or callable(v)]


def _list_function_bindings(function: FunctionType, names: Iterable[str]) -> list[Any]:
    namespace = function.__globals__
    return [
        *(namespace[name] for name in names if name in namespace),
        *(value for cell in function.__closure__ or () for value in gc.get_referents(cell)),
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
        *vars(function).values(),
    ]


def _names_class_self(value: Any) -> bool:
    """Returns whether `value` is a class method whose first parameter is named `self`."""
    code = getattr(value.__func__, "__code__", None) if isinstance(value, classmethod) else None
    return code is not None and code.co_varnames[:1] == ("self",)


class _CodeFacts(NamedTuple):
    names: tuple[str, ...]
    """The global variables that it reads."""
    may_write: bool
    """Whether it may assign to anything but local variables, items and attributes of `self`."""
    may_draw: bool


@lru_cache(maxsize=4096)
def _inspect_code(code: CodeType) -> _CodeFacts:
    nested = [_inspect_code(inner) for inner in code.co_consts if isinstance(inner, CodeType)]
    names = [name for facts in nested for name in facts.names]
    is_reflective = not _REFLECTIVE_NAMES.isdisjoint(code.co_names)
    may_write = is_reflective or any(facts.may_write for facts in nested)
    may_draw = is_reflective or any(facts.may_draw for facts in nested)
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
        # Python 3.13 merges two loads into one instruction, whose argument is a pair of names.
        operand = before.argval[-1:] if isinstance(before.argval, tuple) else (before.argval,)
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            names.append(step.argval)
        elif step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
            names.append(step.argval)
            may_write = True
        elif step.opname == "STORE_DEREF":
            may_write |= step.argval in code.co_freevars
        elif step.opname in ("STORE_ATTR", "DELETE_ATTR"):
            may_write |= before.opname != "SWAP" and operand != ("self",)
        elif (step.opname, after.opname) == ("COPY", "LOAD_ATTR"):  # As in `self.count += 1`.
            may_write |= operand != ("self",)
        elif step.opname in ("IMPORT_NAME", "IMPORT_FROM"):
            if step.argval == "random" or (step.opname == "IMPORT_NAME" and _may_draw(step.argval)):
                may_write = may_draw = True
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval == "random":
            may_draw |= operand not in _OWN_GENERATORS
    return _CodeFacts(tuple(dict.fromkeys(names)), may_write, may_draw)
