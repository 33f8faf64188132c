"""The heuristic of `optimal` in games with mistakes that are beyond the solver's limits."""

from mistakebound.classes import EMPTY, Point, VersionSpace
from mistakebound.solver import compute_house_ldim
from mistakebound.solver.analytic_bounds import MAX_LIES_COUNTED, compute_binomial_bound

from ..base import Adversary
from ..game import Game
from .lookahead import count_by_remaining_lies, get_best_splitter, has_fast_weights


class EvenSplits(Adversary):
    """Splits the version space evenly, and rates each side by a bound on its tree depth."""

    @classmethod
    def supports(cls, game: Game) -> bool:
        return not game.rules.agnostic

    def start(self) -> None:
        can_count_lies = has_fast_weights(self.game) and self.game.rules.lies <= MAX_LIES_COUNTED
        self.uses_weights = self.game.rules.realizable or can_count_lies
        # Without weights, it descends a tree and then lies at the last split.
        self.path_space, self.last_splitter = self.game.hypothesis_class.version_space(), None

    def pick(self) -> Point:
        game = self.game
        space = game.version_space if self.uses_weights else self.path_space
        if game.announced is not None:
            x = space.find_most_even_split([game.random_point(self.rng) for _ in range(16)])
        else:
            x = compute_house_ldim(space).root if game.rules.realizable else None
            x = get_best_splitter(space) if x is None else x
            x = self.last_splitter = self.last_splitter if x is None else x
        return game.random_point(self.rng) if x is None else x

    def label(self, x: Point, p: float | None) -> float:
        legal = self.game.legal_labels(x)
        p = self.rng.getrandbits(1) if p is None else p
        rate = 1 if self.game.rules.predictions == "label" else 0.5
        sides = self.game.version_space.split(x) if self.uses_weights and len(legal) == 2 else ()
        future = [rate * depth for depth in map(self._estimate_depth, sides) if depth is not None]
        future = future if len(future) == 2 else [0, 0]
        y = max(legal, key=lambda y: (abs(y - p) + future[y], abs(y - p)))
        if not self.uses_weights and (restricted := self.path_space.restrict(x, y)) is not EMPTY:
            self.path_space = restricted
        return y

    def _estimate_depth(self, side: VersionSpace) -> float | None:
        max_depth = self.game.rounds_left - 1
        ldim = compute_house_ldim(side, max_depth).value if self.game.rules.realizable else None
        if ldim is not None or side.count() is None:
            return ldim
        return compute_binomial_bound(count_by_remaining_lies(side), max_depth)
