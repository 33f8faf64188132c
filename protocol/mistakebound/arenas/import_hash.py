"""Hashes a class file together with the sibling modules that it imports."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mistakebound.common.digests import compute_digest


def hash_imports(path: Path) -> str:
    """Returns a digest of the file `path` and of the sibling modules that it imports."""
    directory, files = path.resolve().parent, [path.resolve()]
    for file in files:  # The list grows during the loop, so indirect imports are included.
        for name in _list_imported_names(file):
            sources = [*directory.glob(f"{name}.py"), *sorted((directory / name).rglob("*.py"))]
            files += [source for source in sources if source not in files]
    return compute_digest(b"\0".join(file.read_bytes() for file in files))


def _list_imported_names(file: Path) -> Iterator[str]:
    """Yields the top-level names that `file` imports. A package is hashed as a whole."""
    with suppress(SyntaxError, ValueError):  # A package may contain a broken, unused file.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
