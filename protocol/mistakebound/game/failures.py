"""Why a bot failed to make a move. Code branches on the kind, and the reason is for people."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from mistakebound.common.errors import find_missing_module
from mistakebound.common.formatting import escape_surrogates

from .rules import Clock

MAX_NAME_LENGTH = 200
"""The limit on `error_type` and `missing_module`."""


class FailureKind(StrEnum):
    """The values are stored, and two of them are sent by bots."""

    ILLEGAL_MOVE = "illegal_move"
    RESIGNATION = "resignation"
    CRASH = "crash"
    STARTUP = "startup"
    TIMEOUT = "timeout"
    DISCONNECTION = "disconnection"
    RESTART = "restart"
    """A new process replaced the one that was playing."""
    UNKNOWN = "unknown"
    """The game was stored without a kind."""


_PUBLIC_REASONS = {FailureKind.CRASH: "crashed", FailureKind.STARTUP: "failed to start"}
"""The public text of the kinds whose reason may quote the bot's code, and so is private."""


@dataclass(frozen=True)
class BotFailure:
    """A failure of the given `kind`, which `reason` describes."""

    kind: FailureKind
    reason: str
    limits: Mapping[str, float] = field(default_factory=dict, hash=False)
    """The settings of the clock that were exceeded, by name."""
    error_type: str | None = None
    """The class name of the exception that the bot raised."""
    missing_module: str | None = None
    """The module that the bot reports that it could not import."""

    @classmethod
    def from_exception(cls, kind: FailureKind, reason: str, error: BaseException | None) -> Self:
        """Returns a failure of `kind` for `reason`, with the details of a bot's `error`, if any."""
        names = () if error is None else (type(error).__name__, find_missing_module(error))
        details = (name and escape_surrogates(str(name))[:MAX_NAME_LENGTH] for name in names)
        return cls(kind, reason, {}, *details)

    def add_prefix(self, prefix: str) -> Self:
        """Returns a copy whose reason starts with `prefix` and a colon."""
        return replace(self, reason=f"{prefix}: {self.reason}")

    def is_excused_by(self, clock: Clock) -> bool:
        """Returns whether `clock` raises a limit that was exceeded."""
        pairs = ((seconds, getattr(clock, name)) for name, seconds in self.limits.items())
        # Limits that were migrated from a reason's text have six significant digits.
        return any(float(f"{old:g}") < float(f"{new:g}") for old, new in pairs)

    def redact(self, round_number: int) -> "BotFailure":
        """Returns what anyone may see of this failure, which happened in round `round_number`."""
        if public_reason := _PUBLIC_REASONS.get(self.kind):
            return BotFailure(self.kind, f"round {round_number}: {public_reason}")
        return self

    def as_json(self) -> dict[str, Any]:
        """Returns the stored and wire form. A key without a value is left out."""
        details = {"limits": dict(self.limits), "error_type": self.error_type}
        details |= {"missing_module": self.missing_module}
        details = {key: value for key, value in details.items() if value}
        return {"kind": self.kind.value, "reason": self.reason, **details}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """Reads the keys that `as_json` writes from `values`, and ignores any others."""
        details = values.get("limits", {}), values.get("error_type"), values.get("missing_module")
        return cls(FailureKind(values["kind"]), values["reason"], *details)
