"""The disk cache: damaged entries, and what its paths disclose."""

import os
import time
from pathlib import Path

import pytest
from helpers.support import linux_only
from numba import njit

from mistakebound.classes import Table, load_class
from mistakebound.engine.sandbox import self_test
from mistakebound.engine.sandbox.sandboxed_process import SandboxConfig
from mistakebound.solver import Bounds
from mistakebound.solver.cache import CacheEntry, get_or_compute, open_cache_directory
from mistakebound.solver.numba_cache import compile_with_cache

VALUE = Bounds(3.955215, 3.955215)


@pytest.fixture
def cache_root(tmp_path, monkeypatch):
    monkeypatch.setenv("MISTAKEBOUND_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(self_test, "_problems", {})
    return tmp_path / "cache"


def write_entry(spec="experts:4", value=VALUE):
    existing = set(open_cache_directory().iterdir())
    (entry := CacheEntry(load_class(spec), "value")).write(value)
    (path,) = set(open_cache_directory().iterdir()) - existing
    return entry, path


def test_a_damaged_entry_is_discarded(cache_root):
    entry, path = write_entry()
    content = path.read_bytes()
    assert entry.read() == VALUE
    flipped = [content[:i] + bytes([b ^ 1]) + content[i + 1 :] for i, b in enumerate(content)]
    truncated = [content[:length] for length in range(len(content))]
    other_entry = write_entry("experts:5", Bounds(1, 1))[1].read_bytes()
    for damaged in [*flipped, *truncated, content + b"\0", other_entry]:
        path.write_bytes(damaged)
        assert entry.read() is None
        assert not path.exists()


def test_an_entrys_path_cannot_be_computed_from_its_key(cache_root, monkeypatch):
    first = write_entry()[1].relative_to(cache_root)
    monkeypatch.setenv("MISTAKEBOUND_CACHE", str(other_root := cache_root.with_name("other")))
    write_entry()
    assert not (other_root / first).exists()


def test_entries_at_computable_paths_are_deleted(cache_root):
    (cache_root / "answers").mkdir(parents=True)
    (exposed := cache_root / "answers" / ("a" * 64)).touch()
    open_cache_directory()
    assert not exposed.exists()


@linux_only
async def test_no_guessable_path_changes_once_bots_can_run(cache_root):
    def stat_guessable_paths():
        stats = map(os.stat, (cache_root, cache_root / "answers"))
        return [(stat.st_mtime_ns, stat.st_nlink, stat.st_size) for stat in stats]

    assert await self_test.find_sandbox_problem(SandboxConfig()) is None
    before = stat_guessable_paths()
    write_entry()
    assert stat_guessable_paths() == before


@linux_only
async def test_the_self_test_fails_if_a_bot_can_list_the_cache(cache_root, monkeypatch):
    monkeypatch.setattr(self_test, "open_cache_directory", lambda: Path(pytest.__file__))
    assert "a bot could read files in" in await self_test.find_sandbox_problem(SandboxConfig())


def double(x):
    return 2 * x


def test_compiled_code_is_one_checked_entry(cache_root):
    def count_cache_hits():
        kernel = compile_with_cache(lambda cache: njit("i8(i8)", cache=cache)(double), "double")
        assert kernel(21) == 42
        assert Path(kernel.stats.cache_path).is_relative_to(open_cache_directory())
        return len(kernel.stats.cache_hits)

    assert [count_cache_hits(), count_cache_hits()] == [0, 1]
    (entry,) = open_cache_directory().iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"double", b"treble"))
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


def test_a_slow_result_is_cached_by_content_and_recomputed_if_corrupt(tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "MISTAKEBOUND_CACHE", str(tmp_path))
    calls = []

    def get_size(rows, key="size"):
        def compute():
            time.sleep(0.06)
            calls.append(key)
            return len(rows)

        return get_or_compute(Table(rows), key, compute)

    assert [
        get_size([[0], [1]]),
        get_size([[0], [1]]),
        get_size([[0]]),
        get_size([[0]], "again"),
    ] == [2, 2, 1, 1]
    assert calls == ["size", "size", "again"]
    for entry in open_cache_directory().iterdir():
        entry.write_bytes(b"corrupt")
    assert get_size([[0], [1]]) == 2
    monkeypatch.setitem(os.environ, "MISTAKEBOUND_CACHE", str(entry / "below a file"))
    assert get_size([[0], [1]]) == 2
