"""Online-to-batch conversion: averages a learner's predictions over the prefixes of a sample."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from mistakebound.classes import Point
from mistakebound.game.arena import Arena

from ..aggregators import Aggregator, read_weights
from ..base import Learner
from ..driver import BotDriver
from ..game import Game, Sample
from ..kernels.bases import KernelAggregator
from ..loading.factory import BotFactory
from ..loading.snapshots import SnapshotError, SnapshotPickler, restore_snapshot


def predicts_by_proposal(bot: Learner) -> bool:
    """Whether the `predict` of `bot` evaluates its hypothesis or its weights."""
    return type(bot).predict in (Learner.predict, Aggregator.predict, KernelAggregator.predict)


def average_predictions(
    factory: BotFactory,
    arena: Arena,
    sample: Sample,
    points: Sequence[Point],
    seed: int,
    max_queries: float = np.inf,
) -> tuple[list[float], int]:
    """Returns the mean prediction for each of `points`, and the number of prefixes averaged.

    A learner from `factory`, seeded with `seed`, plays `arena` on the T examples of `sample`, and
    the prefixes have lengths 0 to T-1. A learner that overrides `predict` is queried for each point
    after each prefix. If that would exceed `max_queries`, evenly spaced prefixes are used.
    """
    game, size = Game(arena, sample[0], []), len(sample[1])
    with factory.isolate_game(seed) as copy:
        driver = BotDriver(game, factory.create_bot(game, seed, copy))
        prefixes = _iterate_prefixes(driver, sample[1])
        if predicts_by_proposal(driver.bot):
            return _average_proposals(driver, prefixes, points), size
        prefix_count = int(max(1, min(size, max_queries / max(len(points), 1))))
        lengths = {int((k + 0.5) * size / prefix_count) for k in range(prefix_count)}
        points, total, pickler = list(points), np.zeros(len(points)), SnapshotPickler()
        for _ in filter(lengths.__contains__, prefixes):
            total += _predict_on_copy(driver, points, pickler)
    return (total / prefix_count).tolist(), prefix_count


def _iterate_prefixes(driver: BotDriver, labels: Sequence[float]) -> Iterator[int]:
    """Yields each prefix length while the learner has seen exactly that prefix."""
    for length, x in enumerate(driver.iterate_sample(labels)):
        yield length
        driver.bot.predict(x)  # The value is unused, but `update` may depend on the call.


def _average_proposals(
    driver: BotDriver, prefixes: Iterable[int], points: Sequence[Point]
) -> list[float]:
    if isinstance(bot := driver.bot, Aggregator):
        total: Any = sum((weights := read_weights(bot)) / weights.sum() for _ in prefixes)
        return [driver.arena.hypothesis_class.vote(total, x) for x in points]
    counts, evaluate = Counter(driver.propose() for _ in prefixes), driver.game.evaluate_proposal
    return [sum(n * evaluate(h, x) for h, n in counts.items()) / counts.total() for x in points]


def _predict_on_copy(
    driver: BotDriver, points: Sequence[Point], pickler: SnapshotPickler
) -> list[float]:
    """Queries a copy of the learner, since `predict` may mutate it and `points` are not rounds."""
    try:
        snapshot = pickler.take_snapshot(driver.bot)
    except SnapshotError:
        return [driver.predict(x) for x in points]
    predictions, copy, is_mutating = list[float](), BotDriver(driver.game), False
    for x in points:
        if is_mutating or not predictions:
            copy.bot, _ = restore_snapshot(snapshot, type(driver.bot), driver.game)
        state_before = None if predictions else pickler.take_snapshot(copy.bot)
        predictions.append(copy.predict(x))
        if state_before:  # The first query shows whether each one needs a fresh copy.
            is_mutating = pickler.take_snapshot(copy.bot) != state_before
    return predictions
