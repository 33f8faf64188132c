"""Tests scores against the bounds that bots declare."""

from typing import TypedDict

from mistakebound.game.rules import Role
from mistakebound.leaderboard.ranking.standings import ROLE_SIGNS

_RELATIVE_TOLERANCE = 1e-9


class Violation(TypedDict):
    """After `round` rounds, the score is on the wrong side of the bot's bound."""

    round: int
    score: float
    bound: float


class MeanViolation(Violation):
    """The score is a mean over games."""

    conclusive: bool
    """Whether its whole 95% interval violates the bound, which may hold only in expectation."""


def exceeds_bound(role: Role, score: float, bound: float) -> bool:
    """Returns whether `score` is worse than `bound` for a bot in `role`, beyond rounding error."""
    return ROLE_SIGNS[role] * (score - bound) > _RELATIVE_TOLERANCE * max(1, abs(bound))
