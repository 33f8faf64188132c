"""The running statistics of a pairing: its mean score and a 95% confidence interval."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from mistakebound.game.rules import ROLES, Role

from .entries import Entry, Pair
from .searches import SearchSummary

_FIXED_POINT_SCALE = 2**64
"""Scores are summed as integers, so that the order of the games cannot change a mean.

A pairing increases the scale if a score needs it, since data may be in very small units.
"""
_T_QUANTILES = (12.7062, 4.3027, 3.1824, 2.7764, 2.5706)


def compute_t_quantile(degrees_of_freedom: int) -> float:
    """Returns the 97.5% quantile of Student's t with `degrees_of_freedom`.

    The smallest are tabulated, and the others use Fisher's expansion.
    """
    if degrees_of_freedom <= len(_T_QUANTILES):
        return _T_QUANTILES[degrees_of_freedom - 1]
    z = 1.959963984540054
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / degrees_of_freedom**power for power, term in enumerate(terms))


class GameScore(NamedTuple):
    """The fields of a game that the standings use."""

    number: int
    """The game's index in its pairing, from 0."""
    round_count: int
    score: float
    forfeit_by: Role | None


@dataclass
class Pairing:
    """Sums over the games of one learner against one adversary in one arena."""

    game_count: int = 0
    next_number: int = 0
    forfeit_counts: dict[Role, int] = field(default_factory=lambda: dict.fromkeys(ROLES, 0))
    _score_sum: int = 0
    _square_sum: int = 0
    _scale: int = _FIXED_POINT_SCALE

    @classmethod
    def from_scores(cls, scores: Iterable[float]) -> "Pairing":
        """Returns the statistics of `scores`, for games that are not stored."""
        pairing = cls()
        for number, score in enumerate(scores):
            pairing.add(GameScore(number, 0, score, None))
        return pairing

    @classmethod
    def deserialize(cls, text: str) -> "Pairing":
        """Parses the `text` that `serialize` returns."""
        game_count, next_number, forfeit_counts, score_sum, square_sum, *scale = json.loads(text)
        return cls(game_count, next_number, forfeit_counts, score_sum, square_sum, *scale)

    def serialize(self) -> str:
        """Returns the text of the `sums` column: an array, whose order must not change."""
        sums = [self._score_sum, self._square_sum]
        sums += [self._scale] if self._scale != _FIXED_POINT_SCALE else []
        return json.dumps([self.game_count, self.next_number, self.forfeit_counts, *sums])

    def add(self, game: GameScore) -> None:
        """Adds `game` to the sums."""
        numerator, denominator = game.score.as_integer_ratio()
        if (factor := denominator // self._scale) > 1:  # Both are powers of 2.
            self._score_sum *= factor
            self._square_sum *= factor**2
            self._scale = denominator
        score = numerator * (self._scale // denominator)
        self.game_count += 1
        self.next_number = max(self.next_number, game.number + 1)
        self._score_sum += score
        self._square_sum += score * score
        if game.forfeit_by:
            self.forfeit_counts[game.forfeit_by] += 1

    @property
    def mean(self) -> float:
        return self._score_sum / (self.game_count * self._scale)

    @property
    def margin(self) -> float:
        """Half the width of the confidence interval; infinite after a single game."""
        return _compute_margin(self.game_count, self._score_sum, self._square_sum, self._scale)


@lru_cache(maxsize=2**14)
def _compute_margin(count: int, score_sum: int, square_sum: int, scale: int) -> float:
    if count < 2:
        return math.inf
    denominator = count * count * (count - 1) * scale**2
    variance_of_mean = (count * square_sum - score_sum**2) / denominator
    return compute_t_quantile(count - 1) * math.sqrt(variance_of_mean)


class Pairings:
    """An arena's pairings that have games, indexed by either bot.

    It starts with the `stored` pairings and the summaries of their `searches`.
    """

    def __init__(
        self,
        stored: Mapping[Pair, Pairing] | None = None,
        searches: Mapping[Pair, SearchSummary] | None = None,
    ) -> None:
        self._by_entry: dict[str, dict[str, Pairing]] = {}
        self.searches = dict(searches or {})
        """The search of each pairing with a best response. It is set before the games are added."""
        self.revisions: Counter[str] = Counter()
        """The number of changes to each bot's pairings, by its key."""
        for pair, pairing in (stored or {}).items():
            self._set_pairing(pair, pairing)

    def get_by_opponent(self, entry: Entry) -> Mapping[str, Pairing]:
        """Returns the pairings of `entry`, by the opponent's key."""
        return self._by_entry.get(entry.key, {})

    def get(self, pair: Pair) -> Pairing | None:
        """Returns the pairing of `pair`, or None if it has no games."""
        return self.get_by_opponent(pair[0]).get(pair[1].key)

    def add(self, pair: Pair, games: Iterable[GameScore]) -> None:
        """Adds `games` to the pairing of `pair`."""
        pairing = self.get(pair) or Pairing()
        for game in games:
            pairing.add(game)
        if pairing.game_count:
            self._set_pairing(pair, pairing)

    def _set_pairing(self, pair: Pair, pairing: Pairing) -> None:
        for entry, opponent in (pair, pair[::-1]):
            self._by_entry.setdefault(entry.key, {})[opponent.key] = pairing
            self.revisions[entry.key] += 1
