"""The weighting rule and the regret bound of Hedge and related learners."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..aggregators import Array

Eta = Annotated[float | None, Field(gt=0, le=1e100)]
"""The parameter that sets a learning rate."""


def compute_exponential_weights(losses: Array, eta: Any) -> Array:
    """Returns exp(-`eta`·`losses`), scaled to a maximum of 1 so that not all can underflow."""
    weights = losses.min(axis=-1, keepdims=True) - losses
    weights *= eta
    exponentials: Array = np.exp(weights, out=weights)
    return exponentials


def compute_hedge_bound(complexity: float, eta: float, rounds: int, max_loss: float = 1) -> float:
    """Returns Hedge's regret bound at rate `eta` after `rounds`. `complexity` is ln N.

    The losses of a round differ by at most `max_loss`.
    """
    return eta and complexity / eta + eta * rounds * max_loss**2 / 8
