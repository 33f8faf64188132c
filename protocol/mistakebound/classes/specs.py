"""Loads a class from its spec: a built-in family, a plug-in, a CSV table or a Python file."""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from mistakebound.common.compression import get_content_suffix
from mistakebound.common.csv_reader import CSV_SUFFIXES
from mistakebound.common.digests import compute_digest
from mistakebound.common.errors import BadInput, format_suggestion
from mistakebound.common.file_io import parse_user_path, read_text
from mistakebound.common.module_loader import find_subclasses, run_module
from mistakebound.common.tracebacks import format_exception

from .base import HypothesisClass
from .finite import ListedClass
from .table_file import read_table

MAX_FILE_BYTES = 2**28


@cache
def families() -> dict[str, type[HypothesisClass]]:
    """Returns the built-in families by name, discovered in the subpackages of this package."""
    by_name: dict[str, type[HypothesisClass]] = {}
    for _, name, _ in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        # The sandbox's fork server calls this function, and must not import closed_forms.
        if name.rpartition(".")[0] != __package__:
            classes = find_subclasses(importlib.import_module(name), HypothesisClass).values()
            by_name |= {cls.usage.partition(":")[0]: cls for cls in classes if "usage" in vars(cls)}
    return dict(sorted(by_name.items()))


@cache
def find_plugins() -> dict[str, Any]:
    """Returns the entry points of plug-in families, which define `load(arguments, directory)`."""
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group="mistakebound.classes")}


def is_portable(spec: str) -> bool:
    """Returns whether `spec` can be loaded without reading a file or running a user's code."""
    return not _is_path(spec) and _get_family_name(spec) in families()


def _is_path(spec: str) -> bool:
    name = spec.strip().lower()
    return name.endswith(".py") or get_content_suffix(Path(name)) in CSV_SUFFIXES


def _get_family_name(spec: str) -> str:
    return re.sub(r"\s", "", spec.partition(":")[0]).lower()


def get_class_file(spec: str, directory: Path = Path()) -> Path | None:
    """Returns the table or Python file that `spec` names, relative to `directory`, if any."""
    if not _is_path(spec) or (":" in spec and _get_family_name(spec) in find_plugins()):
        return None
    return parse_user_path(spec.strip(), directory)


def load_class(spec: str, directory: Path = Path()) -> HypothesisClass:
    """Returns the class that `spec` names. A file path is relative to `directory`."""
    if path := get_class_file(spec, directory):
        return _load_file(path)
    if (name := _get_family_name(spec)) in families():
        return _create_builtin("".join(spec.lower().split()))
    if name not in find_plugins():
        hint = format_suggestion(name, [*families(), *find_plugins(), "a .csv file", "a .py file"])
        raise BadInput(f"unknown class {name!r}; {hint}")
    with _prefix_errors(f"class {spec!r}"):
        plugin = find_plugins()[name].load()
        hypothesis_class: HypothesisClass = plugin.load(spec.partition(":")[2], directory)
    return hypothesis_class


@contextmanager
def _prefix_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{prefix}: {error}") from error


def _load_file(path: Path) -> HypothesisClass:
    # Row and column names are ignored, so their encoding does not matter.
    text = read_text(path, MAX_FILE_BYTES, errors="replace")
    module = run_module(path) if path.suffix.lower() == ".py" else None
    with _prefix_errors(path.name):
        hypothesis_class = _instantiate_class(module, path) if module else read_table(text)
    hypothesis_class.spec, hypothesis_class.digest = path.name, compute_digest(text.encode())
    return hypothesis_class


@lru_cache(maxsize=32)
def _create_builtin(spec: str) -> HypothesisClass:
    name, _, arguments = spec.partition(":")
    family = families()[name]
    try:
        numbers = [int(word) if word.isdigit() else float(word) for word in arguments.split(",")]
        inspect.signature(family).bind(*numbers)
    except (TypeError, ValueError):
        raise BadInput(f"class {spec!r}: write it as {family.usage}, with numbers") from None
    with _prefix_errors(f"class {spec!r}"):
        hypothesis_class = family(*numbers)
    hypothesis_class.spec = spec
    return hypothesis_class


def _instantiate_class(module: ModuleType, path: Path) -> HypothesisClass:
    classes = find_subclasses(module, HypothesisClass).values()
    leaf_classes = [cls for cls in classes if not cls.__subclasses__()]
    if len(leaf_classes) != 1:
        raise BadInput(f"it must define one subclass of ListedClass, not {len(leaf_classes)}")
    try:
        hypothesis_class: HypothesisClass = leaf_classes[0]()
        hypothesis_class.spec = path.name
        if isinstance(hypothesis_class, ListedClass):
            hypothesis_class.initialize_label_table()
        # Raises now, and not during a game, if a required member is missing.
        _ = hypothesis_class.version_space(), hypothesis_class.size, hypothesis_class.domain
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(format_exception(error, str(path.resolve()))) from error
    return hypothesis_class
