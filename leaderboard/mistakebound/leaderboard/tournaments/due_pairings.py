"""Decides which games are due. The local run, the server and the grades all use this module."""

from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

from mistakebound.game.rules import ROLES

from ..ranking.entries import Entry, Pair, create_pair
from ..ranking.standings import OPPONENT_ROLES, ArenaStandings
from .snapshot import TournamentSnapshot

_MAX_RELATIVE_MARGIN = 0.05
"""A score is settled once its margin is at most this fraction of max(benchmark, unit)."""
_RivalsOf = tuple[Entry, Mapping[str, Entry]]


class DueReason(IntEnum):
    """Why a pairing needs games. A lower value has a higher priority."""

    HOUSE = 0
    """A pairing with a house bot has no game."""
    SEARCH = 1
    """A bot has not played its best response."""
    RIVAL = 2
    """A pairing of two entrants has no game."""
    REMATCH = 3
    """The pairing decides a score whose confidence interval is too wide."""


class DuePairing(NamedTuple):
    """A pairing that needs a batch, with the `game_numbers` of that batch."""

    pair: Pair
    reason: DueReason
    game_numbers: range
    unsettled_entry: Entry | None = None
    """For a rematch, the bot whose score is unsettled."""


def iter_due_pairings(
    snapshot: TournamentSnapshot,
    standings: ArenaStandings,
    reasons: Iterable[DueReason] = tuple(DueReason),
    rivals_of: _RivalsOf | None = None,
) -> Iterator[DuePairing]:
    """Lazily yields the pairings of `standings` that are due for each of `reasons`, in order.

    A rematch is yielded once for each unsettled side, until it has had `snapshot.max_batches`.
    `rivals_of` is an entry and its candidate opponents by key. It restricts the RIVAL pairings
    to those, and the caller may remove candidates while it iterates.
    """
    for reason in reasons:
        if reason is DueReason.REMATCH:
            yield from _iter_rematches(snapshot, standings)
            continue
        if reason is DueReason.HOUSE:
            pairs = _iter_house_pairs(standings)
        elif reason is DueReason.SEARCH:
            pairs = _iter_search_pairs(standings)
        else:
            pairs = iter(()) if snapshot.house_only else _iter_rival_pairs(standings, rivals_of)
        yield from (DuePairing(pair, reason, snapshot.get_next_batch(None)) for pair in pairs)


def _iter_unplayed(standings: ArenaStandings, entry: Entry) -> Iterator[Entry]:
    """Yields the opponents against which `entry` has no game."""
    pairings = standings.pairings.get_by_opponent(entry)
    opponents = standings.entries[OPPONENT_ROLES[entry.role]]
    return (opponent for key, opponent in opponents.items() if key not in pairings)


def _iter_house_pairs(standings: ArenaStandings) -> Iterator[Pair]:
    entries = (e for role in ROLES for e in standings.entries[role].values() if e.house)
    pairs = (create_pair(e, opponent) for e in entries for opponent in _iter_unplayed(standings, e))
    return iter(dict.fromkeys(pairs))


def _iter_search_pairs(standings: ArenaStandings) -> Iterator[Pair]:
    for row in chain(*standings.rows.values()):
        if row.search == "pending":
            yield create_pair(row.entry, standings.best_responses[OPPONENT_ROLES[row.entry.role]])


def _iter_rival_pairs(standings: ArenaStandings, rivals_of: _RivalsOf | None) -> Iterator[Pair]:
    if rivals_of:
        entry, candidates = rivals_of
        keys = candidates.keys() - standings.pairings.get_by_opponent(entry).keys()
        return (create_pair(entry, candidates[key]) for key in keys if key in candidates)
    learners = (entry for entry in standings.entries["learner"].values() if not entry.house)
    return ((e, o) for e in learners for o in _iter_unplayed(standings, e) if not o.house)


def _iter_rematches(
    snapshot: TournamentSnapshot, standings: ArenaStandings
) -> Iterator[DuePairing]:
    for role, rows in standings.rows.items():
        scale = max(standings.get_benchmark(role) or 0, standings.score_unit)
        for row in rows:
            if row.opponent and row.margin > _MAX_RELATIVE_MARGIN * scale:
                pair = create_pair(row.entry, row.opponent)
                if game_numbers := snapshot.get_next_batch(standings.get_pairing(*pair)):
                    yield DuePairing(pair, DueReason.REMATCH, game_numbers, row.entry)
