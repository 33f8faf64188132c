"""Reads and validates a tournament's TOML file."""

import glob
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field
from pydantic_core import to_jsonable_python

from mistakebound.arenas.loader import load_arena
from mistakebound.bots import Game
from mistakebound.bots.loading.factory import BEST_RESPONSE_USAGE
from mistakebound.bots.loading.house import list_default_house_bots, load_house_bot
from mistakebound.bots.loading.specs import (
    BestResponseSpec,
    BotSpec,
    HouseSpec,
    parse_bot_spec,
    split_spec,
)
from mistakebound.common.errors import BadInput
from mistakebound.common.file_io import parse_user_path, read_text
from mistakebound.common.settings import Settings
from mistakebound.engine.sandbox.sandboxed_process import SandboxConfig
from mistakebound.game.arena import Arena, list_entrant_roles
from mistakebound.game.data_arena import DataArena
from mistakebound.game.rules import Clock
from mistakebound.leaderboard.ranking import searches
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.assignments import NO_ASSIGNMENT, Assignments
from mistakebound.leaderboard.tournaments.fingerprint_migration import migrate_fingerprints
from mistakebound.leaderboard.tournaments.snapshot import (
    StoredArena,
    TournamentSnapshot,
    find_snapshot,
)
from mistakebound.protocol.arena_serialization import serialize_arena
from mistakebound.solver import compute_arena_value

from .arena_options import ClassArenaOptions, parse_arena_options

_DEFAULT_FILE = Path(__file__).with_name("builtin.toml")
MAX_FILE_BYTES = 2**20


def parse_timestamp(value: Any) -> datetime:
    """Parses `value`, a TOML date-time or an ISO 8601 string. It must have a time zone."""
    with suppress(ValueError):
        timestamp = datetime.fromisoformat(str(value).strip())
        if timestamp.tzinfo:
            return timestamp
    raise BadInput(f"{value} needs a date, a time and a time zone, as in 2027-03-01T17:00:00+01:00")


Timestamp = Annotated[datetime, BeforeValidator(parse_timestamp)]


class Limits(Settings):
    """The `[limits]` table of a tournament file."""

    bots: int = Field(default=4, ge=1, description="For each account.")
    submissions_per_day: int = Field(default=30, ge=1, description="In any 24 hours.")
    upload_bytes: int = Field(default=4 * 2**20, ge=1, le=2**26)
    connections: int = Field(default=4, ge=1, description="At once, for each account.")
    messages_per_second: int = Field(default=100, ge=1, description="Unsolicited messages.")
    signups_per_hour: int = Field(default=300, ge=1)
    visitors: int = Field(default=40, ge=0, description="People who play by hand at once.")
    memory: int = Field(default=1024, ge=64, le=2**20, description="MiB for a bot's process.")


class TournamentOptions(Settings):
    """The top-level keys of a tournament file."""

    name: str = ""
    assignment: int | None = Field(default=None, ge=1, le=10**9)
    repetitions: int = Field(default=10, ge=1, le=100_000)
    max_batches: int = Field(default=10, ge=1, le=1000)
    opponents: Literal["all", "house"] = "all"
    bots: list[str] = Field(default_factory=list)
    house: list[str] | None = None
    best_response_steps: int = Field(
        searches.DEFAULT_SEARCH_STEPS, ge=0, le=searches.MAX_SEARCH_STEPS
    )
    best_response_seconds: float = Field(default=searches.DEFAULT_SEARCH_SECONDS, gt=0, le=86_400)
    house_code: bool = True
    signup: Literal["closed", "open"] = "closed"
    aliases: bool | None = None
    opens: Timestamp | None = None
    closes: Timestamp | None = None
    clock: dict[str, Any] = Field(default_factory=dict)
    limits: dict[str, Any] = Field(default_factory=dict)
    arenas: list[dict[str, Any]] = Field(min_length=1, max_length=1000)


class _ArenaTable(NamedTuple):
    arena: Arena
    house_specs: list[BotSpec]
    is_final: bool
    data_file: Path | None


@dataclass(frozen=True)
class TournamentConfig:
    """A tournament file, with its arenas loaded and its bots parsed."""

    name: str
    options: TournamentOptions
    clock: Clock
    arenas: list[Arena]
    entrant_specs: list[BotSpec]
    house_specs_by_arena: dict[str, list[BotSpec]]
    limits: Limits
    final_arena_names: frozenset[str] = frozenset()
    """The names of the arenas that a server keeps secret."""
    file: Path | None = None
    """The path as the user gave it, or None for the default tournament."""
    data_files: Sequence[Path] = ()
    """The files of the data arenas, which no bot may read."""

    @property
    def house_specs(self) -> list[BotSpec]:
        """The house bots of all arenas, each once."""
        return list(dict.fromkeys(chain(*self.house_specs_by_arena.values())))

    @property
    def sandbox_config(self) -> SandboxConfig:
        """The sandbox for the entrants' files."""
        return SandboxConfig(self.options.house_code, self.limits.memory)

    @property
    def search_settings(self) -> searches.SearchSettings | None:
        """The budget of a best-response search, or None if the search is off."""
        steps, seconds = self.options.best_response_steps, self.options.best_response_seconds
        return searches.SearchSettings.create(steps, seconds)

    @property
    def open_arenas(self) -> list[Arena]:
        """The arenas that are not final."""
        return [arena for arena in self.arenas if arena.name not in self.final_arena_names]

    def get_arena(self, name: str) -> Arena:
        """Returns the arena called `name`."""
        return next(arena for arena in self.arenas if arena.name == name)

    def create_snapshot(
        self,
        store: Store,
        series: str,
        configured_entries: list[Entry],
        assignment: int = NO_ASSIGNMENT,
        allows_guests: bool = False,
    ) -> TournamentSnapshot:
        """Solves the arenas, registers them in `store` under `series`, and returns the snapshot.

        `configured_entries` are the file's bots. Only a server has an `assignment`, or
        `allows_guests`.
        """
        if earlier := find_snapshot(store, assignment):
            migrate_fingerprints(store, earlier)
        # A released final keeps its search settings, so that its grades do not change.
        released_ids = Assignments(store).list_released(assignment)
        earlier_searches = {arena.id: arena.search for arena in earlier.arenas} if earlier else {}
        arenas = []
        for arena in self.arenas:
            arena_id, search = store.register_arena(series, arena), self.search_settings
            if arena_id in released_ids:
                search = earlier_searches.get(arena_id, search)
            is_final = assignment != NO_ASSIGNMENT and arena.name in self.final_arena_names
            identity = arena_id, arena.name, arena.rules
            info = to_jsonable_python(serialize_arena(arena))
            if isinstance(arena, DataArena):
                stored = StoredArena(*identity, None, is_final, info, data=arena.description)
            else:
                stored = StoredArena(*identity, compute_arena_value(arena), is_final, info, search)
            arenas.append(stored)
        return TournamentSnapshot(
            self.name,
            arenas,
            list(map(self._set_offered_arenas, configured_entries)),
            self.options.repetitions,
            self.options.max_batches,
            house_only=self.options.opponents == "house",
            assignment=assignment,
            aliases=self.options.aliases,
            guests=allows_guests,
            opens=self.options.opens,
            closes=self.options.closes,
            clock=self.clock,
        )

    def _set_offered_arenas(self, entry: Entry) -> Entry:
        """A house bot is offered only the arenas that list it."""
        by_arena = self.house_specs_by_arena.items()
        names = (name for name, specs in by_arena for spec in specs if spec.name == entry.name)
        return replace(entry, offered=frozenset(names)) if entry.house else entry


def read_tournament(file: Path | None, trust: bool = False) -> TournamentConfig:
    """Reads `file`: a path, the name of a built-in tournament, or None for the default one.

    The file may list `exec:` bots only with `trust`. Raises BadInput with the error's location.
    """
    path = parse_user_path(file or _DEFAULT_FILE)
    builtin_names = {builtin.stem for builtin in _DEFAULT_FILE.parent.glob("*.toml")}
    if not path.is_file() and str(path) in builtin_names:
        path = _DEFAULT_FILE.with_stem(str(path))
    text = read_text(path, MAX_FILE_BYTES)
    with _prefix_errors(path.name):
        try:
            options = TournamentOptions.from_json(tomllib.loads(text))
        except BadInput:
            raise
        except (ValueError, RecursionError) as error:
            raise BadInput(f"not valid TOML: {error}") from None
        with _prefix_errors("[clock]"):
            clock = Clock.from_json(options.clock)
        with _prefix_errors("[limits]"):
            limits = Limits.from_json(options.limits)
        tables = _read_arenas(options, path.parent)
        arenas = [table.arena for table in tables]
        finals = frozenset(table.arena.name for table in tables if table.is_final)
        if finals and not (options.closes and len(finals) < len(arenas)):
            raise BadInput("final arenas need closes, and an arena that is not final")
        if options.opens and options.closes and options.opens >= options.closes:
            raise BadInput("opens must come before closes")
        with _prefix_errors("bots"):
            specs = [spec for bot in options.bots for spec in _expand_glob(bot, path.parent, trust)]
    return TournamentConfig(
        name=options.name or path.stem,
        options=options,
        clock=clock,
        arenas=arenas,
        entrant_specs=specs,
        house_specs_by_arena={table.arena.name: table.house_specs for table in tables},
        limits=limits,
        final_arena_names=finals,
        file=file,
        data_files=[table.data_file for table in tables if table.data_file],
    )


@contextmanager
def _prefix_errors(location: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{location}: {error}") from error


def _read_arenas(options: TournamentOptions, directory: Path) -> list[_ArenaTable]:
    with _prefix_errors("house"):
        house_specs = None if options.house is None else _parse_house_specs(options.house)
    tables: dict[str, _ArenaTable] = {}
    for number, values in enumerate(options.arenas, 1):
        with _prefix_errors(f"arena {values.get('name', number)!r}"):
            # TOML assigns a key to the table above it, even if it was meant for the top level.
            if stray := (values.keys() & TournamentOptions.model_fields.keys()) - {"name", "house"}:
                raise BadInput(f"{min(stray)!r} belongs at the top, before the first [[arenas]]")
            table = _read_arena(values, directory, house_specs)
            if (name := table.arena.name) in tables:
                raise BadInput(f"two arenas are called {name!r}; give each its own name")
            tables[name] = table
    on_data = [table for table in tables.values() if table.data_file]
    for final, other in product(on_data, repeat=2):
        if final.is_final and not other.is_final and _shares_data(final, other):
            raise BadInput(
                f"arena {other.arena.name!r} would publish data of the final arena "
                f"{final.arena.name!r}; give the final its own file, with other rows"
            )
    return list(tables.values())


def _shares_data(first: _ArenaTable, second: _ArenaTable) -> bool:
    """Returns whether two data arenas play equal values, or a common column of one file."""
    assert isinstance(first.arena, DataArena) and isinstance(second.arena, DataArena)
    assert first.data_file and second.data_file
    a, b = first.arena.description, second.arena.description
    common_columns = {a.label, *a.columns} & {b.label, *b.columns} - {None}
    is_same_file = first.data_file.samefile(second.data_file)
    return a.digest == b.digest or (is_same_file and bool(common_columns))


def _read_arena(
    values: dict[str, Any], directory: Path, house_specs: list[BotSpec] | None
) -> _ArenaTable:
    """`house_specs` is the tournament's own list, if it has one."""
    options, data_file = parse_arena_options(values), None
    if isinstance(options, ClassArenaOptions):
        arena = load_arena(options.create_rules(), options.name, directory)
    else:
        from .data_arenas import load_data_arena

        data_file = parse_user_path(options.data, directory)
        arena = load_data_arena(options, data_file)
    if options.house is not None:
        house_specs = _parse_house_specs(options.house)
        for spec in (spec for spec in house_specs if isinstance(spec, HouseSpec)):
            if load_house_bot(spec.house).role not in list_entrant_roles(arena.rules):
                raise BadInput(f"the data is the only adversary, so house cannot list {spec.name}")
    elif house_specs is None:
        game, names = Game(arena.without_data), list_default_house_bots()
        house_specs = _parse_house_specs(n for n in names if load_house_bot(n).is_default(game))
    return _ArenaTable(arena, house_specs, options.final, data_file)


def _parse_house_specs(names: Iterable[str]) -> list[BotSpec]:
    specs = [parse_bot_spec(name) for name in names]
    for spec in specs:
        if isinstance(spec, BestResponseSpec):
            raise BadInput(BEST_RESPONSE_USAGE)
        if not isinstance(spec, HouseSpec):
            raise BadInput(f"{spec.name!r} is not a house bot; list it under bots")
    return specs


def _expand_glob(bot: str, directory: Path, trust: bool) -> list[BotSpec]:
    """Returns the specs that `bot`, an item of `bots`, names relative to `directory`."""
    if bot.strip().startswith("exec:"):
        if trust:
            return [parse_bot_spec(bot, directory)]
        raise BadInput(f"{bot!r} runs a command, which a tournament file may do only with --trust")
    pattern, options = split_spec(bot)
    if not glob.has_magic(pattern) or parse_user_path(pattern, directory).exists():
        return [parse_bot_spec(bot, directory)]
    # Path.glob rejects an absolute pattern.
    paths = glob.glob(pattern, root_dir=directory, recursive=True)  # noqa: PTH207
    if not (paths := sorted(path for path in paths if "__pycache__" not in path)):
        raise BadInput(f"no file matches {pattern!r} in {directory.resolve()}")
    return [parse_bot_spec(f"{directory.resolve() / path}:{options}") for path in paths]
