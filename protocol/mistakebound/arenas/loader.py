"""Loads an arena's hypothesis class, here and in each process that the arena is sent to."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mistakebound.classes import Table, load_class
from mistakebound.classes.specs import get_class_file
from mistakebound.common.digests import compute_digest
from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Rules
from mistakebound.protocol.table_serialization import compute_table_fingerprint, serialize_table

from .import_hash import hash_imports


def load_arena(rules: Rules, name: str = "", directory: Path = Path()) -> Arena:
    """Returns the arena `name` with `rules`. A class file's path is relative to `directory`."""
    file = get_class_file(rules.spec, directory)
    hypothesis_class = load_class(rules.spec, directory)
    return LoadedArena.create(hypothesis_class, rules, name, file and file.absolute())


class LoadedArena(Arena):
    """An arena that is pickled by reference, so that each worker loads and caches its class."""

    @cached_property
    def fingerprint(self) -> str:
        if not self.file:
            return self.source_fingerprint
        if self.hypothesis_class.has_table:
            return compute_table_fingerprint(self.rules, serialize_table(self.hypothesis_class))
        return compute_digest(f"{self.source_fingerprint}{hash_imports(self.file)}".encode())

    def __reduce__(self) -> tuple[Any, ...]:
        loaded = self.hypothesis_class
        if loaded.digest and not self.file:  # A plug-in's class is built once, and sent as a table.
            cells = loaded.table().tobytes()
            return _restore_table, (self.name, self.rules, loaded.digest, loaded.size, cells)
        return _reload_arena, (self.name, self.rules, self.file, self.fingerprint)


@lru_cache(maxsize=64)
def _reload_arena(name: str, rules: Rules, file: Path | None, fingerprint: str) -> Arena:
    arena = LoadedArena.create(load_class(str(file) if file else rules.spec), rules, name, file)
    if arena.fingerprint != fingerprint:
        raise BadInput(f"{file} changed while it was being played")
    return arena


@lru_cache(maxsize=64)
def _restore_table(name: str, rules: Rules, digest: str, row_count: int, cells: bytes) -> Arena:
    table = Table(np.frombuffer(cells, np.uint8).reshape(row_count, -1))
    table.spec, table.digest = rules.spec, digest
    return LoadedArena.create(table, rules, name)
