"""Formats numbers and values for messages and tables."""

import reprlib
from typing import Any

from .coercion import coerce_number, coerce_sequence


def format_value(value: Any) -> str:
    """Returns a short form of `value`, which is the same before and after a JSON round trip."""
    if (items := coerce_sequence(value)) is not None:
        texts = [format_value(v) if coerce_sequence(v) is None else "[...]" for v in items[:8]]
        return f"[{', '.join(texts)}{', ...' if len(items) > 8 else ''}]"
    if (number := coerce_number(value)) is not None:
        return reprlib.repr(number)
    if isinstance(value, float):
        return str(value)
    if value is None or isinstance(value, str):
        return reprlib.repr(value)
    return f"a value of type {type(value).__name__}"


def pluralize(count: int, noun: str) -> str:
    """Returns `count` and `noun`, in the plural unless `count` is 1."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def format_number(value: float | None, digits: int = 2) -> str:
    """Returns `value` with at most `digits` decimals and no trailing zeros; "-" for None."""
    if value is None:
        return "-"
    text = f"{value:z.{digits}f}" if isinstance(value, float) else str(value)
    return text.rstrip("0").rstrip(".") if "." in text else text


def truncate_text(text: str, width: int) -> str:
    """Shortens `text` to at most `width` characters, ending in an ellipsis."""
    return text if len(text) <= width else text[: width - 3] + "..."


def escape_surrogates(text: str) -> str:
    """Escapes the lone surrogates in `text`, which neither JSON nor SQLite accepts."""
    return text.encode(errors="backslashreplace").decode()
