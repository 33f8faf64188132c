"""Computes the VC dimension from a closed form, or by searching the class's table."""

from contextlib import suppress

from mistakebound.classes import HypothesisClass

from .bounds import Bounds
from .budget import Budget, OutOfReach


def compute_vc_dimension(
    hypothesis_class: HypothesisClass, budget: Budget, upper_bound: float | None = None
) -> Bounds:
    """Returns bounds on the VC dimension of `hypothesis_class`, searching within `budget`.

    `upper_bound` is a known upper bound, such as the Littlestone dimension.
    """
    if (vc := hypothesis_class.vc) is not None:
        return Bounds(vc, vc)
    size = hypothesis_class.size
    upper = upper_bound if size is None or upper_bound is not None else size.bit_length() - 1
    if not (size and upper and hypothesis_class.has_table):
        return Bounds(int(size != 1), upper)
    columns = list(set(map(hypothesis_class.get_column_bitset, hypothesis_class.point_listing)))
    columns.sort(key=lambda column: abs(2 * column.bit_count() - size))
    lower = 1
    with suppress(OutOfReach):
        while lower < upper:
            budget.on_progress(f"VC dimension {lower} to {upper}")
            if _can_shatter([(1 << size) - 1], columns, lower + 1, budget):
                lower += 1
            else:
                upper = lower
    return Bounds(lower, upper)


def _can_shatter(cells: list[int], columns: list[int], count: int, budget: Budget) -> bool:
    """Returns whether each of `cells`, a set of hypotheses, shatters the same `count` `columns`."""
    min_size = 1 << count - 1
    for cell in sorted(cells, key=int.bit_count):
        budget.spend((len(columns) + 10) * (0.1 + cell.bit_length() / 8000))
        max_size = cell.bit_count() - min_size
        columns = [c for c in columns if min_size <= (c & cell).bit_count() <= max_size]
        if len(columns) < count:
            return False
    for index, column in enumerate(columns[: len(columns) - count + 1] if count > 1 else ()):
        parts = [part for cell in cells for part in (cell & column, cell & ~column)]
        if _can_shatter(parts, columns[index + 1 :], count - 1, budget):
            return True
    return count == 1
