"""Loads a dataset from a file, an array or a frame. Arrays of numbers do not import Arrow."""

import os
from typing import Any

from mistakebound.common.file_io import parse_user_path

from .dataset import Dataset, DatasetOptions, read_dataset
from .memory_dataset import read_memory_dataset
from .memory_rows import read_rows_in_memory

__all__ = ["load_dataset", "read_rows_in_memory"]


def load_dataset(data: Any, options: DatasetOptions) -> Dataset:
    """Loads `data`, which is a path, an array or a frame, under `options`. Raises BadInput."""
    if isinstance(data, str | os.PathLike):
        return read_dataset(parse_user_path(data), options)
    options.check_consistency()
    return read_memory_dataset(data, options)
