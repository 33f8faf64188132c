"""Moves arenas that are stored under the hash of their class file to the hash of their table."""

from mistakebound.classes.specs import get_class_file
from mistakebound.protocol.table_serialization import compute_table_fingerprint

from ..store import Store
from .snapshot import TournamentSnapshot


def migrate_fingerprints(store: Store, snapshot: TournamentSnapshot) -> None:
    """Updates the arenas of `snapshot` in `store` from its tables, not from the class files."""
    for arena in snapshot.arenas:
        if arena.info["table"] and get_class_file(arena.rules.spec):
            fingerprint = compute_table_fingerprint(arena.rules, arena.info["table"])
            store.set_fingerprint(arena.id, fingerprint)
