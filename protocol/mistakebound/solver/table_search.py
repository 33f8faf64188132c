"""Runs the search in `shattering` within a budget: interpreted, compiled, or on every core."""

import os
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistakebound.classes import HypothesisClass, Point

from .budget import Budget, OutOfReach
from .shattering import NO_ROOT, STOPPED, SearchState, find_root, get_compiled_search

_CELLS_PER_STEP = 16_384
_SHORT_RUN_CELLS = 2**25
"""The number of cells that Python reads in less time than importing Numba takes."""
_MAX_THREADS, _MAX_SLOTS = 16, 2**23

_python_cell_budget = 64 * _SHORT_RUN_CELLS
"""The cells that this process may still read in Python, before it switches to Numba."""


@lru_cache(maxsize=8)
def _prepare_arrays(hypothesis_class: HypothesisClass) -> tuple[Any, Any, Any]:
    cells = hypothesis_class.table()
    table = np.zeros((len(cells), -(-cells.shape[1] // 64) * 64), np.uint8)
    table[:, : cells.shape[1]] = cells
    keys = np.frombuffer(Random(0).randbytes(16 * len(cells)), np.int64).reshape(-1, 2)
    return table, np.array(cells.T, np.uint8, order="C"), keys.copy()


class TableSearch:
    """Searches subsets of at most `max_rows` hypotheses of `hypothesis_class`, within `budget`.

    Its queries share one transposition table.
    """

    def __init__(self, hypothesis_class: HypothesisClass, budget: Budget, max_rows: int) -> None:
        self._points = hypothesis_class.point_listing
        self._budget, self._max_rows = budget, max_rows
        self._arrays = _prepare_arrays(hypothesis_class)
        self._row_count, self._width = self._arrays[0].shape
        slots = 2**18 if budget.has_deadline else 2**16
        self._bounds = np.zeros((min(slots, 4 ** (max_rows - 1).bit_length()), 2), np.int64)
        self._state = self._create_state()

    def find_root(self, mask: int, depth: int, steps: float = np.inf) -> Point | None:
        """Returns the root of a tree of `depth` that the hypotheses in `mask` shatter, or None.

        Raises OutOfReach after `steps`.
        """
        packed = np.frombuffer(mask.to_bytes(self._row_count // 8 + 1, "little"), np.uint8)
        rows = np.flatnonzero(np.unpackbits(packed, bitorder="little"))
        max_cells = int(min(min(steps, self._budget.steps) * _CELLS_PER_STEP, 2**62))
        self._budget.spend(0)
        # Every mode starts with the same short run, so that the step counts are equal.
        column = self._run_serially(rows, depth, min(max_cells, _SHORT_RUN_CELLS))
        if column == STOPPED and max_cells > _SHORT_RUN_CELLS:
            run = self._run_in_threads if self._budget.has_deadline else self._run_serially
            column = run(rows, depth, max_cells)
        if column == STOPPED:
            raise OutOfReach
        return None if column == NO_ROOT else self._points[column]

    def grow_table(self) -> None:
        """Enlarges the transposition table for a long search. Tiling preserves every entry."""
        if self._budget.has_deadline and len(self._bounds) < _MAX_SLOTS:
            self._bounds = np.tile(self._bounds, (min(32, _MAX_SLOTS // len(self._bounds)), 1))
            self._state = self._create_state()

    def _create_state(self) -> SearchState:
        return SearchState.create(*self._arrays, self._bounds, self._max_rows)

    def _run_serially(self, rows: NDArray[Any], depth: int, max_cells: int) -> int:
        global _python_cell_budget
        state = self._state
        state.control[0], state.rows[depth, : len(rows)] = max_cells, rows
        if max(max_cells, 32 * len(rows) * self._width) > _SHORT_RUN_CELLS:
            _python_cell_budget = 0
        find = find_root if _python_cell_budget > 0 else get_compiled_search()
        column = find(state, len(rows), depth, 0, 1)
        _python_cell_budget -= (used_cells := max_cells - int(state.control[0]))
        self._budget.steps -= used_cells / _CELLS_PER_STEP
        return int(column)

    def _run_in_threads(self, rows: NDArray[Any], depth: int, max_cells: int) -> int:
        global _python_cell_budget
        _python_cell_budget, find = 0, get_compiled_search()
        n = min(os.cpu_count() or 1, _MAX_THREADS)
        states = [self._create_state() for _ in range(n)]
        for state in states:
            state.control[0], state.rows[depth, : len(rows)] = max_cells, rows
        with ThreadPoolExecutor(n) as pool:
            futures = [pool.submit(find, states[i], len(rows), depth, i, n) for i in range(n)]
            try:
                running = set(futures)
                while running and not self._budget.is_expired:
                    done, running = wait(running, 0.05, FIRST_COMPLETED)
                    if any(future.result() >= 0 for future in done):
                        break
            finally:
                for state in states:
                    state.control[1] = 1
        columns: list[int] = [future.result() for future in futures]
        return max(columns) if max(columns) >= 0 else min(columns)
