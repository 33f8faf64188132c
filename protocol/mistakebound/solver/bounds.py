"""Proven bounds on a value that may be too expensive to compute exactly."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bounds:
    """A proven `lower` and `upper` bound."""

    lower: float
    upper: float | None
    """None if no upper bound is known."""

    @property
    def value(self) -> float | None:
        """The exact value if the bounds are equal, and otherwise None."""
        return self.lower if self.lower == self.upper else None

    def is_exact(self) -> bool:
        """Returns whether the bounds are equal."""
        return self.lower == self.upper
