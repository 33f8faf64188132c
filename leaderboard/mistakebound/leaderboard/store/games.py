"""Stores and queries game records. A game is committed atomically, and its moves never change."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes.points import ArrayPoints
from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena
from mistakebound.game.data_arena import DataArena, pack_rows, unpack_rows
from mistakebound.game.record import Forfeit, Moves, Outcome, Participant, Record
from mistakebound.game.rules import Role, Rules

from ..json_types import OutcomeJson, Timestamp, serialize_outcome
from ..ranking.entries import Entry, Pair
from ..ranking.pairings import GameScore, Pairing
from ..ranking.searches import SearchSummary
from .database import Database, StoreError, parse_failure, serialize_failure, serialize_timestamp

FINAL_ID_OFFSET = 10**12
"""Final games are numbered from here, so that gaps in the public ids do not reveal them."""

_FROM_GAMES = """
    FROM games CROSS JOIN arenas ON arenas.id = arena
    CROSS JOIN bots AS l ON l.id = learner CROSS JOIN bots AS a ON a.id = adversary
"""
PAIRING_CONDITION = "arena = ? AND learner = ? AND adversary = ?"
_INSERT_GAME = f"INSERT INTO games VALUES ({', '.join('?' * 15)})"
_OUTCOME_COLUMNS = "loss, regret, score, forfeit_by, failure"


class PackedGame(NamedTuple):
    """A record as the last columns of its row, in order. The workers serialize their own."""

    number: int
    round_count: int
    score: float
    forfeit_by: Role | None
    failure: str | None
    loss: float
    regret: float
    learner_seed: str
    adversary_seed: str
    moves: bytes

    @classmethod
    def from_record(cls, number: int, record: Record) -> Self:
        """Serializes `record`, which is the game `number` of its pairing."""
        outcome, moves = record.outcome, record.moves
        if record.rules.dataset:  # The store has one copy of the points for all games.
            moves = replace(moves, points=())
        forfeit = outcome.forfeit
        by, failure = (forfeit.by, serialize_failure(forfeit.failure)) if forfeit else (None, None)
        result = outcome.score, by, failure, outcome.loss, outcome.regret
        seeds = f"{record.learner.seed:032x}", f"{record.adversary.seed:032x}"
        return cls(number, len(moves.labels), *result, *seeds, moves.to_bytes())

    @property
    def game_score(self) -> GameScore:
        return GameScore(self.number, self.round_count, self.score, self.forfeit_by)


class GameSummaryJson(OutcomeJson):
    """A game without its moves."""

    id: int
    arena: str
    learner: str
    learner_version: str
    adversary: str
    adversary_version: str
    finished: Timestamp
    rounds: int


class GameSummary(NamedTuple):
    """A game without its moves."""

    id: int
    arena: str
    learner: str
    learner_version: str
    adversary: str
    adversary_version: str
    finished: str
    rounds: int
    outcome: Outcome

    def as_json(self) -> GameSummaryJson:
        """Returns the served and exported form."""
        return {
            "id": self.id,
            "arena": self.arena,
            "learner": self.learner,
            "learner_version": self.learner_version,
            "adversary": self.adversary,
            "adversary_version": self.adversary_version,
            "finished": self.finished,
            "rounds": self.rounds,
            **serialize_outcome(self.outcome),
        }


class StoredSearch(NamedTuple):
    """The result of a best-response search."""

    summary: SearchSummary
    policy: bytes
    """Opaque to the store. The search package serializes and parses it."""


class Store(Database):
    """The database, with the queries on arenas, bots, games and searches."""

    def register_arena(self, series: str, arena: Arena) -> int:
        """Returns the id of `arena` in `series`, and inserts it if it is new.

        Games count together within a series: an assignment, or one seeded tournament.
        """
        key = series, arena.name, arena.fingerprint
        condition = "series = ? AND name = ? AND fingerprint = ?"
        with self.transaction(write=True) as db:
            # An old store may have the arena under the hash of its class file.
            update = f"UPDATE OR IGNORE arenas SET fingerprint = ? WHERE {condition}"
            db.execute(update, (arena.fingerprint, series, arena.name, arena.source_fingerprint))
            rules = arena.rules.model_dump_json()
            db.execute("INSERT OR IGNORE INTO arenas VALUES (NULL, ?, ?, ?, ?)", (*key, rules))
            arena_id = int(self.fetch_value(f"SELECT id FROM arenas WHERE {condition}", *key))
            if isinstance(arena, DataArena):
                row = arena_id, pack_rows(arena.rows)
                db.execute("INSERT OR IGNORE INTO datasets VALUES (?, ?)", row)
            return arena_id

    def load_data_rows(self, arena_id: int, rules: Rules) -> NDArray[np.float64]:
        """Returns the rows of the data arena `arena_id`, which has `rules`. Raises StoreError."""
        packed = self.fetch_value("SELECT content FROM datasets WHERE arena = ?", arena_id)
        try:
            return unpack_rows(packed, rules)
        except (ValueError, TypeError):
            problem = f"the rows of arena {arena_id} are damaged"
            raise StoreError(f"{self._path}: {problem}; restore a backup") from None

    def set_fingerprint(self, arena_id: int, fingerprint: str) -> None:
        """Sets the `fingerprint` of `arena_id`, unless that would duplicate another arena."""
        update = "UPDATE OR IGNORE arenas SET fingerprint = ? WHERE id = ?"
        self.execute(update, fingerprint, arena_id)

    def _find_bot_id(self, entry: Entry, insert: bool = False) -> int | None:
        """Must be called in a transaction. With `insert`, adds `entry` if it is missing."""
        key = entry.name, entry.version, entry.role
        query = "SELECT id FROM bots WHERE name = ? AND version = ? AND role = ?"
        if row := self._db.execute(query, key).fetchone():
            return int(row[0])
        statement = "INSERT INTO bots VALUES (NULL, ?, ?, ?, ?)"
        return self.execute(statement, *key, serialize_timestamp()) if insert else None

    def _fetch_pairing_rows(self, query: str, arena_id: int, pair: Pair, *extra: int) -> list[Any]:
        """Runs a `query` whose first parameters are those of PAIRING_CONDITION."""
        with self.transaction() as db:
            return db.execute(query, (arena_id, *map(self._find_bot_id, pair), *extra)).fetchall()

    def list_versions(self, name: str, limit: int = -1) -> list[tuple[Entry, str]]:
        """Returns up to `limit` versions of the bot `name` with their timestamps, newest first.

        A `name` that ends in a slash selects every bot of that account.
        """
        query = "SELECT name, version, role, created FROM bots WHERE name BETWEEN ? AND ?"
        last = f"{name}\U0010ffff" if name.endswith("/") else name
        rows = self.fetch_rows(f"{query} ORDER BY id DESC LIMIT ?", name, last, limit)
        return [(Entry(*identity), created) for *identity, created in rows]

    def add_connected(self, assignment: int, entry: Entry, offered: Iterable[str]) -> None:
        """Makes `entry` the ranked version of a connected bot in `assignment`.

        `offered` names the arenas that it could have entered.
        """
        with self.transaction(write=True) as db:
            arenas = (json.dumps(sorted(names)) for names in (entry.arenas, offered))
            row = assignment, entry.name, self._find_bot_id(entry, insert=True), *arenas
            db.execute("REPLACE INTO connected VALUES (?, ?, ?, ?, ?)", row)

    def list_connected(self, assignment: int) -> list[Entry]:
        """Returns the bots that have connected to `assignment`, each marked as away."""
        query = """
            SELECT bots.name, version, role, arenas, offered FROM connected JOIN bots ON id = bot
            WHERE assignment = ?"""
        entries = []
        for name, version, role, *columns in self.fetch_rows(query, assignment):
            arenas, offered = (frozenset(json.loads(column)) for column in columns)
            entries.append(Entry(name, version, role, arenas=arenas, away=True, offered=offered))
        return entries

    def add_games(
        self, arena_id: int, pair: Pair, games: Sequence[PackedGame], final: bool = False
    ) -> None:
        """Stores `games` of `pair` in `arena_id` atomically. `final` is true for a final arena."""
        if not games:
            return
        with self.transaction(write=True) as db:
            key = arena_id, *(self._find_bot_id(entry, insert=True) for entry in pair)
            first_id, finished = self.get_last_game_id(final) + 1, serialize_timestamp()
            rows = ((id_, *key, finished, *game) for id_, game in enumerate(games, first_id))
            db.executemany(_INSERT_GAME, rows)
            sums = self.fetch_value(f"SELECT sums FROM pairings WHERE {PAIRING_CONDITION}", *key)
            pairing = Pairing.deserialize(sums) if sums else Pairing()
            for game in games:
                pairing.add(game.game_score)
            db.execute("REPLACE INTO pairings VALUES (?, ?, ?, ?)", (*key, pairing.serialize()))

    def get_last_game_id(self, final: bool = False) -> int:
        """Returns the highest id of the final games if `final`, and otherwise of the others."""
        offset = FINAL_ID_OFFSET if final else 0
        query = "SELECT max(id) FROM games WHERE id > ? AND id < ?"
        return int(self.fetch_value(query, offset, offset + FINAL_ID_OFFSET) or offset)

    def add_search(self, arena_id: int, pair: Pair, search: StoredSearch) -> None:
        """Stores the `search` that computed the best response in `pair` for `arena_id`."""
        with self.transaction(write=True) as db:
            key = arena_id, *(self._find_bot_id(entry, insert=True) for entry in pair)
            row = *key, search.summary.coverage, search.summary.proven_score, search.policy
            db.execute("INSERT INTO searches VALUES (?, ?, ?, ?, ?, ?)", row)

    def find_search(self, arena_id: int, pair: Pair) -> StoredSearch | None:
        """Returns the search of `pair` in `arena_id`, or None."""
        query = f"SELECT coverage, proven_score, policy FROM searches WHERE {PAIRING_CONDITION}"
        rows = self._fetch_pairing_rows(query, arena_id, pair)
        return next((StoredSearch(SearchSummary(*row[:2]), row[2]) for row in rows), None)

    def list_searches(self, arena_id: int) -> dict[Pair, SearchSummary]:
        """Returns the summary of every search in `arena_id`."""
        query = """
            SELECT l.name, l.version, l.role, a.name, a.version, a.role, coverage, proven_score
            FROM searches JOIN bots AS l ON l.id = learner JOIN bots AS a ON a.id = adversary
            WHERE arena = ?"""
        rows = self.fetch_rows(query, arena_id)
        return {(Entry(*row[:3]), Entry(*row[3:6])): SearchSummary(*row[6:]) for row in rows}

    def load_pairings(self, arena_id: int) -> dict[Pair, Pairing]:
        """Returns the statistics of every pairing in `arena_id`."""
        query = "SELECT learner, adversary, sums FROM pairings WHERE arena = ?"
        with self.transaction() as db:
            bots = {row[0]: Entry(*row[1:4]) for row in db.execute("SELECT * FROM bots")}
            rows = db.execute(query, (arena_id,))
            return {(bots[row[0]], bots[row[1]]): Pairing.deserialize(row[2]) for row in rows}

    def list_scores(self, arena_id: int, pair: Pair, numbers: range) -> list[GameScore]:
        """Returns the stored games of `pair` in `arena_id` whose number is in `numbers`."""
        query = f"""
            SELECT number, rounds, score, forfeit_by FROM games
            WHERE {PAIRING_CONDITION} AND number >= ? AND number < ?"""
        rows = self._fetch_pairing_rows(query, arena_id, pair, numbers.start, numbers.stop)
        return list(map(GameScore._make, rows))

    def list_ids_by_score(self, arena_id: int, pair: Pair) -> list[int]:
        """Returns the ids of the games of `pair` in `arena_id`, lowest score first."""
        query = f"SELECT id FROM games WHERE {PAIRING_CONDITION} ORDER BY score, id"
        return [id_ for (id_,) in self._fetch_pairing_rows(query, arena_id, pair)]

    def list_forfeit_reasons(self, arena_id: int, pair: Pair) -> list[Forfeit]:
        """Returns the first forfeit by each bot of `pair` in `arena_id`."""
        query = f"""
            SELECT forfeit_by, failure, min(number) FROM games
            WHERE {PAIRING_CONDITION} AND forfeit_by IS NOT NULL GROUP BY forfeit_by"""
        rows = self._fetch_pairing_rows(query, arena_id, pair)
        return [Forfeit(by, parse_failure(failure)) for by, failure, _ in rows]

    def list_games(
        self,
        arena_ids: Collection[int],
        learner: str | None = None,
        adversary: str | None = None,
        before: int | None = None,
        after: int | None = None,
        limit: int = 100,
    ) -> list[GameSummary]:
        """Returns up to `limit` games in `arena_ids`, newest first, or oldest first with `after`.

        `learner` and `adversary` filter by name. `before` and `after` are exclusive bounds on ids.
        """
        filters = {
            "games.id < ?": before,
            "games.id > ?": after,
            "learner IN (SELECT id FROM bots WHERE name = ?)": learner,
            "adversary IN (SELECT id FROM bots WHERE name = ?)": adversary,
        }
        filters = {condition: value for condition, value in filters.items() if value is not None}
        # A unary plus disables the index on arena, for queries where another is more selective.
        column = "arena" if len(arena_ids) == 1 and learner is adversary is None else "+arena"
        conditions = [f"{column} IN ({', '.join(map(str, arena_ids))})", *filters]
        query = f"""
            SELECT games.id, arenas.name, l.name, l.version, a.name, a.version, finished, rounds,
                {_OUTCOME_COLUMNS} {_FROM_GAMES}
            WHERE {" AND ".join(conditions)}
            ORDER BY games.id {"DESC" if after is None else "ASC"} LIMIT ?"""
        rows = self.fetch_rows(query, *filters.values(), limit)
        return [GameSummary._make((*row[:8], _parse_outcome(*row[8:]))) for row in rows]

    def iter_games(self, arena_ids: Collection[int]) -> Iterator[GameSummary]:
        """Yields every game in `arena_ids`, oldest first."""
        after = 0
        while games := self.list_games(arena_ids, after=after, limit=1000):
            yield from games
            after = games[-1].id

    def list_records(self, game_ids: Iterable[int], arena_ids: Collection[int]) -> list[Record]:
        """Returns the records of those `game_ids` that are in `arena_ids`."""
        return [record for game in game_ids if (record := self.find_record(game, arena_ids))]

    def find_record(self, game_id: int, arena_ids: Collection[int]) -> Record | None:
        """Returns the record of `game_id`, or None unless it is in one of `arena_ids`."""
        query = f"""
            SELECT arena, arenas.name, rules, moves, l.name, l.version, learner_seed,
                a.name, a.version, adversary_seed, {_OUTCOME_COLUMNS} {_FROM_GAMES}
            WHERE games.id = ?"""
        rows = self.fetch_rows(query, game_id)
        if not rows or rows[0][0] not in arena_ids:
            return None
        arena_id, arena, rules_json, packed_moves, *columns = rows[0]
        try:
            moves = Moves.from_bytes(packed_moves)
        except BadInput as error:
            raise StoreError(f"{self._path}, game {game_id}: {error}; restore a backup") from None
        if (rules := Rules.model_validate_json(rules_json)).dataset:
            moves.points = ArrayPoints(
                self.load_data_rows(arena_id, rules)[: len(moves.labels), :-1]
            )
        bots = _parse_participant(*columns[:3]), _parse_participant(*columns[3:6])
        outcome = _parse_outcome(*columns[6:])
        return Record(arena, rules, *bots, moves, outcome)


def _parse_participant(name: str, version: str, seed: str) -> Participant:
    return Participant(name, version, int(seed, 16))


def _parse_outcome(loss: float, regret: float, score: float, by: Role | None, text: str) -> Outcome:
    return Outcome(loss, regret, score, Forfeit(by, parse_failure(text)) if by else None)
