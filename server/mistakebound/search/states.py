"""The game state of a search node: which labels are legal, and how each affects the score."""

from __future__ import annotations

import hashlib
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes import Point, VersionSpace
from mistakebound.classes.version_spaces import BitsetVersionSpace, LieBoundedVersionSpace
from mistakebound.game.arena import Arena

Example = tuple[Point, float]

_MISTAKES_PER_BIT = 0.8
"""Below 1, so that a mistake that halves the version space ranks above a round without one."""


class Evaluation(NamedTuple):
    """The effect of a legal example on the score."""

    min_loss_increase: float
    """The increase in the best hypothesis's loss, where the score is regret; otherwise 0."""
    estimate: float
    """The score that a good adversary can still add afterwards. It only orders the search."""


class GameState(ABC):
    """An immutable summary of the sample."""

    key: Hashable
    """Equal for states with the same legal moves and the same future scores."""

    @abstractmethod
    def evaluate(self, examples: Sequence[Example], rounds_left: int) -> list[Evaluation | None]:
        """Evaluates each of `examples` with `rounds_left` rounds after it; None if illegal."""

    @abstractmethod
    def advance(self, x: Point, y: float) -> GameState:
        """Returns the state after the point `x` gets the label `y`."""

    @abstractmethod
    def get_positive_fractions(self, points: Sequence[Point]) -> list[float]:
        """Returns, for each of `points`, the weighted fraction of hypotheses that label it 1."""


def create_state(arena: Arena) -> GameState:
    """Returns the initial state of a game in `arena`."""
    hypothesis_class, rules = arena.hypothesis_class, arena.rules
    rate = _MISTAKES_PER_BIT / (1 if rules.predictions == "label" else 2)
    if not hypothesis_class.is_listed:
        if rules.realizable:
            return VersionSpaceState(hypothesis_class.version_space(), rate)
        return SampleState(arena, Counter())
    if rules.agnostic:
        return LossVectorState(arena, np.zeros(len(hypothesis_class.listing)))
    # Unlike a class's own version spaces, bitsets are equal whenever their hypotheses are.
    bitset = BitsetVersionSpace.create_full(hypothesis_class)
    space = LieBoundedVersionSpace(((rules.lies, bitset),)) if rules.lies else bitset
    return VersionSpaceState(space, rate)


class VersionSpaceState(GameState):
    """The version `space` of a realizable game, or of a game with lies on a listed class.

    The estimate is `mistakes_per_bit` times the binary logarithm of its weight.
    """

    def __init__(self, space: VersionSpace, mistakes_per_bit: float) -> None:
        self.key = self.space = space
        self._mistakes_per_bit = mistakes_per_bit

    def evaluate(self, examples: Sequence[Example], rounds_left: int) -> list[Evaluation | None]:
        weights = {x: self.space.compute_split_weights(x) for x in {x for x, _ in examples}}
        remaining, rate = [weights[x][int(y)] for x, y in examples], self._mistakes_per_bit
        return [Evaluation(0, rate * math.log2(weight)) if weight else None for weight in remaining]

    def advance(self, x: Point, y: float) -> GameState:
        return VersionSpaceState(self.space.restrict(x, y), self._mistakes_per_bit)

    def get_positive_fractions(self, points: Sequence[Point]) -> list[float]:
        weights = map(self.space.compute_split_weights, points)
        return [ones / (zeros + ones) for zeros, ones in weights]


class LossVectorState(GameState):
    """For an agnostic `arena` on a listed class: `gaps`, each hypothesis's loss over the best."""

    def __init__(self, arena: Arena, gaps: NDArray[Any]) -> None:
        self._arena, self._gaps = arena, gaps
        self.key = hashlib.blake2b(gaps.tobytes(), digest_size=16).digest()

    def evaluate(self, examples: Sequence[Example], rounds_left: int) -> list[Evaluation | None]:
        """The estimate is a soft minimum of the gaps, which approximates the minimax regret."""
        points, labels = zip(*examples, strict=True)
        columns, loss_function = self._stack_columns(points), self._arena.rules.loss_function
        losses = loss_function.compute_losses(columns, np.array(labels)[:, None])
        losses += self._gaps
        min_loss = losses.min(axis=1)
        estimates = np.zeros(len(examples))
        if rounds_left and len(self._gaps) > 1:
            rate = math.sqrt(math.log(len(self._gaps)) / rounds_left) / loss_function.max_value
            if math.isinf(loss_function.lipschitz):  # The maximum is far from a typical loss.
                rate = loss_function.mixability or rate
            estimates = np.log(np.exp(rate * (min_loss[:, None] - losses)).sum(axis=1)) / rate
        return list(map(Evaluation, min_loss.tolist(), estimates.tolist()))

    def advance(self, x: Point, y: float) -> GameState:
        column = self._arena.hypothesis_class.column(x)
        losses = self._gaps + self._arena.rules.loss_function.compute_losses(column, y)
        return LossVectorState(self._arena, losses - losses.min())

    def get_positive_fractions(self, points: Sequence[Point]) -> list[float]:
        weights = np.exp(-self._gaps)
        return list((self._stack_columns(points) @ weights / weights.sum()).tolist())

    def _stack_columns(self, points: Sequence[Point]) -> NDArray[Any]:
        return np.array(list(map(self._arena.hypothesis_class.column, points)))


class SampleState(GameState):
    """The `counts` of the examples, for a non-realizable `arena` on a class that is not listed."""

    def __init__(self, arena: Arena, counts: Counter[Example]) -> None:
        self._arena, self._counts = arena, counts
        self.key = frozenset(counts.items())

    def evaluate(self, examples: Sequence[Example], rounds_left: int) -> list[Evaluation | None]:
        rules = self._arena.rules
        tally = self._arena.hypothesis_class.tally(rules.loss)
        for (x, y), count in self._counts.items():
            tally.add(x, y, count)
        before, after = tally.erm()[1], [tally.compute_min_loss_after(x, y) for x, y in examples]
        if rules.agnostic:
            return [Evaluation(min_loss - before, 0) for min_loss in after]
        return [Evaluation(0, rules.lies - loss) if loss <= rules.lies else None for loss in after]

    def advance(self, x: Point, y: float) -> GameState:
        return SampleState(self._arena, self._counts + Counter([(x, y)]))

    def get_positive_fractions(self, points: Sequence[Point]) -> list[float]:
        return [0.5] * len(points)
