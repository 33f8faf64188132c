"""Models of classes that are symmetric in their hypotheses. A state is a multiset of losses."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise, product
from math import inf
from operator import add, sub

import numpy as np

from mistakebound.classes import Point
from mistakebound.classes.dataset_forecasters import fill_missing_forecasts

from .base import Model, Transition

Losses = tuple[float, ...]

_GRID_SCALE = 2**40


class _SymmetricModel(Model):
    """A model of `size` experts with `lies`. An eliminated expert has an infinite loss."""

    def __init__(self, size: int, lies: int | None) -> None:
        self.start, self.lies = (0,) * size, lies
        self.steps_per_point, self.state_bytes = 6 + size / 3, 100 + 16 * size

    def apply_example(self, state: Losses, x: Point, y: int, rounds_left: int) -> Transition:
        losses = list(map(sub if y else add, state, x))  # Each is the true loss minus y.
        best = min(losses)
        if self.lies is None:
            limit = best + (rounds_left or 1)
            return tuple([loss - best if loss < limit else inf for loss in losses]), best + y
        if best > (limit := self.lies - y):
            return None, 0
        return tuple([loss + y if loss <= limit else inf for loss in losses]), 0

    def get_key(self, state: Losses) -> Hashable:
        return tuple(sorted(state))

    def get_loss_histogram(self, state: Losses) -> Sequence[int]:
        return [state.count(loss) for loss in range((self.lies or 0) + 1)]


class ExpertModel(_SymmetricModel):
    """Experts. Binary advice suffices, because a position's value is convex in the losses."""

    is_best_first = True

    def list_points(self, state: Losses) -> Iterator[Point]:
        by_loss = defaultdict(list)
        for expert, loss in enumerate(state):
            by_loss[loss].append(expert)
        groups = [by_loss[loss] for loss in sorted(by_loss) if loss != inf]
        sizes = list(map(len, groups))
        # Each group starts from its share when every second expert, by loss, advises 1.
        ends = list(accumulate(sizes, initial=0))
        halves = [stop // 2 - start // 2 for start, stop in pairwise(ends)]
        choices = list(map(_sort_by_distance, halves, sizes))
        # Flipping all the advice changes nothing.
        choices[0] = [ones for ones in choices[0] if 2 * ones <= sizes[0]]
        for counts in product(*choices):
            advice = [0] * len(state)
            for group, ones in zip(groups, counts, strict=True):
                for expert in group[:ones]:
                    advice[expert] = 1
            yield tuple(advice)

    def normalize_point(self, x: Point) -> Point:
        """Rounds `x` to a fine grid, on which sums are exact, so equal states stay equal."""
        if None in x:
            x = fill_missing_forecasts(np.array(x, float)).tolist()
        return tuple(round(advice * _GRID_SCALE) / _GRID_SCALE for advice in x)


def _sort_by_distance(middle: int, maximum: int) -> list[int]:
    return sorted(range(maximum + 1), key=lambda ones: abs(ones - middle))


class SingletonModel(_SymmetricModel):
    """Singletons: the point x is advice of 1 from hypothesis x alone."""

    def list_points(self, state: Losses) -> Iterable[Point]:
        return [state.index(loss) for loss in sorted(set(state))]

    def apply_example(self, state: Losses, x: Point, y: int, rounds_left: int) -> Transition:
        labels = chain([0] * x, [1], [0] * (len(state) - x - 1))
        return super().apply_example(state, labels, y, rounds_left)
