"""Analyses a learner's graph in Littlestone's game: its worst path, its loops and its slips."""

from functools import cache, reduce

from mistakebound.game.record import Moves
from mistakebound.solver import Budget, compute_house_ldim
from mistakebound.solver.significance import compute_significance

from ..graph import StateGraph, unroll_list
from .paths import Path, Transition, find_lasso, generate_worst_paths, traverse_breadth_first
from .report import AuditContext, AuditReport, MissedPrediction, Sample


class MistakeGraph:
    """`graph` with its states numbered from the root, and one transition per distinct outcome."""

    def __init__(self, graph: StateGraph) -> None:
        self.hypothesis_class, nodes = graph.arena.hypothesis_class, graph.nodes
        node_indices = {node: index for index, node in enumerate(nodes)}
        point_indices = {x: index for index, x in enumerate(self.hypothesis_class.point_listing)}
        self._paths = [node.path for node in nodes]
        self.is_complete = all(n.has_all_moves and all(e.child for e in n.edges) for n in nodes)
        self.transitions: list[list[Transition]] = [[] for _ in nodes]
        for index, node in enumerate(nodes):
            by_outcome: dict[tuple[int, int], Transition] = {}
            edges = (edge for edge in node.edges if edge.child or edge.gain)
            for edge in sorted(edges, key=lambda edge: (point_indices[edge.x], edge.y)):
                if edge.child is None:  # A mistake that was not followed leads to a new sink.
                    self._paths.append((node.path, edge))
                    self.transitions.append([])
                target = node_indices[edge.child] if edge.child else len(self.transitions) - 1
                outcome = int(edge.gain), target
                by_outcome.setdefault(outcome, Transition(edge.x, int(edge.y), *outcome))
            self.transitions[index] = list(by_outcome.values())
        self.get_dimension = cache(self._compute_dimension)

    def list_mistakes(self, state: int) -> list[Transition]:
        """Returns the transitions from `state` on which the learner errs."""
        return [step for step in self.transitions[state] if step.mistake]

    def _compute_dimension(self, state: int) -> float | None:
        edges, space = unroll_list(self._paths[state]), self.hypothesis_class.create_search_space()
        return compute_house_ldim(reduce(lambda s, e: s.restrict(e.x, e.y), edges, space)).value


class OptimalityAnalysis:
    """Decides the optimality of the learner in `graph`, for `context`, until `timer` expires."""

    def __init__(self, graph: StateGraph, context: AuditContext, timer: Budget) -> None:
        self._graph, self._context, self._timer = MistakeGraph(graph), context, timer
        self._horizon, self._has_checked_every_slip = graph.arena.rules.rounds, context.uses_solver

    def create_report(self, is_closed: bool) -> tuple[AuditReport, list[Moves]]:
        """Returns the report and a script for each of its witnesses.

        `is_closed` is whether the graph contains every sample that counts.
        """
        transitions, (_, _, value, uses_solver, is_any_length) = (
            self._graph.transitions,
            self._context,
        )
        lasso = find_lasso(transitions)
        worst, worst_path, suboptimal_path = 0, None, Path()
        for worst, worst_path in generate_worst_paths(transitions, self._horizon):
            if worst > (value.upper or 0) and not suboptimal_path:
                suboptimal_path = unroll_list(worst_path)
            if lasso and suboptimal_path and (is_any_length or self._timer.is_expired):
                is_closed &= is_any_length
                break
        loop = lasso if is_any_length else None
        witness = loop[0] + loop[1] if loop else unroll_list(worst_path)
        slip_path, slip_index = self._find_first_slip() if uses_solver else ([], 0)
        anytime_path = slip_path or suboptimal_path
        report = AuditReport(
            worst=None if loop else worst,
            proved=is_closed,
            witness=_get_sample(witness),
            predictions=_list_predictions(witness),
            optimal=_decide(suboptimal_path, is_closed and worst <= value.lower),
            unbounded=True if lasso else False if self._graph.is_complete else None,
            loop=len(loop[0]) if loop else None,
            optimal_witness=_get_sample(suboptimal_path) or None,
            anytime_optimal=_decide(anytime_path, is_closed and self._has_checked_every_slip),
            anytime_witness=_get_sample(anytime_path) or None,
            anytime_after=slip_index if anytime_path else None,
            missed=self._find_missed([slip_path, suboptimal_path]) if uses_solver else None,
        )
        paths = filter(None, (witness, suboptimal_path, slip_path))
        return report, list(map(_create_script, paths))

    def _find_missed(self, paths: list[Path]) -> MissedPrediction | None:
        """Returns the first missed prediction on `paths`, preferring one that is `significant`."""
        space, misses = self._graph.hypothesis_class.create_search_space(), []
        for path in paths:
            sample = _get_sample(path)
            results = zip(_list_predictions(path), compute_significance(space, sample), strict=True)
            for index, (p, result) in enumerate(results):
                if result.forced == (y := int(1 - p)):
                    prefix, x, is_optimal = sample[:index], sample[index][0], bool(result.optimal)
                    miss = MissedPrediction(after=prefix, point=x, forced=y, significant=is_optimal)
                    misses.append(miss)
        return max(misses, key=lambda miss: miss["significant"], default=None)

    def _find_first_slip(self) -> tuple[Path, int]:
        """Returns a path through the first slip, and the slip's index; or an empty path and 0.

        A slip is a mistake that does not lower the dimension. A learner is anytime optimal if and
        only if it makes none. The path continues with as many mistakes as the dimension.
        """
        for state, distance, prefix in traverse_breadth_first(self._graph.transitions):
            for step in self._graph.list_mistakes(state):
                if self._timer.is_expired:
                    self._has_checked_every_slip = False
                    return [], 0
                depth = self._graph.get_dimension(state)
                if depth is not None and distance + depth >= self._horizon:
                    continue
                if depth is None or (next_depth := self._graph.get_dimension(step.target)) is None:
                    self._has_checked_every_slip = False
                elif next_depth == depth:
                    suffix = self._descend_tree(step, int(depth))
                    self._has_checked_every_slip = bool(suffix)
                    return (unroll_list(prefix) + suffix, distance) if suffix else ([], 0)
        return [], 0

    def _descend_tree(self, slip: Transition, depth: int) -> Path:
        """Returns `slip` and `depth` more mistakes; an empty path if the graph lacks them."""
        path = [slip]
        for min_depth in reversed(range(depth)):
            mistakes = self._graph.list_mistakes(path[-1].target)
            steps = (s for s in mistakes if (self._graph.get_dimension(s.target) or 0) >= min_depth)
            if (step := next(steps, None)) is None:
                return []
            path.append(step)
        return path


def _decide(counterexample: Path, is_proved: bool) -> bool | None:
    return False if counterexample else True if is_proved else None


def _get_sample(path: Path) -> Sample:
    return [(step.x, step.y) for step in path]


def _list_predictions(path: Path) -> list[float]:
    return [step.y ^ step.mistake for step in path]


def _create_script(path: Path) -> Moves:
    return Moves(None, [s.x for s in path], _list_predictions(path), [s.y for s in path], [])
