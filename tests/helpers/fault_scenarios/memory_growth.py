"""Measures how the memory of a tournament or a server grows over many games."""

import statistics
from contextlib import suppress
from typing import NamedTuple

from helpers.support import (
    CLI_COMMAND,
    EXAMPLES,
    get_resident_mib,
    list_descendants,
    start_process,
    start_server,
    wait_until,
)

from .common import DATA_DIRECTORY, get_last_game_id, make_large_tournament_toml


class MemoryUsage(NamedTuple):
    """The resident memory of a process tree after a fifth of the games, and after all of them."""

    early_mib: float
    final_mib: float


def measure_tournament_memory(directory, game_count):
    """Measures a local tournament over its first `game_count` games."""
    (directory / "tournament.toml").write_text(make_large_tournament_toml(2 * game_count))
    command = [*CLI_COMMAND, "tournament", "tournament.toml", "--data", DATA_DIRECTORY]
    with start_process(command, cwd=directory) as process:
        return _measure_memory(process.pid, directory / DATA_DIRECTORY, game_count)


def measure_server_memory(directory, game_count):
    """Measures a server with two connected bots over its first `game_count` games."""
    with (
        start_server(directory, make_large_tournament_toml(game_count)) as server,
        server.connect(EXAMPLES / "copycat.py"),
        server.connect(EXAMPLES / "contrarian.py"),
    ):
        return _measure_memory(server.process.pid, directory / DATA_DIRECTORY, game_count)


def _measure_memory(pid, data_directory, game_count):
    def measure_at(game_id):
        wait_until(lambda: get_last_game_id(data_directory) >= game_id, timeout_seconds=1200)
        return statistics.median(_get_tree_mib(pid) for _ in range(5))

    return MemoryUsage(measure_at(game_count // 5), measure_at(game_count))


def _get_tree_mib(root_pid):
    total_mib = 0
    for pid in [root_pid, *list_descendants(root_pid)]:
        with suppress(OSError):  # The process has exited.
            total_mib += get_resident_mib(pid)
    return total_mib
