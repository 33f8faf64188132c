"""Diagnoses mistakes in how a bot defines its hooks."""

import dis
import inspect
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

from mistakebound.common.errors import BadInput, find_close_match
from mistakebound.common.tracebacks import find_error_line

from ..aggregators import Aggregator, ByLosses
from ..base import Adversary, Bot, Learner

_BASE_CLASSES = ByLosses, Aggregator, Learner, Adversary
_HOOKS = "start predict propose update announce pick label weights learn weigh"


def check_hooks(name: str, bot_class: type[Bot]) -> None:
    """Raises BadInput if `bot_class`, the bot called `name`, lacks a required hook."""
    base = Learner if issubclass(bot_class, Learner) else Adversary
    for alternatives in [("predict", "propose")] if base is Learner else [("pick",), ("label",)]:
        if all(getattr(bot_class, hook, None) is getattr(base, hook) for hook in alternatives):
            misspelling = find_close_match(alternatives[0], vars(bot_class).keys() - dir(base))
            hint = f"; it has {misspelling!r}" if misspelling else ""
            raise BadInput(f"{name}: {bot_class.__name__} must define {alternatives[0]}(){hint}")
    if inspect.isfunction(inspect.getattr_static(bot_class, "supports")):
        raise BadInput(f"{name}: supports() needs @classmethod")


def explain_hook_error(bot_class: type[Bot], error: BaseException) -> str:
    """Returns the fix and the line for a hook of `bot_class` that cannot be called, or "".

    Calling such a hook raises a TypeError that has no line in the bot's file. Any other `error`
    gets no explanation.
    """
    for fix, code, line in _find_hook_defects(bot_class) if isinstance(error, TypeError) else ():
        if find_error_line(error, code.co_filename) is None:
            return f"; {fix} ({Path(code.co_filename).name}, line {line})"
    return ""


def _find_hook_defects(bot_class: type[Bot]) -> Iterator[tuple[str, CodeType, int | None]]:
    """Yields the fix, the code and the line of each wrong signature and each shadowed hook."""
    base = next(base for base in _BASE_CLASSES if issubclass(bot_class, base))
    hooks = [hook for hook in _HOOKS.split() if hasattr(base, hook)]
    for hook in hooks:
        parameters = inspect.signature(getattr(base, hook)).parameters
        if inspect.isfunction(method := inspect.getattr_static(bot_class, hook)):
            try:
                inspect.signature(method).bind(*parameters)
            except TypeError:
                fix = f"define it as {hook}({', '.join(parameters)})"
                yield fix, method.__code__, method.__code__.co_firstlineno
    for _, method in inspect.getmembers_static(bot_class, inspect.isfunction):
        for step in dis.get_instructions(method):
            if step.opname == "STORE_ATTR" and step.argval in hooks and step.argval != "weights":
                fix = f"self.{step.argval} hides the hook {step.argval}(), so rename it"
                yield fix, method.__code__, step.positions and step.positions.lineno
