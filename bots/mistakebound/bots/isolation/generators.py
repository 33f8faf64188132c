"""One game's copy of the global random generators, and of the entropy that seeds new ones."""

import random
import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mistakebound.game import seeds

from .modules import list_library_directories

_seed_from_system = random.Random.seed


class GeneratorState(NamedTuple):
    """The states of the global generators of `random` and `numpy.random`."""

    python: Any
    numpy: Any

    @classmethod
    def capture(cls) -> "GeneratorState":
        """Returns the current states."""
        legacy_state: Any = np.random.get_state()
        name, key, *rest = legacy_state
        return cls(random.getstate(), (name, key.tolist(), *rest))  # A list is quicker to restore.

    def restore(self) -> None:
        """Sets both global generators to these states."""
        random.setstate(self.python)
        np.random.set_state(self.numpy)


class GeneratorScope:
    """While installed, `seed` determines the global generators and any new unseeded generator."""

    def __init__(self, seed: int) -> None:
        self._seed, self._entropy_count, self._module_count = seed, 0, 0
        self._initial_state: GeneratorState | None = None
        self._state: GeneratorState | None = None
        self._outer_sources: tuple[Any, ...] = ()

    @property
    def was_used(self) -> bool:
        """Whether any generator was drawn from or seeded, up to the last `uninstall`."""
        return self._entropy_count > 0 or self._state != self._initial_state

    def install(self) -> None:
        """Replaces the global generator states and the entropy sources with this scope's."""
        if self._state:
            self._state.restore()
        else:
            random.seed(seeds.derive_seed(self._seed, "random"))
            np.random.seed(list(seeds.derive_seed(self._seed, "numpy").to_bytes(16)))
            self._state = self._initial_state = GeneratorState.capture()
        _installed_scopes.append(self)
        self._module_count = len(sys.modules)
        self._outer_sources = _swap_entropy_sources(_seed_generator, _seed_global, _draw_entropy)

    def uninstall(self) -> None:
        """Saves the generator states, and restores the previous entropy sources."""
        _installed_scopes.remove(self)
        _swap_entropy_sources(*self._outer_sources)
        self._state = GeneratorState.capture()

    def draw_entropy(self) -> int:
        """Returns the next value derived from the seed, or true entropy during a library import.

        Only the first game in a process imports a library, so that must not advance the sequence.
        """
        new_modules = [*sys.modules.values()] if len(sys.modules) > self._module_count else []
        if any(map(_is_loading_library, new_modules[self._module_count :])):
            return seeds.generate_seed()
        self._entropy_count += 1
        return seeds.derive_seed(self._seed, "entropy", self._entropy_count)


_installed_scopes: list[GeneratorScope] = []


def _draw_entropy(bit_count: int) -> int:
    """A bot may keep a reference to a function that calls this, and use it in another scope."""
    entropy = _installed_scopes[-1].draw_entropy() if _installed_scopes else seeds.generate_seed()
    return entropy % (1 << bit_count)


def _seed_generator(generator: random.Random, a: Any = None, version: int = 2) -> None:
    _seed_from_system(generator, _draw_entropy(128) if a is None else a, version)


_seed_global = partial(_seed_generator, random.random.__self__)  # type: ignore[attr-defined]


def _is_loading_library(module: object) -> bool:
    """Returns whether `module` is installed as a library, and its import has not yet finished."""
    spec: Any = getattr(module, "__dict__", {}).get("__spec__")
    is_loading = getattr(spec, "_initializing", False)  # importlib sets it while the module runs.
    return is_loading and str(spec.origin).startswith(list_library_directories())


def _swap_entropy_sources(*sources: Any) -> tuple[Any, ...]:
    """Replaces the three functions that read the system's entropy, and returns the old ones."""
    python: Any = random
    numpy: Any = np.random.bit_generator
    previous = python.Random.seed, python.seed, numpy.randbits
    python.Random.seed, python.seed, numpy.randbits = sources
    return previous
