"""Graph algorithms on the explored states: shortest paths, worst paths and loops."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from mistakebound.classes import Point

from ..graph import LinkedList, unroll_list


class Transition(NamedTuple):
    """The example (`x`, `y`), whether it is a `mistake` (0 or 1), and the `target` state."""

    x: Point
    y: int
    mistake: int
    target: int


TransitionGraph = Sequence[Sequence[Transition]]
"""The transitions from each state. State 0 is the root."""
Path = list[Transition]
_LinkedPath = LinkedList[Transition]


def traverse_breadth_first(
    graph: TransitionGraph, start: int = 0
) -> Iterator[tuple[int, int, _LinkedPath]]:
    """Yields each state of `graph` that `start` reaches, with its distance and a shortest path."""
    queue: list[tuple[int, int, _LinkedPath]] = [(start, 0, None)]
    visited = {start}
    for state, distance, path in queue:
        yield state, distance, path
        for step in graph[state]:
            if step.target not in visited:
                visited.add(step.target)
                queue.append((step.target, distance + 1, (path, step)))


def generate_worst_paths(graph: TransitionGraph, horizon: int) -> Iterator[tuple[int, _LinkedPath]]:
    """Yields, after each round, the maximum mistake count in `graph` and a shortest path to it.

    It stops after `horizon` rounds, or once no state's count increases.
    """
    best: tuple[int, _LinkedPath] = 0, None
    max_mistakes, level = {0: 0}, {0: best}
    for _ in range(horizon):
        previous_level, level = level, {}
        for state, (mistakes, path) in previous_level.items():
            for step in graph[state]:
                # A state is revisited only with more mistakes.
                if (total := mistakes + step.mistake) > max_mistakes.get(step.target, -1):
                    max_mistakes[step.target] = total
                    level[step.target] = total, (path, step)
        if not level:
            return
        yield (best := max(best, *level.values(), key=itemgetter(0)))


def find_lasso(graph: TransitionGraph) -> tuple[Path, Path] | None:
    """Returns the path to the nearest loop of `graph` that contains a mistake, and that loop."""
    components = _find_components(graph)
    for state, _, prefix in traverse_breadth_first(graph):
        for step in sorted(graph[state], key=lambda step: step.target != state):
            if step.mistake and components[step.target] == components[state]:
                reachable = traverse_breadth_first(graph, step.target)
                return_path = next(path for end, _, path in reachable if end == state)
                return unroll_list(prefix), [step, *unroll_list(return_path)]
    return None


def _find_components(graph: TransitionGraph) -> dict[int, int]:
    """Maps each state to its strongly connected component: Gabow's algorithm, iteratively."""
    components: dict[int, int] = {}
    indices, unassigned, root_indices, stack = {0: 0}, [0], [0], [(0, iter(graph[0]))]
    while stack:
        state, steps = stack[-1]
        for step in steps:
            if step.target not in indices:
                indices[step.target] = len(unassigned)
                root_indices.append(len(unassigned))
                unassigned.append(step.target)
                stack.append((step.target, iter(graph[step.target])))
                break
            while step.target not in components and root_indices[-1] > indices[step.target]:
                root_indices.pop()
        else:
            stack.pop()
            if root_indices[-1] == indices[state]:
                components.update(dict.fromkeys(unassigned[root_indices.pop() :], state))
                del unassigned[indices[state] :]
    return components
