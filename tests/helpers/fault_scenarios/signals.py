"""Sends SIGINT and SIGTERM to commands while they play games."""

import signal
import subprocess
import time
from typing import NamedTuple

from helpers.support import CLI_COMMAND, list_descendants, start_process, wait_until

from .common import DATA_DIRECTORY, get_last_game_id, make_large_tournament_toml, wait_for_exit

TOURNAMENT_ARGUMENTS = ["tournament", "tournament.toml", "--seed", 1, "--workers", 2]
ARGUMENTS_BY_COMMAND = {
    "tournament": [*TOURNAMENT_ARGUMENTS, "--data", DATA_DIRECTORY],
    "serve": ["serve", "tournament.toml", "--port", 0],
    "compare": ["compare", "--class", "experts:9", "--agnostic", "--rounds", 9999, "--workers", 2],
}


class Shutdown(NamedTuple):
    """How one command reacted to one signal."""

    command: str
    signal_name: str
    stderr: str
    orphan_pids: list
    seconds: float
    """From the signal until the last process of the tree exited."""


def interrupt_commands(directory, commands, game_count):
    """Runs each of `commands` once for each signal, and returns a Shutdown for each run.

    The commands share one store in `directory`, and a tournament of about `game_count` games.
    """
    (directory / "tournament.toml").write_text(make_large_tournament_toml(game_count))
    return [
        _interrupt_command(directory, command, signal_number)
        for command in commands
        for signal_number in (signal.SIGINT, signal.SIGTERM)
    ]


def _interrupt_command(directory, command, signal_number):
    def is_playing():
        has_progress = command == "compare" or get_last_game_id(data_directory) > initial_game_id
        return has_progress and len(list_descendants(process.pid)) > 1

    data_directory = directory / DATA_DIRECTORY
    initial_game_id = get_last_game_id(data_directory)
    command_line = [*CLI_COMMAND, *ARGUMENTS_BY_COMMAND[command]]
    with start_process(command_line, cwd=directory, stderr=subprocess.PIPE) as process:
        wait_until(is_playing)
        descendant_pids, start_time = list_descendants(process.pid), time.monotonic()
        process.send_signal(signal_number)
        _, stderr = process.communicate(timeout=20)
        orphan_pids = wait_for_exit(descendant_pids)
        seconds = time.monotonic() - start_time
    return Shutdown(command, signal_number.name, stderr, orphan_pids, seconds)
