import math
from collections.abc import Sequence

from mistakebound.classes import Point
from mistakebound.classes.builtin.experts import Experts
from mistakebound.solver import compute_class_ldim, compute_house_ldim, find_announcement

from ..base import Adversary
from ..game import Game
from ..strategies.lookahead import get_best_splitter
from ..strategies.weights import compute_exponential_weights

_MARGIN = 0.15
"""How far a prediction may be from the estimate of the best one, and still get a random label."""


class Pressure(Adversary):
    """Makes the leaders disagree, and labels at random unless the prediction is far from optimal.

    On experts, every second one in order of loss advises 1. On other classes it descends a
    shattered tree, repeats each point for a block of rounds, and follows the majority label.
    Plays: agnostic games with absolute loss.
    Guarantee: none.
    """

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.agnostic and game.rules.loss_function.is_mistake_probability

    def start(self) -> None:
        hypothesis_class, announce = self.game.hypothesis_class, self.game.rules.announce
        self.alternates_advice = isinstance(hypothesis_class, Experts) and announce == "none"
        self.space, self.x = hypothesis_class.create_search_space(), None
        self.block_end = self.label_sum = 0
        self.remaining_blocks = max(1, int(compute_class_ldim(hypothesis_class).lower))

    def announce(self) -> Sequence[Point]:
        return find_announcement(self.game.arena)

    def pick(self) -> Point:
        game = self.game
        if self.alternates_advice:
            return tuple((game.losses.argsort(kind="stable").argsort() % 2).tolist())
        if game.rules.announce == "sequence":
            return game.random_point(self.rng)
        if game.round > self.block_end:
            self._start_block()
        return self.x

    def _start_block(self) -> None:
        game = self.game
        if self.x is not None and len(self.space.labels(self.x)) == 2:
            self.space = self.space.restrict(self.x, int(self.label_sum > 0))
        if game.announced:
            x = self.space.find_most_even_split(game.announced)
            self.remaining_blocks = min(self.remaining_blocks, len(game.announced).bit_length() + 1)
        elif (x := compute_house_ldim(self.space).root) is None:
            x = get_best_splitter(self.space)
        if x is not None or self.x is None:
            self.x, self.label_sum = game.random_point(self.rng) if x is None else x, 0
        length = game.rounds_left // self.remaining_blocks | 1  # An odd block cannot end in a tie.
        self.block_end = game.round + length - 1
        self.remaining_blocks = max(1, self.remaining_blocks - 1)

    def label(self, x: Point, p: float | None) -> float:
        if p is not None and self.game.rules.predictions == "label":
            y = 1 - int(p)
        elif p is None or (best := self._estimate_optimum(x)) is None or abs(p - best) < _MARGIN:
            y = self.rng.getrandbits(1)
        else:
            y = int(p < best)
        self.label_sum += 2 * y - 1
        return y

    def _estimate_optimum(self, x: Point) -> float | None:
        game, hypothesis_class = self.game, self.game.hypothesis_class
        if self.block_end:  # The probability that random labels give this block a majority of 1.
            remaining_rounds = max(self.block_end - game.round, 1)
            return (1 + math.erf(self.label_sum / math.sqrt(2 * remaining_rounds))) / 2
        if not hypothesis_class.is_listed:
            return None
        eta = math.sqrt(4 * math.log(len(hypothesis_class.listing)) / game.rounds_left)
        return hypothesis_class.vote(compute_exponential_weights(game.losses, eta), x)
