"""The settings and the outcome of a best-response search, as the standings use them."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mistakebound.game.rules import BEST_RESPONSE, Role

from .entries import Entry

Coverage = Literal["complete", "binary", "partial", "sampled", "slow"]
"""How a search ended.

complete: it covered every legal move, or reached a proven bound.
binary: it covered every move of 0 and 1, where fractions are legal too.
partial: its budget ended first.
sampled: the bot draws randomly, so its opponent is a policy.
slow: the bot ran out of time.
"""

DEFAULT_SEARCH_STEPS, MAX_SEARCH_STEPS = 12_000, 2_000_000
"""The maximum keeps the graph of a search under about 1 GiB."""
DEFAULT_SEARCH_SECONDS = 300
_TOLERANCE = 1e-9


class SearchSummary(NamedTuple):
    """The `coverage` of a finished search, and what it proved."""

    coverage: Coverage
    proven_score: float | None
    """A bound on the bot's score against any opponent."""

    def proves_score(self, score: float, margin: float) -> bool:
        """Returns whether the mean `score` is the true worst case.

        `margin` is that of the mean, and is infinite for one game.
        """
        is_exact = margin < _TOLERANCE or (margin == math.inf and self.coverage != "sampled")
        bound = math.nan if self.proven_score is None else self.proven_score
        return is_exact and math.isclose(score, bound, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)


@dataclass(frozen=True)
class SearchSettings:
    """The budget of one search, in `steps`."""

    steps: int = DEFAULT_SEARCH_STEPS
    seconds: float = DEFAULT_SEARCH_SECONDS
    """The time that a bot with a clock has for all the steps."""

    @classmethod
    def create(cls, steps: int, seconds: float = DEFAULT_SEARCH_SECONDS) -> "SearchSettings | None":
        """Returns settings with `steps` and `seconds`, or None if 0 steps disable the search."""
        return cls(steps, seconds) if steps else None

    def create_opponent(self, role: Role) -> Entry:
        """Returns the best response of `role`. Its version changes with the settings."""
        return Entry(BEST_RESPONSE, f"{self.steps}-{self.seconds:g}", role, house=True)
