"""Runs a kernel over the rows of a dataset, compiled if there are enough of them."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from mistakebound.game.rules import Rules

from .primitives import Array
from .rounds import Kernel, Round, play_rows

MIN_COMPILED_ROWS = 10_000
"""Fewer rows take less time under NumPy than it takes to load Numba and a compiled kernel."""
_CELLS_PER_BLOCK = 2**19


def is_compiled(row_count: int) -> bool:
    """Whether a pass over `row_count` rows is compiled. Numba has no wheel for some platforms."""
    return row_count >= MIN_COMPILED_ROWS and find_spec("numba") is not None


def select_implementation(function: Callable[..., None], row_count: int) -> Callable[..., None]:
    """Returns `function` of arrays, compiled if it will process `row_count` rows in total."""
    if not is_compiled(row_count):
        return function
    from .compiler import compile_function

    return compile_function(function)


def run_kernel(
    kernel: Kernel,
    rules: Rules,
    forecasts: Array,
    labels: Array,
    weights: Array | None = None,
    on_progress: Callable[[str], None] = lambda text: None,
) -> Array:
    """Returns the predictions of `kernel` under `rules` for the rows of `forecasts`.

    The kernel learns from each row that has one of `labels`. `weights`, if given, receives the
    weights of each row, and `on_progress` a status line.
    """
    (row_count, size), loss = forecasts.shape, rules.loss_function
    play: Callable[..., None] = play_rows
    if is_compiled(row_count):
        on_progress("compiling, which is slow only the first time")
        from .compiler import compile_pass

        play = compile_pass(kernel, loss)
    predictions, current = np.empty(row_count), Round.create(size)
    weights = np.empty((0, size)) if weights is None else weights
    block_size = max(1, _CELLS_PER_BLOCK // size)
    for start in range(0, row_count, block_size):
        on_progress(f"row {start:,} of {row_count:,}")
        block = slice(start, start + block_size)
        inputs = [np.ascontiguousarray(array[block], float) for array in (forecasts, labels)]
        play(kernel, current, loss, *inputs, predictions[block], weights[block])
    return predictions.clip(*rules.limits, out=predictions)
