"""A bot's view of its game."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from random import Random
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from numpy.typing import NDArray

from mistakebound.classes import Hypothesis, HypothesisClass, Point, Tally, VersionSpace
from mistakebound.classes.loss_trackers import DenseLossTracker
from mistakebound.game import move_validation
from mistakebound.game.arena import Arena
from mistakebound.game.label_constraints import LabelConstraint, create_label_constraint
from mistakebound.game.rules import Rules

if TYPE_CHECKING:  # A tournament may keep the solver from its bots, so it is imported on use.
    from mistakebound.solver import Position

State = TypeVar("State")
Step = Callable[[State, Point, float], State]
Sample = tuple[Sequence[Point], Sequence[float]]
"""The points and the labels of some rounds."""
Tracker = TypeVar("Tracker", bound=Tally)

_MAX_RANDOM_SET_SIZE = 256


class LazyState(Generic[State]):
    """A `state` that `step` advances over `sample` on demand, from the example at `start`."""

    def __init__(self, state: State, step: Step[State], sample: Sample, start: int = 0) -> None:
        self._state, self._step, self._next_index = state, step, start
        self._points, self._labels = sample

    def get_current(self) -> State:
        """Applies the pending examples, and returns the state."""
        while (index := self._next_index) < len(self._labels):
            self._state = self._step(self._state, self._points[index], self._labels[index])
            self._next_index = index + 1
        return self._state


class Game:
    """The rules and the sample so far. Derived values are computed only when they are read.

    Args:
        arena: The hypothesis class and the rules.
        points: The points of the finished rounds, which may be followed by later points.
        labels: The labels of the finished rounds. Both sequences are shared, not copied.
    """

    announced: Sequence[Point] | None = None
    """The announced set or sequence, if the rules have one."""

    def __init__(self, arena: Arena, points: Sequence[Point] = (), labels: Sequence[float] = ()):
        self._arena = arena
        self._points: Any = points
        self._labels: Any = labels
        """A BotDriver appends to these directly, so that bots get no method that mutates them."""

    @property
    def arena(self) -> Arena:
        """The arena of this game."""
        return self._arena

    @property
    def rules(self) -> Rules:
        """The rules of the arena."""
        return self._arena.rules

    @property
    def hypothesis_class(self) -> HypothesisClass:
        """The hypothesis class of the arena."""
        return self._arena.hypothesis_class

    @property
    def family(self) -> str:
        """The class's spec without its parameters, such as "thresholds"."""
        return self.rules.spec.partition(":")[0]

    @property
    def round(self) -> int:
        """The number of the current round, from 1."""
        return len(self._labels) + 1

    @property
    def rounds_left(self) -> int:
        """The number of remaining rounds, including the current one."""
        return self.rules.rounds - len(self._labels)

    @property
    def sample(self) -> Sequence[tuple[Point, float]]:
        """The point and the label of each finished round."""
        return self._sample.get_current()

    @property
    def version_space(self) -> VersionSpace:
        """The hypotheses with at most `rules.lies` errors on the sample, or all if agnostic."""
        if self.rules.agnostic:
            return _get_initial_space(self.hypothesis_class, 0)
        return self._space.get_current()

    @property
    def tally(self) -> Tally:
        """The sample's losses; `tally.erm()` is the best hypothesis so far and its loss."""
        return self._tally.get_current()

    @property
    def losses(self) -> NDArray[Any]:
        """The loss so far of each hypothesis in `hypothesis_class.listing`."""
        return self._losses.get_current().losses.copy()

    @property
    def position(self) -> "Position":
        """The solver's current position. Raises OutOfReach if the game cannot be solved."""
        if (position := self._position.get_current()) is None:
            from mistakebound.solver import OutOfReach

            raise OutOfReach
        return position

    def legal_labels(self, x: Point) -> tuple[int, ...]:
        """Returns the legal labels for `x`. With real labels, values between them are legal."""
        return self._legality.get_current().labels(self.hypothesis_class.read_point(x))

    def random_point(self, rng: Random) -> Point:
        """Returns a point drawn with `rng`, among those that any announcement allows now."""
        if self.announced is None:
            return self.hypothesis_class.random_point(rng)
        if self.rules.announce == "set":
            return rng.choice(self.announced)
        return self.announced[len(self._labels)]

    def random_announcement(self, rng: Random) -> list[Point]:
        """Returns a legal announcement drawn with `rng`."""
        is_sequence, rounds = self.rules.announce == "sequence", self.rules.rounds
        point_count = rounds if is_sequence else min(rounds, _MAX_RANDOM_SET_SIZE)
        points = [self.hypothesis_class.random_point(rng) for _ in range(point_count)]
        return points if is_sequence else list(dict.fromkeys(points))

    def evaluate_proposal(self, proposal: Hypothesis, x: Point) -> float:
        """Returns the prediction for `x` of `proposal`, which is a hypothesis or weights."""
        return move_validation.compute_prediction(self._arena, proposal, x)

    def record_read(self, part: str) -> None:
        """Called when the bot first reads `part` of the game. Only a TrackedGame records it."""

    def _track(self, part: str, create: Callable[[], State], step: Step[State]) -> LazyState[State]:
        return LazyState(create(), step, (self._points, self._labels))

    @cached_property
    def _sample(self) -> LazyState[list[tuple[Point, float]]]:
        return self._track("sample", list, _append_example)

    @cached_property
    def _space(self) -> LazyState[VersionSpace]:
        create = partial(_get_initial_space, self.hypothesis_class, self.rules.lies)
        return self._track("space", create, _restrict_space)

    @cached_property
    def _position(self) -> LazyState["Position | None"]:
        from mistakebound.solver import get_initial_position

        create = partial(get_initial_position, self._arena, self.announced)
        return self._track("position", create, _advance_position)

    @cached_property
    def _legality(self) -> LazyState[LabelConstraint]:
        create = partial(create_label_constraint, self._arena)
        return self._track("legality", create, _restrict_space)

    @cached_property
    def _tally(self) -> LazyState[Tally]:
        create = partial(self.hypothesis_class.tally, self.rules.loss)
        return self._track("tally", create, _add_loss)

    @cached_property
    def _losses(self) -> LazyState[DenseLossTracker]:
        create = partial(DenseLossTracker, self.hypothesis_class, self.rules.loss)
        return self._track("losses", create, _add_loss)


@lru_cache(maxsize=64)
def _get_initial_space(hypothesis_class: HypothesisClass, lies: int) -> VersionSpace:
    return hypothesis_class.create_search_space(lies)


def _append_example(sample: list[Any], x: Point, y: float) -> list[Any]:
    sample.append((x, y))
    return sample


def _restrict_space(space: Any, x: Point, y: float) -> Any:
    return space.restrict(x, y)


def _advance_position(position: "Position | None", x: Point, y: float) -> "Position | None":
    from mistakebound.solver import OutOfReach

    try:
        return position and position.apply_example(x, int(y))
    except OutOfReach:
        return None


def _add_loss(tracker: Tracker, x: Point, y: float) -> Tracker:
    tracker.add(x, y)
    return tracker
