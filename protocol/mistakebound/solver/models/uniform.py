"""A model of realizable games on classes that are `uniform`."""

from collections.abc import Hashable, Iterable
from random import Random

from mistakebound.classes import EMPTY, HypothesisClass, Point, VersionSpace

from .base import Model, Transition


class UniformModel(Model):
    """A realizable game on a `uniform` `hypothesis_class`. A state is a version space."""

    lies = 0

    def __init__(self, hypothesis_class: HypothesisClass) -> None:
        self.start, width = hypothesis_class.version_space(), hypothesis_class.width or 0
        self._any_point = hypothesis_class.random_point(Random(0))
        self.steps_per_point, self.state_bytes = 20 + width, 4096 + 64 * width

    def list_points(self, state: VersionSpace) -> Iterable[Point]:
        return [self._any_point if (x := state.splitter()) is None else x]

    def apply_example(self, state: VersionSpace, x: Point, y: int, rounds_left: int) -> Transition:
        return None if (child := state.restrict(x, y)) is EMPTY else child, 0

    def get_key(self, state: VersionSpace) -> Hashable:
        return state.count(), state.ldim()
