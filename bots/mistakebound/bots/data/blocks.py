"""Plays the rows of a dataset in blocks, for the aggregators that allow it."""

from collections.abc import Callable

import numpy as np

from mistakebound.classes.dataset_forecasters import compute_votes, fill_missing_forecasts
from mistakebound.game import move_validation

from ..aggregators import Array, ByLosses
from ..base import Learner
from ..kernels.bases import KernelAggregator
from ..kernels.mixtures import Mixture
from ..kernels.passes import run_kernel

_CELLS_PER_BLOCK = 2**15  # A block's arrays fit in the processor's cache.
_HOUSE_PACKAGE = "mistakebound.bots.learners."


def plays_blocks(bot_class: type) -> bool:
    """Whether a `bot_class` learner plays many rows in one call, which releases the GIL.

    That is true of a house kernel, and of a learner that depends on `ByLosses.weigh` alone.
    """
    if issubclass(bot_class, KernelAggregator):
        return bot_class.__module__.startswith(_HOUSE_PACKAGE)
    hooks = "predict", "weights", "update"
    return all(getattr(bot_class, hook, None) is getattr(ByLosses, hook) for hook in hooks)


def can_play_blocks(bot: Learner, forecasts: Array) -> bool:
    """Whether `predict_blocks` gives the predictions that `bot` would make round by round."""
    predictions = bot.game.rules.predictions
    if predictions == "label" or not plays_blocks(type(bot)):
        return False
    # A composite kernel reads the awake mask, which a proper learner does not receive.
    is_composite = isinstance(bot, KernelAggregator) and not isinstance(bot.kernel, Mixture)
    return not (is_composite and predictions == "proper" and np.isnan(forecasts.sum()))


def predict_blocks(
    bot: KernelAggregator | ByLosses,
    forecasts: Array,
    labels: Array,
    weights: Array | None,
    on_progress: Callable[[str], None],
) -> Array:
    """Returns the predictions of `bot` for the rows of `forecasts`, and fills in any `weights`."""
    if isinstance(bot, KernelAggregator):
        return run_kernel(bot.kernel, bot.game.rules, forecasts, labels, weights, on_progress)
    return _run_by_losses(bot, forecasts, labels, weights)


def _run_by_losses(bot: ByLosses, advice: Array, labels: Array, weights: Array | None) -> Array:
    """Sums the losses in round order, so that the result equals that of a round-by-round game."""
    rules, predictions = bot.game.rules, np.empty(len(advice))
    block_size, (low, high) = max(1, _CELLS_PER_BLOCK // advice.shape[1]), rules.limits
    losses = np.zeros((block_size + 1, advice.shape[1]))
    for start in range(0, len(advice), block_size):
        block = advice[rows := slice(start, start + block_size)]
        labeled = fill_missing_forecasts(block[: (count := len(labels[rows]))])
        losses[0], losses[count + 1 :] = losses[-1], 0
        losses[1 : count + 1] = rules.loss_function.compute_losses(labeled, labels[rows, None])
        np.cumsum(losses, axis=0, out=losses)
        round_numbers = 1 + np.minimum(start + np.arange(len(block))[:, None], len(labels))
        block_weights = np.asarray(bot.weigh(losses[: len(block)].copy(), round_numbers))
        votes, shares = compute_votes(block_weights, block)
        if not (votes >= low).all():  # Raises IllegalMove for the first vote that is low or NaN.
            move_validation.read_prediction(bot.game.arena, votes[~(votes >= low)][0])
        predictions[rows] = np.minimum(votes, high)
        if weights is not None:
            weights[rows] = shares
    return predictions
