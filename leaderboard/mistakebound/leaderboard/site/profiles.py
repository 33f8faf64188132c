"""The data of a bot's page: its scores, its worst games and its versions."""

from dataclasses import dataclass
from itertools import chain

from typing_extensions import TypedDict

from mistakebound.game.rules import Role

from ..json_types import Timestamp
from ..ranking.entries import create_pair
from ..ranking.overall import Leaderboard, OverallRow, OverallRowJson
from ..ranking.standings import StandingsRow, StandingsRowJson
from ..store import Store
from ..tournaments.participants import Participants
from ..tournaments.snapshot import StoredArena

_MAX_VERSIONS, _MAX_CURVES, _MAX_PLOTTED_ROUNDS = 20, 10, 200_000


class ArenaPerformanceJson(StandingsRowJson):
    """A bot's row in one arena, with the id of its worst game unless that is secret."""

    arena: str
    worst_game: int | None


class BotVersionJson(TypedDict):
    """A version of a bot. `figures` holds its scores; it and `proved` are keyed by arena."""

    version: str
    created: Timestamp
    figures: dict[str, float | None]
    proved: dict[str, bool]


class BotProfileJson(OverallRowJson):
    """A bot's overall row, its performance in each arena and its latest versions."""

    role: Role
    showings: list[ArenaPerformanceJson]
    versions: list[BotVersionJson]


@dataclass
class ArenaPerformance:
    """A bot's `row` and `gap` in `arena`, against its hardest opponent there."""

    arena: StoredArena
    row: StandingsRow
    gap: float
    game_ids: list[int]
    """Its games against that opponent, worst first."""

    @property
    def worst_game_id(self) -> int | None:
        """None if the arena's games are secret."""
        return None if self.arena.is_secret else self.game_ids[0]

    @property
    def plotted_game_ids(self) -> tuple[int, ...]:
        """The earliest games, which are an unbiased sample."""
        count = min(_MAX_CURVES, _MAX_PLOTTED_ROUNDS // self.arena.rules.rounds or 1)
        return tuple(sorted(self.game_ids)[:count])


def list_worst_first(store: Store, arena: StoredArena, row: StandingsRow) -> list[int]:
    """Returns the ids in `store` of the games that decide the score of `row` in `arena`.

    The first is the bot's worst game, which is the row's witness.
    """
    if row.opponent is None:
        return []
    game_ids = store.list_ids_by_score(arena.id, create_pair(row.entry, row.opponent))
    return game_ids[::-1] if row.entry.role == "learner" else game_ids


class BotProfile:
    """The results in `store` of the bot with the row `overall` in `leaderboard`.

    `leaderboard` must cover exactly the public arenas of `participants`.
    """

    def __init__(
        self,
        store: Store,
        participants: Participants,
        leaderboard: Leaderboard,
        overall: OverallRow,
    ) -> None:
        self.overall, self.entry = overall, overall.entry
        self.performances: list[ArenaPerformance] = []
        for arena, standings in zip(participants.public_arenas, leaderboard.arenas, strict=True):
            row = next((r for r in standings.rows[self.entry.role] if r.entry == self.entry), None)
            if row and row.opponent:
                gap, game_ids = standings.compute_gap(row)[0], list_worst_first(store, arena, row)
                self.performances.append(ArenaPerformance(arena, row, gap, game_ids))
        self.weakest = max(self.performances, key=lambda item: item.gap, default=None)
        self.versions = [
            (entry, created, {arena.name: arena.compute_row(entry) for arena in leaderboard.arenas})
            for entry, created in store.list_versions(self.entry.name, _MAX_VERSIONS)
            if entry.role == self.entry.role
        ]

    def as_json(self) -> BotProfileJson:
        """Returns the profile as it is served."""
        arenas: list[ArenaPerformanceJson] = [
            {"arena": item.arena.name, "worst_game": item.worst_game_id, **item.row.as_json()}
            for item in self.performances
        ]
        versions: list[BotVersionJson] = [
            {
                "version": entry.version,
                "created": created,
                "figures": {arena: row.score for arena, row in rows.items()},
                "proved": {arena: row.proved for arena, row in rows.items()},
            }
            for entry, created, rows in self.versions
        ]
        overall = self.overall.as_json()
        return {**overall, "role": self.entry.role, "showings": arenas, "versions": versions}


def find_overall_row(leaderboard: Leaderboard, display_name: str) -> OverallRow | None:
    """Returns the row in `leaderboard` of the bot with `display_name`, or None."""
    rows = chain(*leaderboard.overall.values())
    return next((row for row in rows if row.entry.display_name == display_name), None)
