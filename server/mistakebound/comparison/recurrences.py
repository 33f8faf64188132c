"""The recurrences over rounds that give the regret curve, window regret and switching loss.

They are written like the aggregators' kernels, so a long game runs them compiled.
"""

from collections.abc import Iterator

import numpy as np

from mistakebound.bots.kernels.passes import select_implementation
from mistakebound.bots.kernels.primitives import Array as Array
from mistakebound.bots.kernels.primitives import each, find_max, find_min

_CELLS_PER_BLOCK = 2**16  # A block's arrays fit in the processor's cache.


def iter_blocks(round_count: int, expert_count: int) -> Iterator[slice]:
    """Splits the rounds into consecutive blocks."""
    size = max(1, _CELLS_PER_BLOCK // expert_count)
    return (slice(i, min(i + size, round_count)) for i in range(0, round_count, size))


class SwitchingLoss:
    """The best sequence of `expert_count` experts with at most `switches` in `round_count`."""

    def __init__(self, round_count: int, expert_count: int, switches: int) -> None:
        self.layers = np.zeros((min(switches, round_count - 1) + 1, expert_count))
        """Row k has the least loss with at most k switches that ends with each expert."""
        self._extend = select_implementation(_extend_sequences, round_count)

    def add_rounds(self, losses: Array) -> None:
        """Extends the sequences by the rows of `losses`."""
        self._extend(self.layers, losses)

    def get_loss(self) -> float:
        """Returns the loss of the best sequence so far."""
        return float(self.layers[-1].min())


def _extend_sequences(layers: Array, losses: Array) -> None:
    for t in range(len(losses)):
        row, entry_cost = losses[t], np.inf
        for k in range(len(layers)):
            layer = layers[k]
            next_entry_cost = find_min(layer)
            for i in each(row):
                layer[i] = np.fmin(layer[i], entry_cost) + row[i]
            entry_cost = next_entry_cost


class RegretTracker:
    """The regret of a learner with `learner_losses` against each of `expert_count` experts."""

    def __init__(self, learner_losses: Array, expert_count: int) -> None:
        self.curve = np.empty(len(learner_losses))
        """The highest regret against any expert, after each round."""
        self._losses, self._state = learner_losses, np.zeros((3, expert_count))
        self._add = select_implementation(_add_regrets, len(learner_losses))

    def add_rounds(self, rounds: slice, expert_losses: Array, is_awake: Array) -> None:
        """Adds the next `rounds`, in which an expert counts only where it `is_awake`."""
        self._add(self._state, self._losses[rounds], expert_losses, is_awake, self.curve[rounds])

    def get_window_regret(self) -> float:
        """Returns the highest regret on any interval of the rounds so far."""
        return float(self._state[2].max())


def _add_regrets(state: Array, own: Array, losses: Array, is_awake: Array, curve: Array) -> None:
    """Kadane's algorithm: `suffixes` is the highest regret on an interval that ends now."""
    sums, suffixes, peaks = state[0], state[1], state[2]
    for t in range(len(own)):
        own_loss = own[t]
        for i in each(sums):
            regret = (own_loss - losses[t, i]) * is_awake[t, i]
            sums[i] += regret
            suffixes[i] = np.fmax(suffixes[i] + regret, 0.0)
            peaks[i] = np.fmax(peaks[i], suffixes[i])
        curve[t] = find_max(sums)
