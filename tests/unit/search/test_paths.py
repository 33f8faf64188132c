"""The audit's graph algorithms, compared with brute force on random graphs."""

from random import Random

import pytest

from mistakebound.search.audit.paths import Transition, find_lasso, generate_worst_paths
from mistakebound.search.graph import unroll_list


def make_graph(seed):
    rng = Random(seed)
    states = range(rng.randint(1, 6))
    return [
        [Transition(x, 0, int(rng.random() < 0.3), rng.choice(states)) for x in range(degree)]
        for degree in rng.choices([0, 1, 2, 3], k=len(states))
    ]


def compute_max_mistakes(graph, rounds):
    """The most mistakes on any path of at most `rounds` transitions from state 0."""
    values = [0] * len(graph)
    for _ in range(rounds):
        values = [max([0, *(s.mistake + values[s.target] for s in steps)]) for steps in graph]
    return values[0]


def follow_path(graph, path, state=0):
    for step in path:
        assert step in graph[state]
        state = step.target
    return state


@pytest.mark.parametrize("seed", range(40))
def test_each_worst_path_has_the_most_mistakes_for_its_length(seed):
    graph, mistake_count = make_graph(seed), 0
    for rounds, (mistake_count, linked_path) in enumerate(generate_worst_paths(graph, 8), 1):
        follow_path(graph, path := unroll_list(linked_path))
        assert sum(step.mistake for step in path) == mistake_count
        assert mistake_count == compute_max_mistakes(graph, rounds)
    assert mistake_count == compute_max_mistakes(graph, 8)


@pytest.mark.parametrize("seed", range(40))
def test_a_lasso_exists_exactly_when_mistakes_are_unbounded(seed):
    graph = make_graph(seed)
    lasso = find_lasso(graph)
    assert (lasso is not None) == (compute_max_mistakes(graph, 100) >= len(graph))
    if lasso:
        prefix, loop = lasso
        state = follow_path(graph, prefix)
        assert follow_path(graph, loop, state) == state
        assert any(step.mistake for step in loop)
