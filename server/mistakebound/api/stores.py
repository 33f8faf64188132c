"""An organiser's operations on a server's store, whether or not the server is running."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mistakebound.leaderboard.export import store_export
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.tournaments import participants
from mistakebound.leaderboard.tournaments.snapshot import load_snapshot


def release_finals(data_directory: Path, assignment: int | None = None) -> list[str]:
    """Makes the final arenas of `assignment` in `data_directory` public. Returns their names."""
    with Store(data_directory, "edit") as store:
        arenas = participants.release_finals(store, load_snapshot(store, assignment))
    return [arena.name for arena in arenas]


def export_store(
    data_directory: Path,
    output_directory: Path,
    include_finals: bool = False,
    max_replays: int = 1000,
    assignment: int | None = None,
) -> Mapping[str, Any]:
    """Writes the results in `data_directory` to `output_directory`, and returns a summary.

    Args:
        include_finals: Whether to include final arenas that are not released.
        max_replays: The number of games that get a replay in the report.
        assignment: The assignment to export; by default, the one that was served last.
    """
    with Store(data_directory, "edit") as store:
        options = include_finals, max_replays, assignment
        return store_export.export_store(store, output_directory, *options)


def back_up_store(data_directory: Path, output_directory: Path) -> None:
    """Writes a consistent copy of the store in `data_directory` to `output_directory`."""
    with Store(data_directory, "edit") as store:
        store.back_up(output_directory)
