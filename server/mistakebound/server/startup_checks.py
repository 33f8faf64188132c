"""Rejects configurations whose damage to a course would otherwise show only in the grades."""

from mistakebound.common.errors import BadInput
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.assignments import Assignments
from mistakebound.leaderboard.store.database import get_utc_now
from mistakebound.leaderboard.tournaments.snapshot import TournamentSnapshot
from mistakebound.tournament.config_file import TournamentConfig

_SERVED_FILE_KEY = "served file"


def check_tournament_file(tournament: TournamentConfig, store: Store) -> None:
    """Rejects the built-in `tournament` for a `store` that was last served with a file.

    It would drop that course's aliases and its deadline.
    """
    if tournament.file is None and (last_file := store.get_metadata(_SERVED_FILE_KEY)):
        raise BadInput(
            f"this store was last served with {last_file}; name that file again, "
            "or give another directory as --data"
        )


def check_snapshot(snapshot: TournamentSnapshot, store: Store) -> None:
    """Rejects a `snapshot` that reopens a final released in `store`, or lacks a house opponent."""
    released_ids = Assignments(store).list_released(snapshot.assignment)
    is_released = any(arena.final and arena.id in released_ids for arena in snapshot.arenas)
    if is_released and snapshot.closes and snapshot.closes > get_utc_now():
        raise BadInput(
            "the final arenas are released, so closes cannot move into the future; "
            "for a new assignment, set opens to a time after the last one closed"
        )
    house = [entry for entry in snapshot.configured_bots if entry.house]
    for arena in (arena for arena in snapshot.arenas if arena.final or snapshot.house_only):
        roles = {entry.role for entry in house if arena.name in entry.arenas}
        if missing := {entry.role for entry in house if entry.arenas and not entry.is_data} - roles:
            raise BadInput(
                f"no house {min(missing)} plays arena {arena.name!r}, so its opponents could get "
                "no score there; add one to house (mistakebound list says who plays what)"
            )


def save_configuration(
    tournament: TournamentConfig, snapshot: TournamentSnapshot, store: Store
) -> None:
    """Saves `snapshot` in `store`, with the name of the file of `tournament`."""
    snapshot.save(store)
    if tournament.file:
        store.set_metadata(_SERVED_FILE_KEY, str(tournament.file))
