"""The configuration of a tournament. It is stored, so that a store alone gives the standings."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from pydantic_core import from_json, to_json

from mistakebound.common.errors import BadInput
from mistakebound.game.data_arena import DataDescription
from mistakebound.game.rules import Clock, Rules
from mistakebound.solver import Bounds

from ..ranking.entries import Entry
from ..ranking.pairings import Pairing, Pairings
from ..ranking.searches import SearchSettings
from ..ranking.standings import ArenaStandings
from ..store import Store
from ..store.assignments import NO_ASSIGNMENT, Assignments

_LOCAL_SNAPSHOT_KEY = "local season"


@dataclass(frozen=True)
class StoredArena:
    """An arena with its `id` in the store and the bounds on its `value`."""

    id: int
    name: str
    rules: Rules
    value: Bounds | None
    """None for a data arena."""
    final: bool
    info: dict[str, Any]
    """The JSON that describes the arena to a bot."""
    search: SearchSettings | None = None
    """None if the best-response search is disabled."""
    data: DataDescription | None = None

    @property
    def is_secret(self) -> bool:
        """Whether its games and logs stay private even after a release."""
        return bool(self.data and self.data.is_secret)


@dataclass(frozen=True)
class TournamentSnapshot:
    """The settings, arenas and configured bots of one assignment or local tournament."""

    name: str
    arenas: list[StoredArena]
    configured_bots: list[Entry]
    """The house bots and the bots of the tournament file."""
    repetitions: int
    max_batches: int
    house_only: bool
    assignment: int = NO_ASSIGNMENT
    aliases: bool | None = None
    """With None, only the accounts from a roster appear under their aliases."""
    guests: bool = False
    """Whether bots need no token while there are no accounts."""
    opens: datetime | None = None
    closes: datetime | None = None
    clock: Clock | None = None
    """None in a store that did not record it."""

    @cached_property
    def open_arena_names(self) -> frozenset[str]:
        return frozenset(arena.name for arena in self.arenas if not arena.final)

    def rank_arena(
        self,
        arena: StoredArena,
        entries: Iterable[Entry],
        pairings: Pairings,
        previous: ArenaStandings | None = None,
    ) -> ArenaStandings:
        """Ranks `entries` in `arena` from `pairings`, reusing the unchanged rows of `previous`."""
        options = self.house_only, previous, arena.search, arena.data
        return ArenaStandings(arena.name, arena.rules, arena.value, entries, pairings, *options)

    def get_next_batch(self, pairing: Pairing | None) -> range:
        """Returns the next game numbers of `pairing`; empty once it has had `max_batches`."""
        first = pairing.next_number if pairing else 0
        return range(first, min(first + self.repetitions, self.repetitions * self.max_batches))

    def save(self, store: Store) -> None:
        """Writes the snapshot to `store`, and makes its assignment the current one."""
        text = to_json(_serialize_snapshot(self)).decode()
        if self.assignment == NO_ASSIGNMENT:
            store.set_metadata(_LOCAL_SNAPSHOT_KEY, text)
        else:
            Assignments(store).set_current(self.assignment, text)


def find_snapshot(store: Store, assignment: int) -> TournamentSnapshot | None:
    """Returns the snapshot of `assignment` in `store`; for NO_ASSIGNMENT, the last local one."""
    if assignment == NO_ASSIGNMENT:
        text = store.get_metadata(_LOCAL_SNAPSHOT_KEY)
    else:
        text = Assignments(store).find_snapshot_json(assignment)
    return _parse_snapshot(from_json(text)) if text else None


def load_snapshot(store: Store, assignment: int | None = None) -> TournamentSnapshot:
    """Returns the snapshot of `assignment` in `store`, or raises BadInput.

    The default is the current assignment or, if there is none, the last local tournament.
    """
    assignments = Assignments(store)
    numbers = assignments.list_numbers()
    if assignment is None:
        assignment = assignments.get_current() if numbers else NO_ASSIGNMENT
    if snapshot := find_snapshot(store, assignment):
        return snapshot
    if available := ", ".join(map(str, numbers)):
        raise BadInput(f"the store has no assignment {assignment}; it has {available}")
    raise BadInput("nothing has been played in this store; run serve or tournament on it first")


# The stored form. Its keys must not change, and a key read with `get` is absent in old stores.


def _serialize_snapshot(snapshot: TournamentSnapshot) -> dict[str, Any]:
    return {
        "name": snapshot.name,
        "arenas": [_serialize_arena(arena) for arena in snapshot.arenas],
        "lineup": [_serialize_entry(entry) for entry in snapshot.configured_bots],
        "repetitions": snapshot.repetitions,
        "max_batches": snapshot.max_batches,
        "house_only": snapshot.house_only,
        "assignment": snapshot.assignment,
        "aliases": snapshot.aliases,
        "guests": snapshot.guests,
        "opens": snapshot.opens,
        "closes": snapshot.closes,
        "clock": snapshot.clock,
    }


def _parse_snapshot(data: dict[str, Any]) -> TournamentSnapshot:
    return TournamentSnapshot(
        name=data["name"],
        arenas=[_parse_arena(arena) for arena in data["arenas"]],
        configured_bots=[_parse_entry(entry) for entry in data["lineup"]],
        repetitions=data["repetitions"],
        max_batches=data["max_batches"],
        house_only=data["house_only"],
        assignment=data.get("assignment", NO_ASSIGNMENT),
        aliases=data.get("aliases"),
        guests=data["guests"],
        opens=data["opens"] and datetime.fromisoformat(data["opens"]),
        closes=data["closes"] and datetime.fromisoformat(data["closes"]),
        clock=Clock.model_validate(data["clock"]) if data.get("clock") else None,
    )


def _serialize_arena(arena: StoredArena) -> dict[str, Any]:
    value = arena.value and {"lower": arena.value.lower, "upper": arena.value.upper}
    search = arena.search and {"steps": arena.search.steps, "seconds": arena.search.seconds}
    data = {"id": arena.id, "name": arena.name, "rules": arena.rules, "value": value}
    data |= {"data": arena.data.as_json()} if arena.data else {}
    return data | {"final": arena.final, "info": arena.info, "search": search}


def _parse_arena(data: dict[str, Any]) -> StoredArena:
    value, search = data["value"] and _parse_bounds(**data["value"]), data.get("search")
    search = SearchSettings(search["steps"], search["seconds"]) if search else None
    identity = data["id"], data["name"], Rules.model_validate(data["rules"])
    description = DataDescription.from_json(data["data"]) if "data" in data else None
    return StoredArena(*identity, value, data["final"], data["info"], search, description)


def _parse_bounds(lower: float, upper: float | None) -> Bounds:
    return Bounds(float(lower), None if upper is None else float(upper))


def _serialize_entry(entry: Entry) -> dict[str, Any]:
    identity = {"name": entry.name, "version": entry.version, "role": entry.role}
    arenas = {"arenas": entry.arenas, "heuristic": entry.heuristic, "offered": entry.offered}
    return {**identity, "house": entry.house, "away": entry.away, "alias": entry.alias, **arenas}


def _parse_entry(data: dict[str, Any]) -> Entry:
    identity = data["name"], data["version"], data["role"]
    arenas, heuristic = frozenset(data["arenas"]), frozenset(data["heuristic"])
    offered = None if data.get("offered") is None else frozenset(data["offered"])
    return Entry(*identity, data["house"], arenas, data["away"], heuristic, data["alias"], offered)
