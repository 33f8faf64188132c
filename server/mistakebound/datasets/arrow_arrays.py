"""Converts Arrow arrays to and from NumPy.

`Array.to_numpy` and `pyarrow.array` import pandas if it is installed, which takes longer than
reading most files. These functions do not.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray


def convert_to_matrix(columns: Sequence[Any]) -> NDArray[Any]:
    """Returns the Arrow arrays of numbers in `columns` as a matrix, with NaN for a null."""
    batch = pyarrow.RecordBatch.from_arrays(columns, [""] * len(columns))
    if not len(batch):
        return np.empty((0, len(columns)))
    has_nulls = any(column.null_count for column in columns)
    return np.asarray(batch.to_tensor(null_to_nan=has_nulls, row_major=False))


def convert_to_numpy(numbers: Any) -> NDArray[Any]:
    """Returns the Arrow array `numbers`, which may be chunked, with NaN for a null."""
    return convert_to_matrix([combine_chunks(numbers)])[:, 0]


def convert_from_numpy(numbers: NDArray[Any]) -> Any:
    """Returns the one-dimensional array `numbers` as an Arrow array without nulls."""
    # Arrow owns the copy: one of its threads may release it while Python exits.
    buffer = pyarrow.allocate_buffer(numbers.nbytes)
    np.frombuffer(buffer, numbers.dtype)[:] = numbers
    arrow_type = pyarrow.from_numpy_dtype(numbers.dtype)
    return pyarrow.Array.from_buffers(arrow_type, len(numbers), [None, buffer])


def combine_chunks(array: Any) -> Any:
    """Returns the Arrow `array` as one contiguous array."""
    if not isinstance(array, pyarrow.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
