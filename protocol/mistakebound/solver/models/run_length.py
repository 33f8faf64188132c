"""A model of thresholds with lies. A state is a run-length encoding of the losses."""

from collections.abc import Hashable, Sequence
from typing import Any

from .base import Model, Transition

Run = tuple[int, int, int]
"""The first threshold, the one after the last, and their common loss."""
Runs = tuple[Run, ...]


class RunLengthModel(Model):
    """Thresholds on `domain` points, with `lies`."""

    is_ordered = True
    lies: int

    def __init__(self, domain: int, lies: int) -> None:
        self.start, self.lies, self._domain = ((0, domain + 1, 0),), lies, domain
        self.steps_per_point = 10 + 4 * min(lies, domain)
        self.state_bytes = 200 * (2 + min(lies, domain))

    def list_points(self, state: Runs) -> Sequence[int]:
        return _DistinctPoints(state, self._domain)

    def apply_example(self, state: Runs, x: int, y: int, rounds_left: int) -> Transition:
        runs: list[Run] = []
        for start, stop, loss in state:
            cut = start if x < start else min(x + 1, stop)
            for run in (start, cut, loss + y), (cut, stop, loss + 1 - y):
                if run[0] < run[1] and run[2] <= self.lies:
                    extends_last = runs and runs[-1][1:] == (run[0], run[2])
                    runs.append((runs.pop()[0], *run[1:]) if extends_last else run)
        return tuple(runs) or None, 0

    def get_key(self, state: Runs) -> Hashable:
        """Returns a key for `state` that ignores translation, reflection and gaps."""
        sizes: list[tuple[int, int]] = []
        for start, stop, loss in state:
            previous = sizes.pop()[0] if sizes and sizes[-1][1] == loss else 0
            sizes.append((previous + stop - start, loss))
        spans_domain = state[0][0] == 0 and state[-1][1] > self._domain  # No point is unanimous.
        return spans_domain, *min(sizes, sizes[::-1])

    def get_loss_histogram(self, state: Runs) -> Sequence[int]:
        counts = [0] * (self.lies + 1)
        for start, stop, loss in state:
            counts[loss] += stop - start
        return counts


class _DistinctPoints(Sequence[int]):
    """A lazy, ordered sequence of one point for each distinct split of the runs."""

    def __init__(self, state: Runs, domain: int) -> None:
        first = state[0][0]
        self._ranges = [range(max(first - 1, 0), first)]
        self._ranges += [range(start, min(stop, domain)) for start, stop, _ in state]

    def __len__(self) -> int:
        return sum(map(len, self._ranges))

    def __getitem__(self, index: Any) -> Any:
        for points in self._ranges:
            if index < len(points):
                return points[index]
            index -= len(points)
        raise IndexError
