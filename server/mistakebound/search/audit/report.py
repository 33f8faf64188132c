"""The context and the report of an audit."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from mistakebound.classes import Point
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Role
from mistakebound.leaderboard.ranking.searches import Coverage
from mistakebound.solver import Bounds

from ..bound_violations import Violation

Sample = list[tuple[Point, Any]]


class AuditContext(NamedTuple):
    """The audit of a bot in `role` in `arena`, whose value lies within the bounds `value`."""

    arena: Arena
    role: Role
    value: Bounds
    uses_solver: bool
    """Whether the solver is fast enough here to be called during the search."""
    is_any_length: bool
    """Whether samples of any length count, not only those of the arena's rounds."""


class MissedPrediction(TypedDict):
    """A significant input on which the learner does not give the forced prediction."""

    after: Sample
    point: Point
    forced: int
    significant: bool
    """Whether every optimal learner predicts `forced`. Every anytime optimal one does."""


@dataclass(frozen=True)
class AuditReport:
    """The result of an audit. A verdict is None if the search did not decide it.

    The field names are the keys of `audit --json`.
    """

    worst: float | None = None
    """The bot's worst score found; a mean if it is randomised; None if it is unbounded."""
    low: float | None = None
    high: float | None = None
    """The 95% interval of `worst`, for a randomised bot."""
    proved: bool = False
    search: Coverage = "partial"
    states: int = 0
    note: str | None = None
    """Why there is no proof."""
    forfeit: str | None = None
    """Why the bot forfeits on the witness, if it does."""
    value: float | None = None
    bound: float | None = None
    violation: Violation | None = None

    witness: Sample = field(default_factory=list)
    announced: list[Point] | None = None
    predictions: list[float] = field(default_factory=list)
    proposals: list[Any] = field(default_factory=list)
    seed: int | None = None
    """The seed with which `play` reproduces the witness of a randomised bot."""

    optimal: bool | None = None
    # The rest is for a deterministic learner in Littlestone's game.
    unbounded: bool | None = None
    loop: int | None = None
    """If unbounded: the witness from this index on can be repeated indefinitely."""
    optimal_witness: Sample | None = None
    """A shortest sample with more mistakes than the value."""
    anytime_optimal: bool | None = None
    anytime_witness: Sample | None = None
    anytime_after: int | None = None
    """After this many of those examples, the learner errs more often than the dimension left."""
    missed: MissedPrediction | None = None
