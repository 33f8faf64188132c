"""A sparse segment tree of costs, which maintains the extreme prefix and range sums."""

from __future__ import annotations

from typing import NamedTuple

from mistakebound.losses import LossName

from .loss_trackers import PointCostTracker


class PrefixSummary(NamedTuple):
    """The extreme sums of costs in a subtree. Cut c denotes the keys below c.

    `min_prefix` and `max_prefix` end at `min_cut` and `max_cut`. `min_range` is the minimal sum
    between two cuts, which are `start` and `stop`.
    """

    total: float
    min_prefix: float
    min_cut: int
    max_prefix: float
    max_cut: int
    min_range: float
    start: int
    stop: int


class PrefixSumTree:
    """A path-compressed binary trie, created as one leaf with `key` and `cost`."""

    __slots__ = ("_children", "_cost", "_height", "_key", "_summary")

    def __init__(self, key: int = 0, cost: float = 0) -> None:
        self._key, self._cost = key, cost
        self._height = 0  # The keys below this node differ only in their last `height` bits.
        self._children: tuple[PrefixSumTree, ...] = ()
        self._summary: PrefixSummary | None = None

    def add(self, key: int, change: float) -> None:
        """Adds `change` to the cost of `key`."""
        node = self
        while not (key ^ node._key) >> node._height:
            node._summary = None
            if not node._height:
                node._cost += change
                return
            node = node._children[key >> node._height - 1 & 1]
        old, new = PrefixSumTree(node._key, node._cost), PrefixSumTree(key, change)
        old._height, old._children, old._summary = node._height, node._children, node._summary
        node._height = (key ^ node._key).bit_length()
        node._children = (old, new) if node._key < key else (new, old)
        node._summary = None

    def get_summary(self) -> PrefixSummary:
        """Returns the summary of this subtree, recomputing only the nodes that changed."""
        if self._summary is None:
            key, cost = self._key, self._cost
            if self._children:
                left, right = self._children
                self._summary = _merge_summaries(left.get_summary(), right.get_summary())
            elif cost < 0:
                self._summary = PrefixSummary(cost, cost, key + 1, 0, key, cost, key, key + 1)
            else:
                self._summary = PrefixSummary(cost, 0, key, cost, key + 1, 0, key, key)
        return self._summary


def _merge_summaries(left: PrefixSummary, right: PrefixSummary) -> PrefixSummary:
    total, low, low_cut, high, high_cut, min_range, start, stop = left
    if right.min_range < min_range:
        min_range, start, stop = right.min_range, right.start, right.stop
    if total + right.min_prefix - high < min_range:
        min_range, start, stop = total + right.min_prefix - high, high_cut, right.min_cut
    if total + right.min_prefix < low:
        low, low_cut = total + right.min_prefix, right.min_cut
    if total + right.max_prefix > high:
        high, high_cut = total + right.max_prefix, right.max_cut
    return PrefixSummary(total + right.total, low, low_cut, high, high_cut, min_range, start, stop)


class PrefixSumTracker(PointCostTracker):
    """Tracks `loss` for a class whose points are ordered integers."""

    def __init__(self, loss: LossName) -> None:
        super().__init__(loss)
        self.tree = PrefixSumTree()

    def add_cost(self, x: int, change: float) -> None:
        self.tree.add(x, change)
