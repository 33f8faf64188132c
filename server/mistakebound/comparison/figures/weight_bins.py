"""Reduces a matrix of weights to what a figure can show: few bins of rounds, and few experts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..metrics import Array
from .scales import LogScale, Scale


class WeightBins(NamedTuple):
    """`means[i]` has each expert's mean weight in the rounds `edges[i] + 1` to `edges[i + 1]`."""

    edges: Array
    means: Array


def average_weights(weights: Array, scale: Scale, bin_count: int) -> WeightBins:
    """Averages the rounds of `weights` within `scale` in up to `bin_count` bins of equal width.

    Round t covers t - 0.5 to t + 0.5 on `scale`. A weight that is not finite counts as 0.
    """
    low, high = np.clip([scale.low, scale.high], 0.5, len(weights) + 0.5)
    space = np.geomspace if isinstance(scale, LogScale) else np.linspace
    ends = np.floor(low - 0.5), np.ceil(high - 0.5)
    edges = np.union1d(ends, np.floor(space(low, high, bin_count + 1)[1:-1])).astype(int)
    means = np.empty((len(edges) - 1, weights.shape[1]))
    for index, mean in enumerate(means):
        block = weights[edges[index] : edges[index + 1]]
        mean[:] = block.sum(axis=0, where=np.isfinite(block), dtype=float) / len(block)
    return WeightBins(edges, means)


def select_heaviest_experts(all_bins: Sequence[WeightBins], count: int) -> list[int]:
    """Returns the indices of the `count` experts with the largest share in any of `all_bins`.

    A share is of the mean absolute weight, so that large signed weights do not take every name.
    """
    masses = [np.diff(bins.edges) @ np.abs(bins.means) for bins in all_bins]
    shares = np.max([mass / (mass.sum() or 1) for mass in masses], axis=0)
    heaviest: list[int] = np.argsort(-shares, kind="stable")[:count].tolist()
    return heaviest


def merge_other_experts(bins: WeightBins, named: Sequence[int]) -> WeightBins:
    """Returns the columns `named` of `bins`, and then the sum of the others if there are any."""
    others = np.delete(bins.means, named, axis=1)
    merged = [others.sum(axis=1)] if others.shape[1] else []
    return WeightBins(bins.edges, np.column_stack([bins.means[:, named], *merged]))
