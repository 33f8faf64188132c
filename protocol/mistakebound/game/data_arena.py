"""An arena whose examples are the rows of a dataset. Only the referee's side holds the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes.builtin.experts import Experts
from mistakebound.classes.builtin.stumps import Stumps
from mistakebound.common.digests import compute_digest

from .arena import Arena
from .data_regret import compute_regret_curve
from .record import Forfeit, Outcome
from .rules import Rules

_MAX_TOTAL = 1e300
"""Replaces a total loss that overflows, since JSON has no infinity."""


@dataclass(frozen=True)
class DataDescription:
    """What the standings and the replays need to know of a dataset. No bot is sent any of it."""

    label: str | None
    """The name of the label's column; None for a loss matrix."""
    columns: Sequence[str]
    range: Sequence[float] | None
    """The values that are played as 0 and 1; None if the data is played in its own units."""
    digest: str
    """A hash of the rows and the range."""
    forfeit_score: float
    score_unit: float
    """A positive loss that scales with the data, relative to which scores are compared."""
    is_secret: bool
    """Whether the games are never public, because they would reveal the rows."""

    def as_json(self) -> dict[str, Any]:
        """Returns the stored and served form."""
        names = {"label": self.label, "columns": self.columns}
        scores = {"forfeit_score": self.forfeit_score, "score_unit": self.score_unit}
        return (
            names | scores | {"range": self.range, "digest": self.digest, "secret": self.is_secret}
        )

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        """Reads the keys that `as_json` writes from `values`."""
        keys = "label", "columns", "range", "digest", "forfeit_score", "score_unit", "secret"
        return cls(*(values[key] for key in keys))


@dataclass(frozen=True, eq=False, kw_only=True)
class DataArena(Arena):
    """An arena that plays `rows`, each of which is a point followed by its label."""

    rows: NDArray[np.float64]
    description: DataDescription

    @classmethod
    def from_rows(cls, name: str, rules: Rules, rows: Any, description: DataDescription) -> Self:
        """Returns the arena `name` that plays `rows`, as in `description`, under `rules`."""
        arena = create_public_arena(rules, name)
        identity = arena.name, arena.rules, arena.hypothesis_class
        return cls(*identity, rows=np.asarray(rows, float), description=description)

    @classmethod
    def from_bytes(
        cls, name: str, rules: Rules, packed: bytes, description: DataDescription
    ) -> Self:
        """Is like `from_rows`, for the rows that `pack_rows` wrote to `packed`."""
        return cls.from_rows(name, rules, unpack_rows(packed, rules), description)

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster sends a long byte string to each worker only once.
        return self.from_bytes, (self.name, self.rules, pack_rows(self.rows), self.description)

    @property
    def points(self) -> NDArray[np.float64]:
        """The point of each round, with NaN for an expert that is asleep."""
        return self.rows[:, :-1]

    @property
    def labels(self) -> NDArray[np.float64]:
        return self.rows[:, -1]

    @property
    def loss_scale(self) -> float:
        """The factor that converts a loss as it is played to the data's units."""
        return compute_loss_scale(self.rules, self.description.range)

    @cached_property
    def without_data(self) -> Arena:
        return Arena(self.name, self.rules, self.hypothesis_class)

    @property
    def source_fingerprint(self) -> str:
        return compute_digest(f"{super().source_fingerprint}{self.description.digest}".encode())

    def compute_losses(self, predictions: Sequence[float]) -> NDArray[Any]:
        """Returns the loss in each round that has one of `predictions`, in the data's units."""
        with np.errstate(over="ignore"):
            losses = self.rules.loss_function.compute_losses(
                predictions, self.labels[: len(predictions)]
            )
            return np.asarray(np.minimum(losses * self.loss_scale, _MAX_TOTAL / self.rules.rounds))

    def compute_regrets(self, predictions: Sequence[float], rounds: Sequence[int]) -> list[float]:
        """Returns the regret of `predictions` after each of `rounds`, in the data's units."""
        losses = self.compute_losses(predictions)
        return compute_regret_curve(self, self.rows, losses, rounds, self.loss_scale)

    def compute_outcome(self, predictions: Sequence[float], forfeit: Forfeit | None) -> Outcome:
        """Returns the outcome of a game with `predictions`, which may have ended in a `forfeit`.

        The score is at most that of a forfeit, so that a forfeit is never better than finishing.
        """
        (regret,) = self.compute_regrets(predictions, [len(predictions)])
        max_score = self.description.forfeit_score
        score = max_score if forfeit else min(regret, max_score)
        return Outcome(float(self.compute_losses(predictions).sum()), regret, score, forfeit)


def create_public_arena(rules: Rules, name: str = "") -> Arena:
    """Returns the arena `name` with the `rules` of a dataset, and without its rows."""
    family, _, width = rules.spec.partition(":")
    hypothesis_class = Stumps(int(width)) if family == "stumps" else Experts(int(width))
    hypothesis_class.spec = rules.spec
    return Arena.create(hypothesis_class, rules, name)


def compute_loss_scale(rules: Rules, value_range: Sequence[float] | None) -> float:
    """Returns the factor by which playing `value_range` as 0 to 1 divides a loss in `rules`."""
    low, high = value_range or (0, 1)
    return float((high - low) ** rules.loss_function.degree)


def pack_rows(rows: NDArray[np.float64]) -> bytes:
    """Returns `rows` as little-endian doubles."""
    return rows.astype("<f8", copy=False).tobytes()


def unpack_rows(packed: bytes, rules: Rules) -> NDArray[np.float64]:
    """Parses `packed`, the output of `pack_rows` for an arena with `rules`. Raises ValueError."""
    return np.frombuffer(packed, "<f8").reshape(rules.rounds, -1)
