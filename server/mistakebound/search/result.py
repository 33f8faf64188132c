"""The options and the result of a search."""

from dataclasses import dataclass

from mistakebound.leaderboard.ranking.searches import SearchSummary

from .policy import Policy


@dataclass(frozen=True)
class SearchOptions:
    """The settings of one search that do not depend on its budget."""

    seed: int
    """The bot's seeds derive from it. The search's own choices do not."""
    horizon: int
    """The number of rounds to plan. In a longer game the policy's fallback plays the rest."""
    guarantee: float | None = None
    """A proven bound on the bot's score, at which the search can stop."""
    uses_solver: bool = True
    """False where the house bots that call the solver would be too slow."""


@dataclass(frozen=True)
class BestResponse:
    """The best `policy` found against a bot, and the `summary` of what the search proved."""

    policy: Policy
    summary: SearchSummary
