"""Provides each game with a bot class and a scope, sharing whatever the bot cannot mutate."""

import gc
import hashlib
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from types import FunctionType, ModuleType

from mistakebound.common.errors import BadInput
from mistakebound.common.tracebacks import format_exception

from ..base import Bot
from ..loading.snapshots import SnapshotError, SnapshotPickler
from .generators import GeneratorScope
from .modules import BotFiles, ModuleScope
from .scopes import HOST_SCOPE, Scope
from .shared_state import SharedState, find_shared_state
from .variables import GlobalVariables

_SLOW_CPU_SECONDS, _SLOW_WALL_SECONDS = 0.02, 0.5
_MAX_GC_TIME_FRACTION = 0.1
ClassSelector = Callable[[ModuleType], type[Bot]]


@dataclass(eq=False)
class BotCopy:
    """A `bot_class`, and the `scope` that must be active while its code runs."""

    bot_class: type[Bot]
    scope: Scope
    is_reusable: bool = True
    """False if its import drew a random number, and is therefore valid for one seed only."""
    fingerprint: bytes | None = None
    """The hash of its shared state immediately after the import."""
    is_exclusive: bool = False
    """Whether its modules belong to one game."""

    def get_variables(self) -> GlobalVariables | None:
        """Returns the variables of its modules, or None if other games use them too."""
        modules = self.scope.modules
        return GlobalVariables(modules.modules) if modules and self.is_exclusive else None


class CopyProvider:
    """Provides copies that share `bot_class` and `modules`. `state` is their analysis."""

    has_slow_import = False
    """Whether a game may need an import that is too slow to count as part of a move."""
    is_constant = False
    """Whether the bot is one file, whose import always gives equivalent objects."""

    def __init__(self, bot_class: type[Bot], state: SharedState, modules: ModuleScope | None):
        self.original = BotCopy(bot_class, Scope(modules) if modules else HOST_SCOPE)
        self._state = state

    @property
    def is_needed(self) -> bool:
        """False if games can share the class and the process without isolation."""
        state = self._state
        return state.may_draw or state.is_mutable or self.original.scope is not HOST_SCOPE

    @property
    def is_sequential(self) -> bool:
        """Whether its games should be played one at a time."""
        return self._state.is_mutable

    def acquire(self, seed: int) -> BotCopy:
        """Returns a copy for one game, whose generators follow `seed`."""
        return self._share_modules(self.original, seed) if self._state.may_draw else self.original

    def acquire_shared(self, seed: int) -> BotCopy:
        """Returns a copy for `seed`, sharing modules if a new import would be slow."""
        return self.acquire(seed)

    def release(self, copy: BotCopy) -> None:
        """Called when the game of `copy` is over."""

    def _create_generators(self, seed: int) -> GeneratorScope | None:
        return GeneratorScope(seed) if self._state.may_draw else None

    def _share_modules(self, source: BotCopy, seed: int) -> BotCopy:
        """Returns a copy with the class and modules of `source`, and its own generators."""
        return BotCopy(source.bot_class, Scope(source.scope.modules, self._create_generators(seed)))


class ReimportingCopyProvider(CopyProvider):
    """Provides copies of a bot with mutable `state` outside `self`, by importing it again."""

    def __init__(self, importer: "BotImporter", original: BotCopy, state: SharedState) -> None:
        super().__init__(original.bot_class, state, original.scope.modules)
        self._importer, self._idle_copy = importer, original if original.is_reusable else None
        self._shared_copy: BotCopy | None = None
        self.has_slow_import = importer.is_slow
        self._record_fingerprint(original)

    @property
    def is_sequential(self) -> bool:
        return self.has_slow_import

    def acquire(self, seed: int) -> BotCopy:
        copy, self._idle_copy = self._idle_copy, None
        generators = self._create_generators(seed)
        if copy is None:
            copy = self._importer.import_copy(generators)
            self._record_fingerprint(copy)
        copy.scope, copy.is_exclusive = Scope(copy.scope.modules, generators), True
        return copy

    def acquire_shared(self, seed: int) -> BotCopy:
        if not self.has_slow_import:
            return self.acquire(seed)
        if self._shared_copy is None:
            copy = self.acquire(seed)
            if self._importer.import_count == 1 or not self._importer.is_slow:
                return copy
            self._shared_copy = copy
        return self._share_modules(self._shared_copy, seed)

    def release(self, copy: BotCopy) -> None:
        if copy.fingerprint and copy.fingerprint == _compute_fingerprint(copy):
            self._idle_copy = copy

    def _record_fingerprint(self, copy: BotCopy) -> None:
        if copy.is_reusable and self._importer.is_slow:  # Otherwise an import is cheaper.
            copy.fingerprint = _compute_fingerprint(copy)


class BotImporter:
    """Imports `files` into new modules. `select_class` finds the bot's class in the main module."""

    def __init__(self, files: BotFiles, select_class: ClassSelector) -> None:
        self._files, self._select_class, self._next_gc_time = files, select_class, 0.0
        self.import_count, self.is_slow = 0, True
        """Whether every import was slow. The first may be slow only because it loads libraries."""

    def import_copy(self, generators: GeneratorScope | None) -> BotCopy:
        """Runs the bot's files with `generators` installed. Raises BadInput."""
        self._collect_garbage()
        modules, file = ModuleScope(self._files), self._files.main_file
        main, scope = modules.create_main_module(), Scope(modules, generators)
        start_cpu, start_wall = time.thread_time(), time.monotonic()
        try:
            with scope:
                modules.run_main_module(main)
        except (Exception, SystemExit) as error:
            cause = format_exception(error, str(file))
            raise BadInput(f"{file.name} cannot be loaded: {cause}") from error
        self.import_count += 1
        is_cpu_slow = time.thread_time() - start_cpu > _SLOW_CPU_SECONDS
        self.is_slow &= is_cpu_slow or time.monotonic() - start_wall > _SLOW_WALL_SECONDS
        return BotCopy(self._select_class(main), scope, not (generators and generators.was_used))

    def _collect_garbage(self) -> None:
        """Discarded modules form cycles, and automatic collection ignores their size in bytes."""
        if self.import_count and (start := time.monotonic()) > self._next_gc_time:
            gc.collect()
            self._next_gc_time = start + (time.monotonic() - start) / _MAX_GC_TIME_FRACTION


def create_class_copies(bot_class: type[Bot]) -> CopyProvider:
    """Returns the provider for `bot_class`, which has no file to import again."""
    modules = {base.__module__ for base in bot_class.__mro__} - {"builtins"}
    own_modules = {name for name in modules if not name.startswith("mistakebound.")}
    state = find_shared_state([bot_class], own_modules | {bot_class.__module__})
    return CopyProvider(bot_class, state, None)


def create_file_copies(files: BotFiles, select_class: ClassSelector) -> CopyProvider:
    """Imports `files`, and returns the cheapest safe provider for the class from `select_class`."""
    importer = BotImporter(files, select_class)
    original = importer.import_copy(GeneratorScope(0))
    state = _find_state(original)
    if not original.is_reusable:
        state.is_mutable = state.may_draw = True
    if state.is_mutable:
        return ReimportingCopyProvider(importer, original, state)
    modules, needs_modules = original.scope.modules, files.directory or state.may_draw
    assert modules
    copies = CopyProvider(original.bot_class, state, modules if needs_modules else None)
    if not needs_modules:  # Dataclasses and type hints look up a class's module in sys.modules.
        sys.modules[original.bot_class.__module__] = modules.modules[original.bot_class.__module__]
    copies.is_constant = not (files.directory or modules.has_helpers)
    return copies


def _find_state(copy: BotCopy) -> SharedState:
    assert copy.scope.modules
    modules = copy.scope.modules.modules
    return find_shared_state(modules.values(), modules)


def _compute_fingerprint(copy: BotCopy) -> bytes | None:
    with suppress(SnapshotError, MemoryError):
        # A function's closure and defaults are listed as separate values.
        values = [id(v) if isinstance(v, FunctionType) else v for v in _find_state(copy).values]
        return hashlib.blake2b(SnapshotPickler().serialize(values)).digest()
    return None
