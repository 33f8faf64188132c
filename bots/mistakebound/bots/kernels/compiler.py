"""Compiles functions of kernels and arrays with Numba. Importing this module imports Numba."""

import inspect
import warnings
from collections import namedtuple
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from mistakebound.common.digests import compute_digest
from mistakebound.losses import Loss
from mistakebound.solver.numba_cache import compile_with_cache

from . import loops, primitives
from .rounds import Kernel, Round, play_rows

numba: Any = import_module("numba")  # Its type stubs lack the options that are used here.
types, extending = numba.types, numba.extending

# Without the runtime there are no reference counts, which would cost more than the arithmetic.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINE = _OPTIONS | {"forceinline": True}
_REORDER = {"fastmath": {"reassoc", "contract", "nnan", "nsz"}}
_LOSS_SIGNATURE = types.float64(types.float64, types.float64)
_lock = Lock()


class _LossFunctions(NamedTuple):
    evaluate: Any
    differentiate: Any


def _play_rows(
    kernel: Kernel, current: Round, evaluate: Any, differentiate: Any, rows: Any
) -> None:
    """The loss is passed as pointers, so that a kernel is compiled once for all losses."""
    play_rows(kernel, current, _LossFunctions(evaluate, differentiate), *rows)


def compile_pass(kernel: Kernel, loss: Loss) -> Callable[..., None]:
    """Returns a function with the parameters of `play_rows`, compiled for `kernel` and `loss`."""
    vector, matrix = types.float64[::1], types.float64[:, ::1]
    inputs = [array.copy(readonly=True) for array in (matrix, vector)]
    pointer, rows = types.FunctionType(_LOSS_SIGNATURE), types.Tuple([*inputs, vector, matrix])
    signature = numba.typeof(kernel), numba.typeof(Round.create(0)), pointer, pointer, rows
    with _lock:
        play, functions = _compile(_play_rows, signature), _compile_loss(loss)
    return lambda kernel, current, _, *rows: play(kernel, current, *functions, rows)


def compile_function(function: Callable[..., None]) -> Callable[..., None]:
    """Returns a wrapper that compiles `function` for the arguments of its first call."""
    compiled: list[Any] = []

    def call(*arguments: Any) -> None:
        if not compiled:
            with _lock:
                compiled.append(_compile(function, tuple(map(numba.typeof, arguments))))
        compiled[0](*arguments)

    return call


@cache
def _compile(function: Any, signature: tuple[Any, ...]) -> Any:
    """The result releases the GIL. Its machine code is cached on disk."""

    def compile_eagerly(use_cache: bool) -> Any:
        with _lower_optimization_level(), warnings.catch_warnings():
            warnings.simplefilter("ignore", numba.NumbaWarning)  # Pointers are "experimental".
            return numba.njit(signature, cache=use_cache, nogil=True, **_OPTIONS)(function)

    _register_callees(function)
    _register_methods(signature[0])
    return compile_with_cache(compile_eagerly, (function.__name__, str(signature), _hash_sources()))


@contextmanager
def _lower_optimization_level() -> Iterator[None]:
    """Level 1 compiles faster than the default, and runs faster, as it unrolls short loops less."""
    original_level = numba.config.OPT
    numba.config.OPT = type(original_level)(1)
    try:
        yield
    finally:
        numba.config.OPT = original_level


@cache
def _compile_loss(loss: Loss) -> list[Any]:
    attributes = namedtuple("attributes", vars(loss))(**vars(loss))

    def compile_method(method: Any) -> Any:
        function = numba.njit(inline="always")(method.__func__)
        return numba.cfunc(_LOSS_SIGNATURE, error_model="numpy")(
            lambda p, y: function(attributes, p, y)
        )

    return [compile_method(loss.evaluate), compile_method(loss.differentiate)]


@cache
def _hash_sources() -> str:
    """Numba itself would notice a change only in this file."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return compute_digest(b"".join(map(Path.read_bytes, files)))


def _register_methods(numba_type: Any) -> None:
    """Lets compiled code call the methods of the NamedTuples nested in `numba_type`."""
    if isinstance(numba_type, types.BaseNamedTuple):
        for name, method in vars(numba_type.instance_class).items():
            if inspect.isfunction(method) and not name.startswith("_"):
                _register_method(name, tuple(inspect.signature(method).parameters))
                _register_callees(method)
    for member_type in numba_type if isinstance(numba_type, types.BaseTuple) else ():
        _register_methods(member_type)


@cache
def _register_method(name: str, parameter_names: tuple[str, ...]) -> None:
    """Numba resolves a method by its name, so all methods of one name need the same parameters."""

    def resolve(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name)

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(parameter_name, kind) for parameter_name in parameter_names]
    vars(resolve)["__signature__"] = inspect.Signature(parameters)
    register = extending.overload_method(
        types.BaseNamedTuple, name, strict=False, jit_options=_INLINE
    )
    register(resolve)


def _register_callees(function: Any) -> None:
    for name in function.__code__.co_names:
        if inspect.isfunction(callee := function.__globals__.get(name)):
            _register_function(callee)


@cache
def _register_function(function: Any) -> None:
    body, options = function, _INLINE
    if function.__module__ == primitives.__name__:
        body, options = getattr(loops, function.__name__), _INLINE | _REORDER
    extending.overload(function, strict=False, jit_options=options)(lambda *arguments: body)
    _register_callees(body)
