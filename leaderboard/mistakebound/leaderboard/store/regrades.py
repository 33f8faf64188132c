"""Voids stored results, so that their pairings are due again. No game is deleted."""

from collections.abc import Callable

from mistakebound.game.failures import BotFailure

from .database import Database, parse_failure
from .games import PAIRING_CONDITION


def void_forfeited_pairings(
    database: Database, arena_id: int, is_excused: Callable[[BotFailure], bool]
) -> None:
    """Voids each pairing of `arena_id` in `database` that has a forfeit which `is_excused`."""
    forfeits = """
        SELECT DISTINCT arena, learner, adversary, failure FROM games
        WHERE arena = ? AND forfeit_by IS NOT NULL"""
    with database.transaction(write=True) as db:
        rows = database.fetch_rows(forfeits, arena_id)
        for key in {row[:3] for row in rows if is_excused(parse_failure(row[3]))}:
            _void_pairing(database, key)
        query = "SELECT rowid, failure FROM logs WHERE arena = ? AND forfeited"
        logs = database.fetch_rows(query, arena_id)
        stale = [(rowid,) for rowid, failure in logs if is_excused(parse_failure(failure))]
        db.executemany("DELETE FROM logs WHERE rowid = ?", stale)


def _void_pairing(database: Database, key: tuple[int, int, int]) -> None:
    """Moves its games to a copy of the arena that no snapshot lists, and deletes its search."""
    copy_arena = f"""
        INSERT INTO arenas
        SELECT NULL, 'void from game ' || (SELECT min(id) FROM games WHERE {PAIRING_CONDITION}),
            name, fingerprint, rules
        FROM arenas WHERE id = ?"""
    copy_id = database.execute(copy_arena, *key, key[0])
    database.execute(f"UPDATE games SET arena = ? WHERE {PAIRING_CONDITION}", copy_id, *key)
    for table in ("pairings", "searches"):
        database.execute(f"DELETE FROM {table} WHERE {PAIRING_CONDITION}", *key)
