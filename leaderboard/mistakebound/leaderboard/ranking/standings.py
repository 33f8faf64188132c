"""Ranks the active bots of one arena from its pairings."""

import math
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, product
from statistics import fmean
from typing import Literal

import numpy as np
from typing_extensions import TypedDict

from mistakebound.common.digests import compute_digest
from mistakebound.game.arena import list_entrant_roles
from mistakebound.game.data_arena import DataDescription
from mistakebound.game.rules import ROLES, Role, Rules
from mistakebound.solver import Bounds

from ..json_types import BoundsJson, RulesJson, serialize_bounds
from .entries import Entry, Pair, create_pair
from .pairings import Pairing, Pairings
from .searches import Coverage, SearchSettings

SCORE_NAMES: dict[Role, Literal["worst", "forced"]] = {"learner": "worst", "adversary": "forced"}
ROLE_PLURALS: dict[Role, str] = {"learner": "learners", "adversary": "adversaries"}
OPPONENT_ROLES: dict[Role, Role] = {"learner": "adversary", "adversary": "learner"}
ROLE_SIGNS: dict[Role, int] = {"learner": 1, "adversary": -1}
"""A score multiplied by its role's sign is better when it is lower."""
TIE_DIGITS = 9
"""Scores that are equal to this many decimal places of their arena's unit are tied."""


class RankedBotJson(TypedDict):
    """The keys that overall rows and arena rows share."""

    name: str
    rank: int | None
    forfeits: int
    proved: bool
    provisional: bool
    away: bool
    house: bool


class _ScoreJson(TypedDict, total=False):
    worst: float | None
    forced: float | None


class StandingsRowJson(RankedBotJson, _ScoreJson):
    """A bot in one arena. The score is `worst` for a learner, and `forced` for an adversary."""

    low: float | None
    high: float | None
    search: Coverage | Literal["pending"] | None
    witness: str | None
    mean: float | None
    against: str | None
    games: int
    too_close: bool
    heuristic: bool
    version: str


class ArenaStandingsJson(BoundsJson):
    """The standings of one arena. `score` is "mistakes" or "regret"."""

    name: str
    rules: RulesJson
    score: str
    learners: list[StandingsRowJson]
    adversaries: list[StandingsRowJson]


@dataclass
class StandingsRow:
    """The results of the bot `entry` in one arena."""

    entry: Entry
    provisional: bool
    """Whether it lacks a pairing with a house bot, or a finished search. It then has no rank."""
    game_count: int
    forfeit_count: int
    score: float | None = None
    """Its mean score against `opponent`."""
    margin: float = math.inf
    opponent: Entry | None = None
    """The opponent against which its mean score is worst."""
    mean: float | None = None
    """Its mean score over the house opponents, which breaks ties."""
    mean_margin: float = 0
    rank: int | None = None
    too_close: bool = False
    heuristic: bool = False
    search: Coverage | Literal["pending"] | None = None
    """How the search for its best response ended; None if the search is disabled."""
    proved: bool = False
    """Whether `score` is its true worst case. Otherwise it is the worst that was found."""
    witness: str | None = None
    """The page that replays its worst game against `opponent`, relative to the site's root."""

    def as_json(self) -> StandingsRowJson:
        """Returns the row as it is served, under public names."""
        low = high = None
        if self.score is not None and math.isfinite(self.margin):
            low, high = self.score - self.margin, self.score + self.margin
        score: _ScoreJson = {}
        score[SCORE_NAMES[self.entry.role]] = self.score
        return {
            "name": self.entry.display_name,
            "rank": self.rank,
            **score,
            "low": low,
            "high": high,
            "proved": self.proved,
            "search": self.search,
            "witness": self.witness,
            "mean": self.mean,
            "against": self.opponent.display_name if self.opponent else None,
            "games": self.game_count,
            "forfeits": self.forfeit_count,
            "too_close": self.too_close,
            "provisional": self.provisional,
            "away": self.entry.away,
            "house": self.entry.house,
            "heuristic": self.heuristic,
            "version": self.entry.version,
        }


class ArenaStandings:
    """Ranks the `entries` that play in the arena `name`, from its `pairings`.

    `rules` and `value` describe the arena. A data arena has no value, but a description of its
    `data`. With `house_only`, only games against house bots count.
    With `search`, every bot also has a best response as an opponent. `previous` are standings of
    the same entries, whose rows are reused where a bot's pairings have not changed.
    """

    def __init__(
        self,
        name: str,
        rules: Rules,
        value: Bounds | None,
        entries: Iterable[Entry],
        pairings: Pairings,
        house_only: bool = False,
        previous: "ArenaStandings | None" = None,
        search: SearchSettings | None = None,
        data: DataDescription | None = None,
    ) -> None:
        self.name, self.rules, self.value, self.data = name, rules, value, data
        self.exact_value = value.value if value else None
        self.roles = list_entrant_roles(rules)
        """The roles that have rows."""
        self.score_unit = data.score_unit if data else 1
        """The least divisor of a gap, and the scale of a tie: a mistake, or a loss on the data."""
        self.pairings, self._house_only = pairings, house_only
        self.best_responses = {role: search.create_opponent(role) for role in ROLES if search}
        """For each role, the opponent that is computed against every bot. It has no row."""
        entered = sorted((e for e in entries if name in e.arenas), key=lambda e: e.display_name)
        entered = [entry for entry in entered if entry.role in self.roles or entry.is_data]
        self.entries = {role: {e.key: e for e in entered if e.role == role} for role in ROLES}
        """The bots of each role, by key."""
        self._opponents = {role: dict(self.entries[role]) for role in ROLES}
        for role, best_response in self.best_responses.items():
            self._opponents[role][best_response.key] = best_response
        self._house = {role: [e for e in entered if e.house and e.role == role] for role in ROLES}
        self._row_cache: dict[tuple[str, int], StandingsRow] = {}
        previous_rows = previous._row_cache if previous else {}
        for entry in (entry for entry in entered if entry.role in self.roles):
            revision = entry.key, pairings.revisions[entry.key]
            self._row_cache[revision] = previous_rows.get(revision) or self.compute_row(entry)
        rows = [copy(row) for row in self._row_cache.values()]
        self.rows = {
            role: _rank_rows([row for row in rows if row.entry.role == role], self.score_unit)
            for role in ROLES
        }

    def compute_row(self, entry: Entry) -> StandingsRow:
        """Returns the unranked row of `entry`, which may be an old version of a bot."""
        opponent_role = OPPONENT_ROLES[entry.role]
        opponents, pairings = self._opponents[opponent_role], self.pairings.get_by_opponent(entry)
        # Copied, because a page may be rendered in a thread while games are added.
        active = [(opponents[key], p) for key, p in list(pairings.items()) if key in opponents]
        counted = [(o, p) for o, p in active if o.house or not (o.away or self._house_only)]
        house = [pairings[o.key] for o in self._house[opponent_role] if o.key in pairings]
        row = StandingsRow(
            entry,
            provisional=not counted or len(house) < len(self._house[opponent_role]),
            game_count=sum(pairing.game_count for _, pairing in counted),
            forfeit_count=sum(pairing.forfeit_counts[entry.role] for _, pairing in active),
            heuristic=self.name in entry.heuristic,
        )
        if counted:
            scores = [ROLE_SIGNS[entry.role] * pairing.mean for _, pairing in counted]
            hardest = compress(counted, map(max(scores).__eq__, scores))
            row.opponent, pairing = min(hardest, key=lambda item: _get_tie_break_key(*item))
            row.score, row.margin = pairing.mean, pairing.margin
            row.proved = row.opponent.is_data  # There is no other adversary.
            if not (self.data and self.data.is_secret):
                digest = compute_digest(repr((self.name, entry.display_name)).encode())
                row.witness = f"witness-{digest}.html"
        if best_response := self.best_responses.get(opponent_role):
            summary = self.pairings.searches.get(create_pair(entry, best_response))
            row.search = "pending"
            if summary and best_response.key in pairings:
                row.search = summary.coverage
                row.proved = row.score is not None and summary.proves_score(row.score, row.margin)
            row.provisional |= row.search in ("pending", "slow")
        if house:
            row.mean = fmean(pairing.mean for pairing in house)
            row.mean_margin = math.hypot(*(pairing.margin for pairing in house)) / len(house)
        return row

    def get_pairing(self, learner: Entry, adversary: Entry) -> Pairing | None:
        """Returns the pairing of `learner` and `adversary`, or None if it has no games."""
        return self.pairings.get((learner, adversary))

    def iter_pairings(self) -> Iterator[tuple[Pair, Pairing]]:
        """Yields the pairings with games among the active bots and the best responses."""
        for pair in product(*(self._opponents[role].values() for role in ROLES)):
            if pairing := self.get_pairing(*pair):
                yield (pair[0], pair[1]), pairing

    def get_benchmark(self, role: Role) -> float | None:
        """Returns the arena's value if it is exact, or else the best house score of `role`."""
        if self.exact_value is not None:
            return self.exact_value
        return next((row.score for row in self.rows[role] if row.entry.house), None)

    def compute_distance(self, row: StandingsRow) -> float:
        """Returns how much worse the score of `row` is than the optimum."""
        return ROLE_SIGNS[row.entry.role] * ((row.score or 0) - self._optima[row.entry.role])

    def compute_gap(self, row: StandingsRow) -> tuple[float, float]:
        """Returns the distance of `row` relative to the optimum, in [0, 1], and its margin."""
        scale = max(self._optima[row.entry.role], self.score_unit)
        return min(max(0, self.compute_distance(row) / scale), 1), row.margin / scale

    @cached_property
    def _optima(self) -> dict[Role, float]:
        """Each role's benchmark or, if it has none, the best score of any bot."""
        optima = {}
        for role, rows in self.rows.items():
            scores = self.get_benchmark(role), *(row.score for row in rows)
            optima[role] = next((score for score in scores if score is not None), 0)
        return optima

    def as_json(self, page: slice = slice(None)) -> ArenaStandingsJson:
        """Returns the standings as they are served, with the rows of each role in `page`."""
        return {
            "name": self.name,
            "rules": self.rules.as_json(),
            "score": self.rules.score_name,
            **serialize_bounds(self.value),
            "learners": [row.as_json() for row in self.rows["learner"][page]],
            "adversaries": [row.as_json() for row in self.rows["adversary"][page]],
        }


def _get_tie_break_key(opponent: Entry, pairing: Pairing) -> tuple[float, bool, str]:
    """Orders equally hard opponents: the widest interval first, so that it gets the rematch."""
    return -pairing.margin, not opponent.is_best_response, opponent.display_name


def _get_rank_key(row: StandingsRow, unit: float) -> tuple[bool, bool, float, float]:
    sign = ROLE_SIGNS[row.entry.role]
    score, mean = (round(sign * (value or 0) / unit, TIE_DIGITS) for value in (row.score, row.mean))
    return row.provisional, row.score is None, score, mean


def _rank_rows(rows: list[StandingsRow], unit: float) -> list[StandingsRow]:
    rows.sort(key=lambda row: _get_rank_key(row, unit))
    ranked_rows, ranks = [row for row in rows if not row.provisional], dict[object, int]()
    for position, row in enumerate(ranked_rows, 1):
        row.rank = ranks.setdefault(_get_rank_key(row, unit), position)
    _mark_overlaps(ranked_rows, unit)
    return rows


def _mark_overlaps(rows: Sequence[StandingsRow], unit: float) -> None:
    """Sets `too_close` on the rows whose interval overlaps that of a row with another rank.

    Where two scores are exact and equal, the means gave the ranks, so their intervals decide.
    """
    keys = [(r.rank or 0, r.score or 0, r.margin, r.mean or 0, r.mean_margin) for r in rows]
    ranks, scores, margins, means, mean_margins = np.array(list(set(keys)), float).reshape(-1, 5).T

    @cache
    def is_close(rank: int, score: float, margin: float, mean: float, mean_margin: float) -> bool:
        distances, widths = abs(scores - score), margins + margin
        by_mean = abs(means - mean) <= mean_margins + mean_margin
        is_tied = distances + widths < 0.5 * unit / 10**TIE_DIGITS
        overlaps = np.where(is_tied, by_mean, distances <= widths)
        return bool((overlaps & (ranks != rank)).any())

    for row, key in zip(rows, keys, strict=True):
        row.too_close = is_close(*key)
