"""Models of any table. A state is an integer with a layer for each loss and a bit for each row."""

from collections.abc import Iterable, Sequence

from mistakebound.classes import HypothesisClass, Point

from ..budget import OutOfReach
from .base import Model, Points, State, Transition

_MAX_BITS = 2**29


class BitsetModel(Model):
    """A game of `rounds` rounds on the table of `hypothesis_class`, with `lies`."""

    def __init__(self, hypothesis_class: HypothesisClass, lies: int | None, rounds: int) -> None:
        self.size, self.lies = len(hypothesis_class.listing), lies
        layers = (rounds if lies is None else lies) + 1
        if layers * self.size * len(hypothesis_class.point_listing) > _MAX_BITS:
            raise OutOfReach
        self.start = self._first_layer = (1 << self.size) - 1
        self.row_mask = int(("0" * (self.size - 1) + "1") * layers, 2)
        """The bit of row 0 in every layer."""
        self.steps_per_point = 2 + layers * self.size / 2000
        self.state_bytes = layers * self.size // 7
        self._error_masks: dict[Point, tuple[int, int]] = {}
        distinct: dict[int, Point] = {}
        for x in hypothesis_class.point_listing:
            ones = hypothesis_class.get_column_bitset(x)
            self._error_masks[x] = ones * self.row_mask, (ones ^ self._first_layer) * self.row_mask
            distinct.setdefault(min(ones, ones ^ self._first_layer), x)
        self._points = list(distinct.values())

    def list_points(self, state: int) -> Iterable[Point]:
        return self._points

    def apply_example(self, state: int, x: Point, y: int, rounds_left: int) -> Transition:
        errors, size = state & self._error_masks[x][y], self.size
        state, gain = state ^ errors | errors << size, 0
        if self.lies is not None:
            rounds_left = self.lies + 1
        elif not state & self._first_layer:
            state, gain = state >> size, 1
        if state.bit_length() > (bits := size * (rounds_left or 1)):
            state &= (1 << bits) - 1
        return state or None, gain

    def get_loss_histogram(self, state: int) -> Sequence[int]:
        shifts = range(0, state.bit_length(), self.size)
        return [(state >> shift & self._first_layer).bit_count() for shift in shifts]


class SequenceModel(Model):
    """The sequence of `points` on `hypothesis_class`, with `lies`. A state is (round, layers)."""

    def __init__(self, hypothesis_class: HypothesisClass, lies: int | None, points: Points) -> None:
        self._layers, self._sequence = BitsetModel(hypothesis_class, lies, len(points)), points
        self.start, self.lies = (0, self._layers.start), lies
        self.steps_per_point = 3 * self._layers.steps_per_point
        self.state_bytes = 64 + self._layers.state_bytes
        self._merges = _list_merges(hypothesis_class, points)

    def list_points(self, state: State) -> Iterable[Point]:
        return [self._sequence[state[0]]]

    def apply_example(self, state: State, x: Point, y: int, rounds_left: int) -> Transition:
        layers, gain = self._layers.apply_example(state[1], x, y, rounds_left)
        if layers is None:
            return None, 0
        row_mask = self._layers.row_mask
        for first, second in self._merges.get(state[0], ()):
            either = (layers >> first | layers >> second) & row_mask
            layers = layers & ~(either << first | either << second) | (either & -either) << first
        return (state[0] + 1, layers), gain


def _list_merges(hypothesis_class: HypothesisClass, points: Points) -> dict[int, list[list[int]]]:
    """Returns, by round, the pairs of rows that agree from then on. Only the better one matters."""
    merges, groups = {}, [(1 << len(hypothesis_class.listing)) - 1]
    last_rounds = {x: index for index, x in enumerate(points)}
    for x in sorted(last_rounds, key=last_rounds.__getitem__, reverse=True):
        mask = hypothesis_class.get_column_bitset(x)
        splits = [sorted((group & mask, group & ~mask), reverse=True) for group in groups]
        # A group is represented by its highest row.
        merges[last_rounds[x]] = [[side.bit_length() - 1 for side in s] for s in splits if all(s)]
        groups = [side for split in splits for side in split if side]
    return merges
