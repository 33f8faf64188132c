"""Assignments, numbered from 1. They share a store's accounts, and nothing else."""

import json
from collections.abc import Iterable

from .database import Database

NO_ASSIGNMENT = 0
"""For a local tournament. It has no submissions, extensions or released arenas."""
_CURRENT_KEY = "current assignment"


class Assignments:
    """The assignments in `database`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get_current(self) -> int:
        """Returns the number of the assignment that was served last, or 1 if none was."""
        return int(self._database.get_metadata(_CURRENT_KEY) or 1)

    def list_numbers(self) -> list[int]:
        """Returns the numbers of the stored assignments, in order."""
        rows = self._database.fetch_rows("SELECT id FROM assignments ORDER BY id")
        return [number for (number,) in rows]

    def find_snapshot_json(self, assignment: int) -> str | None:
        """Returns the stored snapshot of `assignment`, or None."""
        rows = self._database.fetch_rows("SELECT season FROM assignments WHERE id = ?", assignment)
        return rows[0][0] if rows else None

    def set_current(self, assignment: int, snapshot_json: str) -> None:
        """Stores `snapshot_json` for `assignment`, and makes that the current assignment."""
        with self._database.transaction(write=True) as db:
            db.execute("REPLACE INTO assignments VALUES (?, ?)", (assignment, snapshot_json))
            self._database.set_metadata(_CURRENT_KEY, str(assignment))

    def list_released(self, assignment: int) -> list[int]:
        """Returns the ids of the final arenas of `assignment` that are public."""
        return list(json.loads(self._database.get_metadata(f"released {assignment}") or "[]"))

    def set_released(self, assignment: int, arena_ids: Iterable[int]) -> None:
        """Makes exactly the final arenas `arena_ids` of `assignment` public."""
        self._database.set_metadata(f"released {assignment}", json.dumps(list(arena_ids)))
