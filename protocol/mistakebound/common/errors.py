"""The root of the exception hierarchy, and helpers that build error messages."""

from collections.abc import Iterable
from difflib import get_close_matches

_MAX_CAUSE_DEPTH = 10


class MistakeboundError(Exception):
    """The base class of every exception that this package defines."""


class BadInput(MistakeboundError, ValueError):
    """A spec, rule, file or option that cannot be used. The message is for the user."""


class IllegalMove(MistakeboundError):
    """A move that the rules forbid. The message is the reason for the forfeit."""


class InternalError(MistakeboundError, RuntimeError):
    """A failure of a house bot or a worker, which no user or entrant caused."""


def format_error(error: Exception) -> str:
    """Returns the message of `error`, prefixed by its type unless it was written for users."""
    is_for_users = isinstance(error, BadInput | InternalError)
    return str(error) if is_for_users else f"{type(error).__name__}: {error}"


def find_missing_module(error: BaseException | None) -> str | None:
    """Returns the module whose failed import raised `error` or one of its causes, if any."""
    for _ in range(_MAX_CAUSE_DEPTH):  # A bot can make the chain a cycle.
        if isinstance(error, ModuleNotFoundError):
            return error.name
        error = error.__cause__ if error is not None else None
    return None


def find_close_match(word: str, candidates: Iterable[str]) -> str | None:
    """Returns the one of `candidates` that `word` is likely a misspelling of, if any."""
    by_lower_case = {candidate.lower(): candidate for candidate in sorted(candidates)}
    matches = get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def format_suggestion(word: str, candidates: Iterable[str]) -> str:
    """Returns a hint for the unknown `word`: the closest of `candidates`, or else all of them."""
    choices = sorted(candidates)
    if match := find_close_match(word, choices):
        return f"did you mean {match!r}?"
    return f"choose from {', '.join(choices)}" if choices else "there are none to choose from"


def require_int_in_range(name: str, value: float, minimum: int, maximum: int) -> int:
    """Returns `value` as an int.

    Raises BadInput, which names the parameter `name`, unless it is an integer from `minimum` to
    `maximum`.
    """
    if not minimum <= value <= maximum or value != int(value):
        raise BadInput(f"{name} must be a whole number from {minimum} to {maximum}, not {value}")
    return int(value)


def create_missing_extra_error(feature: str, extra: str) -> BadInput:
    """Returns the error for a `feature` that needs the optional dependency group `extra`."""
    command = f"pip install '.[{extra}]'"
    return BadInput(f"{feature} needs an extra: run {command} in mistakebound's directory")
