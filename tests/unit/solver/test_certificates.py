from random import Random

import pytest
from helpers import brute

from mistakebound import api
from mistakebound.classes import Table, load_class
from mistakebound.solver import Budget, OutOfReach
from mistakebound.solver.certificate_verifier import verify_tree
from mistakebound.solver.trees import build_shattered_tree


def test_a_tree_exists_exactly_up_to_the_dimension():
    rng = Random(0)
    for _ in range(100):
        rows = brute.make_random_rows(rng, 40, 8)
        table, depth = Table(rows), brute.compute_ldim(rows)
        assert verify_tree(table, build_shattered_tree(table, depth, Budget())) == depth
        with pytest.raises(OutOfReach):
            build_shattered_tree(table, depth + 1, Budget())


def test_the_verifier_rejects_a_corrupt_tree():
    hypothesis_class = load_class("thresholds:7")
    for corrupt, cause in [
        (lambda tree: tree.update(point=2), "does not label 2"),
        (lambda tree: tree.update(point=7), "not a point"),
        (lambda tree: tree["1"]["0"]["1"].update(hypothesis=0), "after the labels 101"),
        (lambda tree: tree.update({"0": tree["0"]["0"]}), "depth 1 and the other 2"),
        (lambda tree: tree.pop("1"), "a node holds"),
    ]:
        corrupt(tree := build_shattered_tree(hypothesis_class, 3, Budget()))
        with pytest.raises(api.BadInput, match=cause):
            verify_tree(hypothesis_class, tree)
