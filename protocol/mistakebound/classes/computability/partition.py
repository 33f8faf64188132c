"""The partition of the natural numbers in Theorem 30: the range N(i, j) has j + 1 points."""

from math import comb


def get_point_range(learner: int, mistakes: int) -> range:
    """Returns the points on which the class forces `mistakes` + 1 on learner number `learner`."""
    first = count_points_before(learner + mistakes) + comb(mistakes + 1, 2)
    return range(first, first + mistakes + 1)


def count_points_before(hypothesis: int) -> int:
    """Returns the paper's s₂(i) for i = `hypothesis`, which labels 1 only up to s₂(i + 1)."""
    return comb(hypothesis + 2, 3)
