"""The interface of a game model."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

from mistakebound.classes import Point

State: TypeAlias = Any
Points = Sequence[Point]
Transition = tuple[State | None, float]
"""The next state, or None if the label is illegal; and the increase in the minimal loss."""


class Model(ABC):
    """A game as a state machine.

    A state holds the hypotheses' losses, relative to the minimum if the game is agnostic.
    """

    start: State
    lies: int | None
    """None if the game is agnostic."""
    steps_per_point: float
    """The budget steps that trying both labels of a point costs."""
    state_bytes: int
    """The estimated size of a state."""
    is_best_first = False
    """Whether `list_points` starts with the most even splits."""
    is_ordered = False
    """Whether, under label 1, each listed point penalizes a superset of its predecessor's set."""

    @abstractmethod
    def list_points(self, state: State) -> Iterable[Point]:
        """Returns at least one point to try in `state`, including an optimal one."""

    @abstractmethod
    def apply_example(self, state: State, x: Point, y: int, rounds_left: int) -> Transition:
        """Returns the transition from `state` on the example (`x`, `y`).

        An agnostic state drops the hypotheses that cannot take the lead in `rounds_left` rounds.
        """

    def get_key(self, state: State) -> Hashable:
        """Returns a key for `state` that is equal for equivalent states."""
        key: Hashable = state
        return key

    def normalize_point(self, x: Point) -> Point:
        """Converts the played point `x` to the form that `apply_example` takes."""
        return x

    def get_loss_histogram(self, state: State) -> Sequence[int]:
        """Returns how many hypotheses in `state` have 0, 1, 2, ... errors. It requires lies."""
        raise NotImplementedError
