"""Keeps a tournament's standings current as games finish and the set of bots changes."""

from collections.abc import Iterable

from ..ranking.entries import Entry, Pair
from ..ranking.overall import Leaderboard
from ..ranking.pairings import GameScore, Pairings
from ..ranking.standings import ArenaStandings
from ..store import Store
from .snapshot import StoredArena, TournamentSnapshot


class StandingsCache:
    """The standings of `entries` in the arenas of `snapshot`, from the pairings in `store`."""

    def __init__(self, store: Store, snapshot: TournamentSnapshot, entries: list[Entry]) -> None:
        self.snapshot, self.entries = snapshot, entries
        self.pairings = {
            arena.name: Pairings(store.load_pairings(arena.id), store.list_searches(arena.id))
            for arena in snapshot.arenas
        }
        self._standings: dict[str, ArenaStandings] = {}
        self._stale_arenas: set[str] = set()

    def set_entries(self, entries: list[Entry]) -> None:
        """Replaces the ranked bots with `entries`."""
        self.entries = entries
        self._standings.clear()

    def add_games(self, arena: StoredArena, pair: Pair, games: Iterable[GameScore]) -> None:
        """Counts `games` of `pair` in `arena`. The caller stores them."""
        self.pairings[arena.name].add(pair, games)
        self._stale_arenas.add(arena.name)

    def get_standings(self, arena: StoredArena) -> ArenaStandings:
        """Returns the standings of `arena`, recomputed if games were added since the last call."""
        previous = self._standings.get(arena.name)
        if not previous or arena.name in self._stale_arenas:
            self._stale_arenas.discard(arena.name)
            pairings = self.pairings[arena.name]
            standings = self.snapshot.rank_arena(arena, self.entries, pairings, previous)
            self._standings[arena.name] = standings
        return self._standings[arena.name]

    def create_leaderboard(self, arenas: Iterable[StoredArena]) -> Leaderboard:
        """Returns the leaderboard over `arenas`."""
        return Leaderboard(self.snapshot.name, list(map(self.get_standings, arenas)))
