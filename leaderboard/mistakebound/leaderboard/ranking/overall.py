"""Combines the standings of several arenas into one ranking for each role."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from typing_extensions import TypedDict

from mistakebound.game.rules import ROLES, Role

from .entries import Entry
from .standings import ROLE_PLURALS, TIE_DIGITS, ArenaStandings, ArenaStandingsJson, RankedBotJson


class OverallRowJson(RankedBotJson):
    """A bot over all arenas. `arenas` counts those that it entered."""

    gap: float
    slow: bool
    margin: float | None
    arenas: int


class LeaderboardJson(TypedDict):
    """The standings of a tournament. `overall` has the keys "learners" and "adversaries"."""

    name: str
    overall: dict[str, list[OverallRowJson]]
    arenas: list[ArenaStandingsJson]


@dataclass
class OverallRow:
    """The results of the bot `entry` over all arenas."""

    entry: Entry
    gap: float
    """The mean gap over the arenas that it was offered. An arena that it declined counts as 1."""
    margin: float
    offered_count: int
    arena_count: int = 0
    forfeit_count: int = 0
    provisional: bool = False
    rank: int | None = None
    proved: bool = True
    """Whether the gap is exact. Otherwise the true gap may be larger."""
    is_slow: bool = False
    """Whether it ran out of time in the search of some arena."""

    def as_json(self) -> OverallRowJson:
        """Returns the row as it is served, under the bot's public name."""
        return {
            "name": self.entry.display_name,
            "rank": self.rank,
            "gap": self.gap,
            "proved": self.proved,
            "slow": self.is_slow,
            "margin": self.margin if math.isfinite(self.margin) else None,
            "arenas": self.arena_count,
            "forfeits": self.forfeit_count,
            "provisional": self.provisional,
            "away": self.entry.away,
            "house": self.entry.house,
        }


class Leaderboard:
    """The standings of `arenas` in the tournament `name`, and the overall ranking over them."""

    def __init__(self, name: str, arenas: Sequence[ArenaStandings]) -> None:
        self.name, self.arenas = name, arenas
        self.overall = {role: _rank_overall(role, arenas) for role in ROLES}

    def has_role(self, role: Role) -> bool:
        """Returns whether any arena ranks `role`."""
        return any(role in arena.roles for arena in self.arenas)

    def as_json(self, page: slice = slice(None)) -> LeaderboardJson:
        """Returns the leaderboard as it is served, with the rows of every table in `page`."""
        overall = {ROLE_PLURALS[r]: [row.as_json() for row in self.overall[r][page]] for r in ROLES}
        arenas = [arena.as_json(page) for arena in self.arenas]
        return {"name": self.name, "overall": overall, "arenas": arenas}


def _rank_overall(role: Role, arenas: Sequence[ArenaStandings]) -> list[OverallRow]:
    arenas, rows_by_entry = [arena for arena in arenas if role in arena.roles], defaultdict(list)
    for arena in arenas:
        for row in arena.rows[role]:
            rows_by_entry[row.entry].append((arena, row))
    totals = []
    for entry, rows in rows_by_entry.items():
        gaps = {arena.name: (1.0, 0.0) for arena in arenas if entry.was_offered(arena.name)}
        gaps |= {arena.name: arena.compute_gap(row) for arena, row in rows if row.opponent}
        values, margins = zip(*gaps.values(), strict=True)
        total = OverallRow(entry, fmean(values), math.hypot(*margins) / len(gaps), len(gaps))
        for arena, row in rows:
            total.arena_count += 1
            total.forfeit_count += row.forfeit_count
            total.provisional |= row.provisional
            total.is_slow |= row.search == "slow"
            # A gap is clipped at 1, so a score that reaches that needs no proof.
            total.proved &= row.proved or (row.score is not None and gaps[arena.name][0] == 1)
        totals.append(total)
    totals.sort(key=lambda r: (r.provisional, round(r.gap, TIE_DIGITS), r.entry.display_name))
    ranks: dict[float, int] = {}
    for position, total in enumerate(totals, 1):
        if not total.provisional:
            total.rank = ranks.setdefault(round(total.gap, TIE_DIGITS), position)
    return totals
