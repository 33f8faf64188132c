"""A disk cache of expensive results, shared between processes and runs."""

import hashlib
import os
import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from time import monotonic
from typing import Generic, TypeVar

import numpy as np

from mistakebound.classes import HypothesisClass

Result = TypeVar("Result")

MAX_CACHE_BYTES = 2**30
_MIN_CACHED_SECONDS = 0.05
_CHECKSUM_BYTES = 32
_ENTRY_PATTERN, _DIRECTORY_PATTERN = "?" * 64, "?" * 32


class CacheEntry(Generic[Result]):
    """The cached result for `key` and `hypothesis_class`, which may be None.

    Nothing is cached unless `enabled` is true and the class has a stable identity.
    """

    def __init__(
        self, hypothesis_class: HypothesisClass | None, key: object, enabled: bool = True
    ) -> None:
        self._name: str | None = None
        identity = enabled and (_identify_class(hypothesis_class) if hypothesis_class else "none")
        if identity:
            description = repr((_hash_solver_sources(), identity, key))
            self._name = hashlib.sha256(description.encode()).hexdigest()

    def read(self) -> Result | None:
        """Returns the stored result, or None. An entry with a wrong checksum is deleted."""
        if not self._name:
            return None
        with suppress(Exception):  # Any failure is a cache miss.
            content = (path := open_cache_directory() / self._name).read_bytes()
            checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == _compute_checksum(self._name, payload):
                stored: Result = pickle.loads(payload)
                return stored
            path.unlink()
        return None

    def write(self, result: Result) -> None:
        """Stores `result`, unless the cache directory cannot be written."""
        if self._name:
            payload = pickle.dumps(result)
            content = _compute_checksum(self._name, payload) + payload
            with suppress(OSError):
                _write_and_evict(open_cache_directory() / self._name, content)


def get_or_compute(
    hypothesis_class: HypothesisClass,
    key: object,
    compute: Callable[[], Result],
    is_final: Callable[[Result], bool] = lambda result: True,
) -> Result:
    """Returns the cached result for `hypothesis_class` and `key`, or else calls `compute`.

    A new result is stored if it was slow to compute and `is_final` accepts it.
    """
    entry = CacheEntry[Result](hypothesis_class, key)
    if (stored := entry.read()) is not None:
        return stored
    start_time, result = monotonic(), compute()
    if monotonic() - start_time > _MIN_CACHED_SECONDS and is_final(result):
        entry.write(result)
    return result


def open_cache_directory() -> Path:
    """Returns the directory of the entries, and creates it if necessary. Raises OSError.

    A sandboxed bot can stat any path that it can name, and an entry's name is a hash of an arena
    that may be secret. So this directory has a random name, in a parent that bots cannot list.
    """
    from platformdirs import user_cache_path

    root = Path(os.environ.get("MISTAKEBOUND_CACHE") or user_cache_path("mistakebound"))
    (parent := root / "answers").mkdir(mode=0o700, parents=True, exist_ok=True)
    for exposed_entry in parent.glob(_ENTRY_PATTERN):
        exposed_entry.unlink(missing_ok=True)
    # If several processes create a directory concurrently, all then use the first by name.
    directory = min(parent.glob(_DIRECTORY_PATTERN), default=parent / secrets.token_hex(16))
    directory.mkdir(mode=0o700, exist_ok=True)
    return directory


def _compute_checksum(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(name.encode() + payload).digest()


def _write_and_evict(path: Path, content: bytes) -> None:
    temporary = path.with_suffix(f".{os.getpid()}")
    temporary.write_bytes(content)
    temporary.replace(path)
    total = 0
    for entry in sorted(path.parent.glob(_ENTRY_PATTERN), key=lambda entry: -entry.stat().st_mtime):
        if (total := total + entry.stat().st_size) > MAX_CACHE_BYTES:
            entry.unlink()


@lru_cache(maxsize=64)
def _identify_class(hypothesis_class: HypothesisClass) -> str | None:
    """A class from a file is identified by its table, because its code may read anything."""
    is_builtin = getattr(hypothesis_class, "usage", None) and not hypothesis_class.digest
    if is_builtin and hypothesis_class.spec:
        return hypothesis_class.spec
    if not hypothesis_class.has_table:
        return None
    header = repr((hypothesis_class.size, hypothesis_class.point_listing)).encode()
    return hashlib.sha256(header + np.packbits(hypothesis_class.table().T).tobytes()).hexdigest()


@cache
def _hash_solver_sources() -> str:
    """Is part of every key, so that a change to the code invalidates the cached results."""
    root = Path(__file__).parent.parent
    return hash_sources(*(root / name for name in ("solver", "classes", "losses", "common")))


def hash_sources(*directories: Path) -> str:
    """Returns a hash of the Python files in `directories`, ignoring location and line endings."""
    sources = sorted(
        (path.relative_to(directory).as_posix(), path.read_bytes().replace(b"\r\n", b"\n"))
        for directory in directories
        for path in directory.rglob("*.py")
        if path.is_file()
    )
    return hashlib.sha256(b"\0".join(name.encode() + code for name, code in sources)).hexdigest()
