"""Lists the files that a bot may read, and enforces the list with Landlock. It may write none."""

import ctypes
import os
import stat
import struct
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import mistakebound.bots
import mistakebound.classes
from mistakebound.bots.isolation.modules import list_library_directories

_SDK_PACKAGES = "common", "losses", "classes", "game", "protocol", "arenas", "bots"
"""`house_code = false` denies every other package, and `_HOUSE_PREFIXES` within these."""
_HOUSE_PREFIXES = (
    *(f"bots.{name}" for name in ("learners", "adversaries", "computability", "strategies")),
    "classes.closed_forms",
)
_INSTALL_GLOBS = "mistakebound", "*-packages/mistakebound", "python*/*-packages/mistakebound"
_SYSTEM_PATHS = "/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/dev/urandom"
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # The same on every architecture.
_WRITE_FILE, _READ_FILE, _READ_DIR = 2, 4, 8
_RIGHT_COUNTS = {1: 13, 2: 14, 3: 15, 4: 15}
"""The number of file access rights in each version of Landlock. Later ones have at least 16."""
_PR_SET_NO_NEW_PRIVS = 38

Rule = tuple[Path, int]
"""A path, and the bit mask of the rights to it and to everything below it."""
libc = ctypes.CDLL(None, use_errno=True)


def invoke_syscall(name: str, number: int, *arguments: int | bytes | None) -> int:
    """Makes system call `number` with `arguments`. Its OSError's message starts with `name`."""
    values = (ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *arguments))
    if (result := libc.syscall(*values)) < 0:
        raise OSError(error := ctypes.get_errno(), f"{name}: {os.strerror(error)}")
    return int(result)


_invoke_landlock = partial(invoke_syscall, "Landlock")


def get_landlock_version() -> int:
    """Returns the kernel's Landlock ABI version. Raises OSError if it has none."""
    return _invoke_landlock(_CREATE_RULESET, None, 0, 1)


def is_house_module(name: str) -> bool:
    """Returns whether `house_code = false` denies the module with the dotted `name`."""
    if (path := name.removeprefix("mistakebound.")) == name:
        return False
    return path.partition(".")[0] not in _SDK_PACKAGES or path.startswith(_HOUSE_PREFIXES)


def list_runtime_rules(house_code: bool) -> list[Rule]:
    """Returns the rules for Python, its packages and the SDK, and the house's if `house_code`."""
    paths = [*list_library_directories(), str(sysconfig.get_config_var("LIBDIR")), *_SYSTEM_PATHS]
    paths += _list_packages_on_python_path()
    packages = mistakebound.classes, mistakebound.bots
    sdk_roots = {Path(package.__path__[0]).resolve().parent for package in packages}
    roots = sdk_roots | {Path(path).resolve() for path in paths if Path(path).exists()}
    if house_code:
        return [(root, _READ_FILE | _READ_DIR) for root in roots]
    # Deny every copy of the package, with its bytecode, and then allow the SDK's source files.
    copies = [copy for root in roots for glob in _INSTALL_GLOBS for copy in root.glob(glob)]
    denied = [path.resolve() for path in (*map(Path, mistakebound.__path__), *copies)]
    rules = [rule for root in roots for rule in _allow_all_except(root, denied)]
    return rules + [rule for root in sdk_roots for rule in _allow_sdk_sources(root)]


def _list_packages_on_python_path() -> list[str]:
    """Returns only the packages that the SDK imported from there. Other files may be secret."""
    entries = {Path(entry) for entry in os.environ.pop("PYTHONPATH", "").split(os.pathsep) if entry}
    return [
        f"{Path(location)}{suffix}"
        for name, module in list(sys.modules.items())
        if "." not in name and name != "mistakebound"
        for location in getattr(module, "__path__", ())
        if Path(location).parent in entries
        for suffix in ("", ".libs")
    ]


def _allow_sdk_sources(package_directory: Path) -> Iterator[Rule]:
    yield package_directory, _READ_DIR
    for file in package_directory.rglob("*.py"):
        if not is_house_module(".".join(file.relative_to(package_directory.parent).parts)):
            yield file, _READ_FILE


def _allow_all_except(path: Path, denied_paths: list[Path]) -> Iterator[Rule]:
    """Landlock has no deny rules, so an ancestor of a denied path is allowed entry by entry."""
    if not any(denied.is_relative_to(path) for denied in denied_paths):
        yield path, _READ_FILE | _READ_DIR
    elif path not in denied_paths:
        yield path, _READ_DIR
        for entry in path.iterdir():
            yield from () if entry.is_symlink() else _allow_all_except(entry, denied_paths)


def restrict_file_access(runtime_rules: Iterable[Rule], readable_paths: Iterable[str]) -> None:
    """Restricts this thread and its descendants to `runtime_rules` and `readable_paths`."""
    handled_rights = struct.pack("Q", (1 << _RIGHT_COUNTS.get(get_landlock_version(), 16)) - 1)
    ruleset_fd = _invoke_landlock(_CREATE_RULESET, handled_rights, len(handled_rights), 0)
    rules = [*runtime_rules, *((Path(path), _READ_FILE | _READ_DIR) for path in readable_paths)]
    for path, rights in [*rules, (Path(os.devnull), _READ_FILE | _WRITE_FILE)]:
        fd = os.open(path, os.O_PATH)
        allowed_rights = rights if stat.S_ISDIR(os.fstat(fd).st_mode) else rights & ~_READ_DIR
        _invoke_landlock(_ADD_RULE, ruleset_fd, 1, struct.pack("=Qi", allowed_rights, fd), 0)
        os.close(fd)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    _invoke_landlock(_RESTRICT_SELF, ruleset_fd, 0)
    os.close(ruleset_fd)
