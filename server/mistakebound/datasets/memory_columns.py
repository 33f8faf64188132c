"""Normalizes a column in memory to a NumPy array of numbers, or else an Arrow array of text."""

from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from mistakebound.common.formatting import escape_surrogates

from .memory_tables import is_pandas_object

_NUMBER_TYPES = Real, Decimal, np.bool_, type(None)


def normalize_column(column: Any) -> Any:
    """Returns `column` as floats with NaN for a missing value, or as Arrow strings with nulls.

    Booleans count as numbers, and dates become ISO 8601 text.
    """
    if is_pandas_object(column):
        return _normalize_series(column)
    if hasattr(column, "__arrow_c_stream__") or hasattr(column, "__arrow_c_array__"):
        return _normalize_arrow(column)
    if isinstance(column, list | tuple | range):
        return _normalize_objects(list(column))
    array = column if np.ma.isMaskedArray(column) else np.asarray(column)
    if array.dtype.kind in "biuf":
        return np.asarray(np.ma.filled(array.astype(float, copy=False), np.nan))
    if array.dtype.kind == "M":
        return _normalize_objects(np.datetime_as_string(array, unit="auto").tolist())
    return _normalize_objects(array.tolist())


def format_cells(column: Any) -> list[str]:
    """Returns the normalized `column` as a file would hold it, with "" for a missing value."""
    if isinstance(column, np.ndarray):
        return ["" if x != x else repr(x).removesuffix(".0") for x in column.tolist()]
    return [(cell or "").strip() for cell in column.to_pylist()]


def convert_to_text(column: Any) -> Any:
    """Returns the normalized `column` as Arrow strings."""
    if not isinstance(column, np.ndarray):
        return column
    import pyarrow

    values, indices = np.unique(column, return_inverse=True)
    return pyarrow.array([cell or None for cell in format_cells(values)], "string").take(indices)


def _normalize_series(series: Any) -> Any:
    if series.dtype.kind in "biuf":
        return series.to_numpy(dtype=float, na_value=np.nan)
    if str(series.dtype).startswith("period"):
        series = series.dt.to_timestamp()
    if series.dtype.kind == "M" or str(series.dtype) in ("str", "string"):
        import pyarrow

        return _normalize_arrow(pyarrow.array(series))
    cells = zip(series.tolist(), series.isna().tolist(), strict=True)
    return _normalize_objects([None if is_missing else cell for cell, is_missing in cells])


def _normalize_objects(cells: list[Any]) -> Any:
    if all(issubclass(cell_type, _NUMBER_TYPES) for cell_type in set(map(type, cells))):
        with suppress(OverflowError, ValueError):
            return np.array(cells, float)
    import pyarrow

    return pyarrow.array(map(_format_object, cells), "string", size=len(cells))


def _format_object(cell: Any) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return None if cell is None else escape_surrogates(str(cell))


def _normalize_arrow(column: Any) -> Any:
    import pyarrow
    from pyarrow import types

    from .arrow_arrays import convert_to_numpy

    is_stream = hasattr(column, "__arrow_c_stream__")
    array = pyarrow.chunked_array(column if is_stream else [pyarrow.array(column)])
    with suppress(pyarrow.ArrowException):
        if types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
        tests = types.is_floating, types.is_integer, types.is_boolean, types.is_decimal
        if any(is_type(array.type) for is_type in tests):
            return convert_to_numpy(array.cast(pyarrow.float64(), safe=False))
        if types.is_timestamp(array.type):
            array = _reduce_resolution(array)
        if not types.is_duration(array.type):  # As text, a duration would be a bare number.
            return array.cast(pyarrow.string())
    return _normalize_objects(array.to_pylist())


def _reduce_resolution(times: Any) -> Any:
    """Omits the fractions of a second, and then the times of day, if they are all 0."""
    import pyarrow

    with suppress(pyarrow.ArrowInvalid):
        times = times.cast(pyarrow.timestamp("s", times.type.tz))
        if times.type.tz is None and (days := times.cast("date32")).cast(times.type).equals(times):
            return days
    return times
