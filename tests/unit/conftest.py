"""Unit tests run in this process alone. One that starts a process belongs in tests/integration."""

import sys

import pytest

_SPAWN_EVENTS = {"subprocess.Popen", "os.fork", "os.posix_spawn", "os.system"}
_spawned_commands = []


def _record_spawn(event, arguments):
    if event in _SPAWN_EVENTS:
        _spawned_commands.append(arguments[:2])


sys.addaudithook(_record_spawn)


@pytest.fixture(autouse=True)
def forbid_processes():
    _spawned_commands.clear()
    yield
    assert _spawned_commands == [], "a unit test started a process"
