"""Prequential evaluation: a learner predicts each row of a dataset, and then sees its label."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mistakebound.classes.dataset_forecasters import compute_votes
from mistakebound.classes.points import ArrayPoints
from mistakebound.game import move_validation
from mistakebound.game.arena import Arena

from ..aggregators import Aggregator, Array, read_weights
from ..driver import BotDriver
from ..game import Game
from ..loading.factory import BOT_EXCEPTIONS, BotFactory
from .batch_predictor import average_predictions, predicts_by_proposal
from .blocks import can_play_blocks, predict_blocks

_MAX_QUERIES, _PROGRESS_INTERVAL_ROWS = 500_000, 4096


class PrequentialResult(NamedTuple):
    """One learner's predictions over a dataset, or the reason for its `forfeit`."""

    predictions: Any
    """An array with a prediction for each round and unlabeled row. It is empty after a forfeit."""
    forfeit: str | None = None
    is_randomized: bool = False
    """Whether the learner drew a random number, so that another seed may give other results."""
    held_out_predictions: Sequence[float] = ()
    """The batch predictor's predictions for the labeled rows after the last round."""
    prefix_count: int = 0
    """The number of prefixes that the batch predictor averaged."""
    weights: Any = None
    """A row of weights for each of `predictions`, if they were requested from an Aggregator."""


def load_first_rows(data: Array | Path | str, row_count: int) -> Array:
    """Returns the first `row_count` rows of `data`: an array, or a .npy file to memory-map."""
    array = data if isinstance(data, np.ndarray) else np.load(data, mmap_mode="r")
    return np.asarray(array)[:row_count]


def run_prequential(
    factory: BotFactory,
    arena: Arena,
    points: Array,
    labels: Array,
    seed: int,
    on_progress: Callable[[str], None],
    record_weights: bool = False,
) -> PrequentialResult:
    """Plays a learner from `factory`, seeded with `seed`, on the rows of `points` and `labels`.

    Labeled rows beyond the rounds of `arena` are held out. If there are none, the learner also
    predicts the last rows that have no label. `on_progress` receives a status line.
    """
    rules, held_out = arena.rules, points[arena.rules.rounds : len(labels)]
    points, labels = points[: rules.rounds] if len(held_out) else points, labels[: rules.rounds]
    game = Game(arena, rows := ArrayPoints(points), [])
    if rules.announce != "none":
        game.announced = tuple(rows if rules.announce == "sequence" else dict.fromkeys(rows))
    try:
        with factory.isolate_game(seed) as copy:
            bot = factory.create_bot(game, seed, copy)
            is_blockwise = can_play_blocks(bot, points)
            # If no expert sleeps, the weights that were played are those of each prefix.
            averages_weights = bool(len(held_out)) and is_blockwise and predicts_by_proposal(bot)
            averages_weights = averages_weights and not np.isnan(points.sum())
            has_weights = averages_weights or (record_weights and isinstance(bot, Aggregator))
            weights = np.empty(points.shape) if has_weights else None
            if not is_blockwise:
                driver = BotDriver(game, bot)
                predictions = _predict_rounds(driver, rows, labels, weights, on_progress)
            else:
                predictions = predict_blocks(bot, points, labels, weights, on_progress)
        generators = copy and copy.scope.generators
        is_randomized = "rng" in vars(bot) or bool(generators and generators.was_used)
        averages: tuple[Sequence[float], int] = (), 0
        if weights is not None and averages_weights:
            votes, _ = compute_votes(weights.mean(axis=0), held_out)
            averages = votes.clip(*rules.limits).tolist(), rules.rounds
        elif len(held_out):
            sample, queries = (rows, labels.tolist()), ArrayPoints(held_out)
            averages = average_predictions(factory, arena, sample, queries, seed, _MAX_QUERIES)
        weights = weights if record_weights else None
        return PrequentialResult(predictions, None, is_randomized, *averages, weights)
    except BOT_EXCEPTIONS as error:
        reason = factory.create_failure(error).reason
        return PrequentialResult([], f"round {min(game.round, len(points))}: {reason}")


def _predict_rounds(
    driver: BotDriver,
    rows: ArrayPoints,
    labels: Array,
    weights: Array | None,
    on_progress: Callable[[str], None],
) -> Array:
    rules, bot, predictions = driver.arena.rules, driver.bot, np.empty(len(rows))
    predict = driver.predict_properly if rules.predictions == "proper" else driver.predict
    typed_labels = (labels.astype(int) if rules.labels == "binary" else labels).tolist()
    unlabeled = (rows[index] for index in range(len(labels), len(rows)))
    for index, x in enumerate(chain(driver.iterate_sample(typed_labels), unlabeled)):
        if not index % _PROGRESS_INTERVAL_ROWS:
            on_progress(f"row {index:,} of {len(rows):,}")
        if weights is not None:
            vote, weights[index] = compute_votes(read_weights(bot), rows.array[index])
            if type(bot).predict is Aggregator.predict:  # A second call might draw other weights.
                predictions[index] = move_validation.read_prediction(driver.arena, vote)
                continue
        predictions[index] = predict(x)
    return predictions
