"""Bounds on a game's value that need no search. If they are equal, they are its closed form."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mistakebound.common.bitsets import count_subsets
from mistakebound.game.rules import Rules

from .bounds import Bounds

_RATES = np.geomspace(1e-4, 40, 2000)
_GAINS = np.log(2 / (1 + np.exp(-_RATES)))
"""The decrease in log total weight at a mistake of weighted majority, for each rate."""
_TOLERANCE = 1e-9  # Keeps an upper bound valid despite rounding.
MAX_LIES_COUNTED = 256

LieHistogram = Sequence[tuple[int, int]]
"""Pairs of a number of lies left, and the number of hypotheses with that many."""


class ClassComplexity(NamedTuple):
    """The measures of a class that the formulas use."""

    depth: float
    """The depth of a shattered tree that the adversary can play."""
    ldim: float | None
    """An upper bound on the Littlestone dimension."""
    experts: int | None
    """A number of experts that can simulate the hypotheses."""


def compute_analytic_bounds(rules: Rules, complexity: ClassComplexity) -> Bounds:
    """Returns bounds on the value of a class of the given `complexity` under `rules`.

    It assumes absolute loss, binary labels, and predictions that are not proper.
    """
    rounds, is_binary = rules.rounds, rules.predictions == "label"
    depth, ldim, experts = int(complexity.depth), complexity.ldim, complexity.experts
    if ldim is not None and ldim < rounds:  # Copies of SOA, each overruled in at most Ldim rounds.
        copies = count_subsets(rounds, int(ldim))
        experts = min(experts or copies, copies)
    experts = experts or 1 << rounds
    if rules.agnostic:
        lower, upper = _bound_regret(rounds, min(depth, rounds), experts, is_binary)
    else:
        # The last split of the tree can be repeated until one side has run out of lies.
        lower = min(rounds, depth + (2 if depth else 1) * rules.lies) / (1 if is_binary else 2)
        upper = _bound_mistakes(rounds, rules.lies, experts, is_binary)
        if ldim is not None and not rules.lies:
            upper = min(upper, ldim)
    upper = min(upper, rounds if is_binary else rounds / 2)
    number_type = int if is_binary else float
    return Bounds(number_type(lower), number_type(upper if is_binary else max(lower, upper)))


def _bound_mistakes(rounds: int, lies: int, experts: int, is_binary: bool) -> float:
    depth = experts.bit_length() - 1
    if not lies:  # Halving; with probabilities, half the mean depth of a balanced tree.
        return depth if is_binary else (depth + (experts - (1 << depth)) / (1 << depth)) / 2
    if experts == 1:
        return lies
    weighted = float(np.min((math.log(experts) + _RATES * lies) / _GAINS)) + _TOLERANCE
    upper = min(math.floor(weighted), rounds)
    if lies <= MAX_LIES_COUNTED:
        upper = compute_binomial_bound([(lies, experts)], upper)
    return upper if is_binary else min(upper, weighted / 2)


def compute_volume(histogram: LieHistogram, depth: int) -> int:
    """Returns how many paths of a tree of `depth` the hypotheses in `histogram` can fit.

    A hypothesis with j lies left fits C(depth, ≤j) paths.
    """
    return sum(count * count_subsets(depth, lies) for lies, count in histogram)


def compute_binomial_bound(histogram: LieHistogram, max_depth: int) -> int:
    """Returns the largest depth, up to `max_depth`, at which `histogram` has volume 2^depth."""
    # Weighted majority's bound is below this one, and keeps the numbers small in long games.
    max_depth = min(max_depth, 3 * sum(count << lies for lies, count in histogram).bit_length())
    depths = range(1, max_depth + 1)
    return bisect_left(depths, True, key=lambda depth: compute_volume(histogram, depth) < 2**depth)


def _bound_regret(rounds: int, depth: int, experts: int, is_binary: bool) -> tuple[float, float]:
    """Returns lower and upper bounds. The adversary repeats each point of a path in a block."""
    if experts == 1:
        return 0, 0
    if is_binary:
        min_loss = float(np.max((rounds * _GAINS - math.log(experts)) / _RATES))
        return depth and (rounds + depth) // 2, rounds - math.ceil(min_loss - _TOLERANCE * rounds)
    hedge_bound = math.sqrt(rounds * math.log(experts) / 2)
    upper = compute_two_expert_regret(rounds) if experts == 2 else hedge_bound
    if not depth:
        return 0, upper
    pairs, long_count = divmod((rounds - depth) // 2, depth)  # Blocks have odd lengths.
    short_regret, long_regret = (compute_two_expert_regret(2 * pairs + n) for n in (1, 3))
    return (depth - long_count) * short_regret + long_count * long_regret, upper


def compute_two_expert_regret(rounds: int) -> float:
    """Returns the minimax regret for two experts and T = `rounds`: T·C(T-1, ⌊(T-1)/2⌋) / 2^T."""
    rounds -= 1 - rounds % 2  # An even round adds nothing.
    if rounds <= 2000:
        return rounds * math.comb(rounds - 1, rounds // 2) / (1 << rounds)
    return rounds / 2 * math.exp(math.fsum(np.log1p(-1 / np.arange(2, rounds, 2))))
