"""Converts the state of a kernel to JSON values and back. Its field names are the stored keys."""

from typing import Any

import numpy as np


def serialize_state(state: Any) -> Any:
    """Returns the JSON value of `state`: a kernel, or one of its fields."""
    if hasattr(state, "_fields"):
        return {name: serialize_state(getattr(state, name)) for name in state._fields}
    if isinstance(state, tuple):
        return list(map(serialize_state, state))
    return np.asarray(state).tolist()


def deserialize_state(value: Any, template: Any) -> Any:
    """Returns the state that `value` holds, which has the types and shapes of `template`.

    Raises KeyError, TypeError or ValueError if it does not.
    """
    if hasattr(template, "_fields"):
        fields = template._asdict().items()
        return template._make(deserialize_state(value[name], field) for name, field in fields)
    if isinstance(template, tuple):
        return tuple(deserialize_state(*pair) for pair in zip(value, template, strict=True))
    array = np.array(value, float).reshape(np.shape(template))
    if not np.isfinite(array).all():
        raise ValueError("a number is not finite")
    return array if isinstance(template, np.ndarray) else type(template)(array)
