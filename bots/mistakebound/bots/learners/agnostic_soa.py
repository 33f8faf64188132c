import math
from itertools import accumulate

import numpy as np

from mistakebound.classes import Point
from mistakebound.classes.builtin.experts import Forecasters
from mistakebound.common.bitsets import count_subsets
from mistakebound.solver import compute_class_ldim

from ..aggregators import Array
from ..base import Learner
from ..game import Game
from ..strategies.tuned_hedge import TunedHedge
from ..strategies.weights import compute_exponential_weights
from .soa import predict_soa_label

_MAX_HYPOTHESES = 4096


class AgnosticSOA(Learner):
    """Hedge over copies of SOA, each overruled in at most d rounds (Ben-David et al., 2009).

    Plays: hedge's games with binary labels, unless proper or realizable, on up to 4096 hypotheses.
    Guarantee: regret at most sqrt(T ln C(T, ≤d) / 2), where d is Ldim and all advice is 0 or 1.
    Under log loss it is at most ln C(T, ≤d).
    """

    # A copy learns from its own predictions, so copies that have agreed so far share a version
    # space, and these cells divide the class. Only each cell's count of copies is stored.

    @classmethod
    def supports(cls, game: Game) -> bool:
        rules, hypothesis_class = game.rules, game.hypothesis_class
        is_small = hypothesis_class.is_listed and len(hypothesis_class.listing) <= _MAX_HYPOTHESES
        is_supported = rules.predictions in ("probability", "hidden") and rules.labels == "binary"
        return is_small and is_supported and math.isfinite(rules.max_loss) and not rules.realizable

    def start(self) -> None:
        hypothesis_class, rounds = self.game.hypothesis_class, self.game.rules.rounds
        # Beyond the solver's reach SOA plays as halving does, which keeps to this bound.
        ldim = compute_class_ldim(hypothesis_class).value
        depth = len(hypothesis_class.listing).bit_length() - 1 if ldim is None else int(ldim)
        self.hedge = TunedHedge(self.game.rules, math.log(count_subsets(rounds, depth)))
        self.depth = depth
        self.spaces = [hypothesis_class.create_search_space()]
        self.cells = np.zeros(len(hypothesis_class.listing), np.intp)
        self.cell_sizes = np.array([len(self.cells)])
        self.remaining_flips = np.full(len(self.cells), depth)

    def regret_bound(self, rounds: int) -> float | None:
        if isinstance(self.game.hypothesis_class, Forecasters):
            return None
        return self.hedge.compute_bound(rounds)

    def predict(self, x: Point) -> float:
        hypothesis_class = self.game.hypothesis_class
        if len(self.spaces) < len(self.cells):
            self._split_cells(x, hypothesis_class.column(x) >= 0.5)
        binomials = (math.comb(self.game.rounds_left - 1, k) for k in range(self.depth + 1))
        copy_counts = np.array(list(accumulate(binomials)), float)[self.remaining_flips]
        weights = compute_exponential_weights(self.game.losses, self.hedge.eta) * copy_counts
        return self.hedge.round_vote(
            hypothesis_class.vote(weights / self.cell_sizes[self.cells], x)
        )

    def _split_cells(self, x: Point, labels: Array) -> None:
        ones = np.bincount(self.cells, labels)
        for cell in np.flatnonzero((ones > 0) & (ones < self.cell_sizes)):
            space = self.spaces[cell]
            soa_label = predict_soa_label(self.game.hypothesis_class, space, x)
            overruled = (self.cells == cell) & (labels != soa_label)
            self.cells[overruled] = len(self.spaces)
            self.remaining_flips[overruled] = np.maximum(self.remaining_flips[overruled] - 1, 0)
            self.spaces[cell] = space.restrict(x, soa_label)
            self.spaces.append(space.restrict(x, 1 - soa_label))
        self.cell_sizes = np.bincount(self.cells)
