"""Builds a shattered tree: the certificate that a dimension is at least its depth."""

from collections.abc import Callable
from typing import Any

from mistakebound.classes import EMPTY, HypothesisClass, Point, VersionSpace
from mistakebound.classes.closed_forms import find_best_splitter
from mistakebound.classes.version_spaces import BitsetVersionSpace

from .budget import Budget, OutOfReach
from .table_search import TableSearch

Tree = dict[str, Any]
"""A leaf is {"hypothesis": h}. Any other node is {"point": x, "0": tree, "1": tree}."""


def build_shattered_tree(hypothesis_class: HypothesisClass, depth: int, budget: Budget) -> Tree:
    """Returns a tree of `depth` that `hypothesis_class` shatters.

    Raises OutOfReach if none is found within `budget`.
    """
    full = hypothesis_class.create_search_space()
    needs_search = hypothesis_class.has_table and not hypothesis_class.closed_form
    if not (needs_search and isinstance(full, BitsetVersionSpace)):
        return _build_subtree(full, depth, lambda space, _: find_best_splitter(space))
    search = TableSearch(hypothesis_class, budget, full.count())
    return _build_subtree(full, depth, lambda space, depth: search.find_root(space.mask, depth))


def _build_subtree(space: VersionSpace, depth: int, find_root: Callable[[Any, int], Point]) -> Tree:
    if not depth:
        return {"hypothesis": space.hypothesis()}
    if (x := find_root(space, depth)) is None or EMPTY in (sides := space.split(x)):
        raise OutOfReach
    return {"point": x} | {str(y): _build_subtree(sides[y], depth - 1, find_root) for y in (0, 1)}


def build_deepest_tree(
    hypothesis_class: HypothesisClass, depth: int, budget: Budget
) -> tuple[Tree, int]:
    """Returns the deepest tree of `hypothesis_class` up to `depth` that `budget` finds, and its
    depth.
    """
    try:
        return build_shattered_tree(hypothesis_class, depth, budget), depth
    except OutOfReach:
        return build_deepest_tree(hypothesis_class, depth - 1, budget)


def list_levels(tree: Tree) -> list[list[Tree]]:
    """Returns the nodes of each level of `tree`, from the root to the leaves."""
    levels = [[tree]]
    while "point" in levels[-1][0]:
        levels.append([node[y] for node in levels[-1] for y in "01"])
    return levels
