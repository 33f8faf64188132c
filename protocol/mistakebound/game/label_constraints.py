"""Tracks which labels the adversary may give under the rules."""

from typing import Protocol

from mistakebound.classes import EMPTY, HypothesisClass, Point

from .arena import Arena


class LabelConstraint(Protocol):
    """The legal labels after a sample. Every version space implements this protocol."""

    def labels(self, x: Point) -> tuple[int, ...]:
        """Returns the legal labels of `x`."""

    def restrict(self, x: Point, y: float) -> "LabelConstraint":
        """Returns the constraint after the example (`x`, `y`), or EMPTY if `y` is illegal.

        It may mutate and return `self`, so the caller must use only the result.
        """


def create_label_constraint(arena: Arena) -> LabelConstraint:
    """Returns the constraint on labels before the first round in `arena`."""
    rules = arena.rules
    if rules.agnostic:
        return _Unconstrained()
    if rules.lies:
        return _LieBudgetConstraint(arena.hypothesis_class, rules.lies)
    return arena.hypothesis_class.version_space()


class _Unconstrained:
    def labels(self, x: Point) -> tuple[int, ...]:
        return 0, 1

    def restrict(self, x: Point, y: float) -> LabelConstraint:
        return self


class _LieBudgetConstraint:
    """Tracks a witness with at most `lies` errors, and calls ERM only when it exceeds them."""

    def __init__(self, hypothesis_class: HypothesisClass, lies: int) -> None:
        self._evaluate, self._lies = hypothesis_class.evaluate, lies
        self._tally = hypothesis_class.tally()
        self._witness, self._error_count = self._tally.erm()

    def labels(self, x: Point) -> tuple[int, ...]:
        if self._error_count < self._lies:
            return 0, 1
        y = int(self._evaluate(self._witness, x))
        return (0, 1) if self._tally.compute_min_loss_after(x, 1 - y) <= self._lies else (y,)

    def restrict(self, x: Point, y: float) -> LabelConstraint:
        self._tally.add(x, y)
        witness = self._witness
        error_count = self._error_count + (self._evaluate(witness, x) != y)
        if error_count > self._lies:
            witness, error_count = self._tally.erm()
        if error_count > self._lies:
            self._tally.add(x, y, -1)
            return EMPTY
        self._witness, self._error_count = witness, error_count
        return self
