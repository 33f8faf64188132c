"""Stores Numba's cache files in one entry of the solver's cache.

Numba's own cache has no checksum, and its file names would reveal to a bot that a search ran.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from .cache import CacheEntry, open_cache_directory

Compiled = TypeVar("Compiled")


def compile_with_cache(compile_kernel: Callable[[bool], Compiled], key: object) -> Compiled:
    """Returns the result of `compile_kernel`, with Numba's cache redirected to the solver's.

    `compile_kernel` takes the value for Numba's `cache` option, and must compile eagerly. `key`
    identifies the kernel, and any source of it outside the solver.
    """
    import numba

    config = vars(numba.config)
    original_directory = config["CACHE_DIR"]
    entry = CacheEntry[dict[str, bytes]](None, (numba.__version__, sys.version, __file__, key))
    try:
        with TemporaryDirectory(dir=open_cache_directory()) as directory:
            _write_files(Path(directory), stored := entry.read() or {})
            config["CACHE_DIR"] = directory
            compiled = compile_kernel(True)
            if (files := _read_files(Path(directory))) != stored:
                entry.write(files)
            return compiled
    except OSError:  # The cache cannot be written, as in the sandbox.
        return compile_kernel(False)
    finally:
        config["CACHE_DIR"] = original_directory


def _write_files(directory: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def _read_files(directory: Path) -> dict[str, bytes]:
    paths = filter(Path.is_file, directory.rglob("*"))
    return {str(path.relative_to(directory)): path.read_bytes() for path in paths}
