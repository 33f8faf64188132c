"""Runs a user's Python file as a module."""

import inspect
import sys
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .digests import compute_digest
from .errors import BadInput
from .file_io import is_access_denied, require_path
from .tracebacks import format_exception

_user_directories: list[str] = []
"""The directories of the files that were run, the most recent last."""


def create_module(name: str, path: Path) -> ModuleType:
    """Returns an empty module called `name`, in which the file at `path` can be run."""
    spec = spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))
    assert spec
    return module_from_spec(spec)


def run_module(path: Path) -> ModuleType:
    """Runs the file `path` as a new module, which can import its sibling files."""
    require_path(path)
    path = path.resolve()
    _activate_directory(str(path.parent))
    name = f"_user_{compute_digest(bytes(path))}"
    module = create_module(name, path)
    sys.modules[name] = module  # Dataclasses and pickle look up classes by module name.
    try:
        exec(compile_source(path.read_bytes(), str(path)), module.__dict__)
    except (Exception, SystemExit) as error:
        cause = format_exception(error, str(path))
        raise BadInput(f"{path.name} cannot be loaded: {cause}") from error
    return module


@lru_cache(maxsize=256)
def compile_source(source: bytes, filename: str) -> CodeType:
    """Compiles `source`, the content of the file `filename`. The result is cached."""
    return compile(source, filename, "exec", dont_inherit=True)


def _activate_directory(directory: str) -> None:
    """Adds `directory` to the import path, and unloads other users' modules of the same names."""
    if _user_directories[-1:] == [directory] and directory in sys.path:
        return
    others = set(_user_directories) - {directory}
    for entry in Path(directory).iterdir() if others and not is_access_denied(directory) else ():
        file = Path(getattr(sys.modules.get(entry.stem), "__file__", None) or "")
        if str(file.parent.parent if file.name == "__init__.py" else file.parent) in others:
            del sys.modules[entry.stem]
    # It goes after the libraries, so that a bot's random.py shadows none, and before `others`.
    sys.path[:] = [entry for entry in sys.path if entry not in others]
    if directory not in sys.path:
        sys.path.append(directory)
    sys.path.extend(sorted(others))
    _user_directories[:] = [*others, directory]
    # Python 3.15 lists every entry after a failed import, so drop those that the sandbox denies.
    sys.path[:] = [entry for entry in sys.path if not is_access_denied(entry)]


def find_subclasses(module: ModuleType, *bases: type) -> dict[str, Any]:
    """Returns the subclasses of `bases` that `module` defines, and does not import, by name."""
    classes = {name: value for name, value in vars(module).items() if inspect.isclass(value)}
    subclasses = {name: cls for name, cls in classes.items() if issubclass(cls, bases)}
    return {name: cls for name, cls in subclasses.items() if cls.__module__ == module.__name__}
