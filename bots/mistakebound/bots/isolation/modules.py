"""One copy of a bot's modules, with the import path and working directory that they expect."""

import os
import re
import site
import sys
import sysconfig
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from itertools import takewhile
from pathlib import Path
from types import ModuleType

from mistakebound.common.digests import compute_digest
from mistakebound.common.file_io import is_access_denied
from mistakebound.common.module_loader import compile_source, create_module

_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)
_NEVER_SHADOWED = frozenset({"mistakebound", "os", "io", "abc", *sys.builtin_module_names})


@cache
def list_library_directories() -> tuple[str, ...]:
    """Returns the directories of the standard library and of the installed packages."""
    paths = map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib"))
    extension_modules = sysconfig.get_config_var("DESTSHARED")
    user_site = site.getusersitepackages() if site.ENABLE_USER_SITE else None
    return tuple(filter(None, [*paths, extension_modules, *site.getsitepackages(), user_site]))


class BotFiles:
    """A bot's `main_file` with its `source`, and its own `directory` if it has one.

    A bot's own directory comes first on the import path, as for a script. The directory of a
    single-file bot comes last, since its other files are unrelated and the sandbox hides them.
    """

    def __init__(self, main_file: Path, source: bytes, directory: Path | None) -> None:
        self.main_file, self.directory, self.source = main_file, directory, source
        root = str(main_file.parent)
        # Python 3.15 lists every entry to explain a failed import, and the sandbox denies some.
        libraries = [entry for entry in sys.path if entry != root and not is_access_denied(entry)]
        own_path = [] if is_access_denied(root) else [root]
        self.import_path = own_path + libraries if directory else libraries + own_path
        self._prefix = root.rstrip(os.sep) + os.sep
        inner_entries = (entry for entry in libraries if entry.startswith(self._prefix))
        self._library_prefixes = tuple(entry.rstrip(os.sep) + os.sep for entry in inner_entries)
        entries = directory.iterdir() if directory else ()
        names = {e.stem for e in entries if e.suffix == ".py" or (e / "__init__.py").is_file()}
        self.package = f"_bot_{compute_digest(bytes(main_file))}"
        if directory and directory.name not in names and _is_free_name(directory.name):
            self.package = directory.name
        self.aliases = ["__main__", *filter(_is_free_name, [main_file.stem])]
        """The names by which a pickle or a helper module may refer to the main module."""
        shadowed = (names - _NEVER_SHADOWED - {main_file.stem}) & sys.modules.keys()
        self.shadowed_names = {name for name in [*sys.modules] if name.split(".")[0] in shadowed}
        """The loaded modules that the bot's own files hide."""

    def contains_module(self, module: object) -> bool:
        """Returns whether `module` was loaded from the bot's files, and is not a library."""
        attributes = getattr(module, "__dict__", {})
        location = attributes.get("__file__") or next(iter(attributes.get("__path__") or ()), "")
        return location.startswith(self._prefix) and not location.startswith(self._library_prefixes)


def _is_free_name(name: str) -> bool:
    return name.isidentifier() and name not in sys.modules and find_spec(name) is None


class ModuleScope:
    """The modules imported from `files`. They are in `sys.modules` only while it is installed."""

    def __init__(self, files: BotFiles) -> None:
        self._files, self._import_path = files, [*files.import_path]
        self.modules: dict[str, ModuleType] = {}
        self._hidden_modules: dict[str, ModuleType] = {}
        self._outer_path: list[str] = []
        self._outer_directory = self._last_module_name = ""

    @property
    def has_helpers(self) -> bool:
        """Whether the bot has imported any other module of its own."""
        return len(set(self.modules.values())) > 2  # The main module and its package.

    def install(self) -> None:
        """Switches `sys.modules`, `sys.path` and the working directory to the bot's."""
        loaded = sys.modules
        hidden_names = (*self._files.shadowed_names, *self.modules)
        self._hidden_modules = {name: loaded.pop(name) for name in hidden_names if name in loaded}
        loaded.update(self.modules)
        self._last_module_name = next(reversed(loaded))
        self._outer_path, sys.path = sys.path, self._import_path
        if self._files.directory:
            self._outer_directory = os.getcwd()  # noqa: PTH109
            os.chdir(self._files.directory)

    def uninstall(self) -> None:
        """Collects the bot's newly imported modules, and reverts `install`."""
        loaded = sys.modules
        if next(reversed(loaded)) != self._last_module_name:  # New imports are at the end.
            imported = takewhile(self._last_module_name.__ne__, reversed([*loaded]))
            own_names = (name for name in imported if self._files.contains_module(loaded.get(name)))
            self.modules |= {name: loaded[name] for name in own_names}
        for name in self.modules:
            loaded.pop(name, None)
        loaded.update(self._hidden_modules)
        self._import_path, sys.path = sys.path, self._outer_path
        if self._files.directory:
            os.chdir(self._outer_directory)

    def create_main_module(self) -> ModuleType:
        """Returns the empty main module, inside a package so that relative imports work."""
        files = self._files
        package_spec = ModuleSpec(files.package, None, is_package=True)
        package_spec.submodule_search_locations = [str(files.main_file.parent)]
        name = f"{files.package}.{files.main_file.stem.replace('.', '_')}"
        main = create_module(name, files.main_file)
        self.modules = {files.package: module_from_spec(package_spec)}
        self.modules |= dict.fromkeys([name, *files.aliases], main)
        return main

    def run_main_module(self, main: ModuleType) -> None:
        """Runs the source in `main`, after `__init__.py` if the source has a relative import."""
        files = self._files
        initializer = files.main_file.with_name("__init__.py")
        is_package = files.directory and initializer != files.main_file and initializer.is_file()
        if is_package and _RELATIVE_IMPORT.search(files.source):
            # It may import names from the main module, which has not yet defined them.
            del sys.modules[main.__name__]
            package = vars(self.modules[files.package])
            exec(compile_source(initializer.read_bytes(), str(initializer)), package)
            sys.modules[main.__name__] = main
        exec(compile_source(files.source, str(files.main_file)), vars(main))
