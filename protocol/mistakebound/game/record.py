"""The record of a game, from which standings and replays are computed, and its serializers.

The serializers name every key, so a field can be renamed or added without changing stored data.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from mistakebound.classes import Point
from mistakebound.common.errors import BadInput

from .failures import BotFailure
from .rules import Role, Rules

_MOVES_KEYS = "announced", "points", "predictions", "labels", "proposals"
"""The stored keys of `Moves`, in the order of its fields."""


@dataclass(slots=True)
class Participant:
    """The `name` and `version` of a bot in a game, and the `seed` of its generator."""

    name: str
    version: str
    seed: int

    def as_json(self) -> dict[str, str]:
        """Returns the exported form, with the seed in hex."""
        return {"name": self.name, "version": self.version, "seed": f"{self.seed:032x}"}


class Forfeit(NamedTuple):
    """The role `by` that forfeited a game, and its `failure`."""

    by: Role
    failure: BotFailure

    @property
    def reason(self) -> str:
        return self.failure.reason

    def redact(self, round_count: int) -> "Forfeit":
        """Returns what anyone may see of a forfeit after `round_count` finished rounds."""
        return Forfeit(self.by, self.failure.redact(round_count + 1))

    def as_json(self) -> dict[str, str]:
        """Returns the wire and exported form."""
        return {"by": self.by, "reason": self.reason}


@dataclass(slots=True)
class Moves:
    """The `announced` points, and the `points`, `predictions` and `labels` of finished rounds."""

    announced: Sequence[Point] | None
    points: Sequence[Point]
    predictions: Sequence[float]
    labels: Sequence[float]
    proposals: Sequence[Any]
    """A proper learner's hypotheses or weights; otherwise empty."""

    def to_bytes(self) -> bytes:
        """Returns the stored form: compressed JSON."""
        columns = self.announced, self.points, self.predictions, self.labels, self.proposals
        return zlib.compress(to_json(dict(zip(_MOVES_KEYS, columns, strict=True))), 1)

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Moves":
        """Parses `packed`, the output of `to_bytes`. Raises BadInput if it is corrupt."""
        try:
            return cls(*itemgetter(*_MOVES_KEYS)(from_json(zlib.decompress(packed))))
        except (zlib.error, ValueError, TypeError, KeyError):
            raise BadInput("its moves are damaged") from None


@dataclass(slots=True)
class Outcome:
    """The learner's `loss` and `regret` in the finished rounds, the `score` and any `forfeit`."""

    loss: float
    regret: float
    score: float
    """The loss, or the regret if agnostic. After a forfeit, the offender's worst score."""
    forfeit: Forfeit | None

    def as_json(self) -> dict[str, Any]:
        """Returns the wire and exported form."""
        forfeit = self.forfeit and self.forfeit.as_json()
        return {"loss": self.loss, "regret": self.regret, "score": self.score, "forfeit": forfeit}


@dataclass(slots=True)
class Record:
    """A finished game between `learner` and `adversary`, in the arena named `arena`."""

    arena: str
    rules: Rules
    learner: Participant
    adversary: Participant
    moves: Moves
    outcome: Outcome
    unfinished_point: Point | None = None
    """The point of the round that was forfeited, if it had one. It is not stored."""

    def as_json(self) -> dict[str, Any]:
        """Returns the served and exported form, with one object for each round."""
        moves = self.moves
        columns: dict[str, Any] = {"x": moves.points, "p": moves.predictions, "y": moves.labels}
        if moves.proposals:
            columns["hypothesis"] = moves.proposals
        rows = zip(*columns.values(), strict=True)
        return {
            "arena": self.arena,
            "rules": self.rules.as_json(),
            "learner": self.learner.as_json(),
            "adversary": self.adversary.as_json(),
            **self.outcome.as_json(),
            "announced": moves.announced,
            "rounds": [dict(zip(columns, row, strict=True)) for row in rows],
        }
