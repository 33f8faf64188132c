"""Selects the rounds at which a curve is sampled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_CHECKPOINTS = 500


def select_checkpoints(round_count: int, max_count: int = MAX_CHECKPOINTS) -> NDArray[Any]:
    """Returns up to `max_count` evenly spaced round numbers, ending with `round_count`."""
    return np.unique(np.ceil(np.arange(1, max_count + 1) * round_count / max_count).astype(int))
