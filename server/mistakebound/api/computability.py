"""The calls for "On Computable Online Learning": its programs, Theorem 26 and Lemma 34."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from mistakebound.arenas.loader import load_arena
from mistakebound.bots.computability.dovetailing import MAX_STEPS, find_forced_prediction
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.classes import EMPTY, Point, load_class
from mistakebound.classes.computability import machine
from mistakebound.classes.computability.enumerated import Enumerated, Enumeration, Yielded
from mistakebound.classes.points import MAX_DOMAIN
from mistakebound.common.errors import BadInput, require_int_in_range
from mistakebound.common.formatting import format_value, pluralize
from mistakebound.common.tracebacks import format_exception
from mistakebound.engine.async_utils import run_blocking
from mistakebound.engine.bot_inspection import inspect_bot, require_playable
from mistakebound.engine.computability.contradiction import find_contradicting_labels
from mistakebound.game.rules import Clock, Rules
from mistakebound.solver import Budget, OutOfReach, compute_class_ldim

from .games import AnyBot
from .inputs import coerce_spec, read_points, read_sample


def programs(count: int = 32, steps: int = 100) -> list[dict[str, Any]]:
    """Returns the first `count` programs, with how each ends on 0 and on itself within `steps`."""
    count, steps = machine.read_budget(count, steps)
    return [
        {
            "number": e,
            "lines": list(map(str, machine.decode_program(e))),
            "on_zero": machine.run_program(e, 0, steps)._asdict(),
            "on_itself": machine.run_program(e, e, steps)._asdict(),
        }
        for e in range(count)
    ]


def predict(
    spec: str | os.PathLike[str] | Callable[[], Iterable[Yielded]],
    point: Point,
    *,
    after: Iterable[tuple[Point, int]] = (),
    ldim: int | None = None,
    steps: int = 1_000_000,
) -> dict[str, Any]:
    """Returns Theorem 26's prediction, which is the forced one if the input is significant.

    Args:
        spec: A class, or a generator function that enumerates one.
        point: The point to predict.
        after: The sample so far, as pairs of a point and a label.
        ldim: The Littlestone dimension; by default, that of the class.
        steps: The budget of the search. Exceeding it raises BadInput.
    """
    expectation = "a class is a spec, a file, or a generator function that is not yet called"
    hypothesis_class = None if callable(spec) else load_class(coerce_spec(spec, expectation))
    if hypothesis_class is None:
        enumeration = Enumeration(spec)  # type: ignore[arg-type]
    else:
        enumeration = Enumeration.from_class(hypothesis_class)
    if hypothesis_class is None or isinstance(hypothesis_class, Enumerated):
        domain = load_class(f"sparse:{MAX_DOMAIN},256")  # Any natural number, with any label.
    else:
        domain = hypothesis_class
    sample, (x,) = read_sample(domain, after), read_points(domain, [point])
    if ldim is None and isinstance(hypothesis_class, Enumerated):
        ldim = hypothesis_class.ldim
    elif ldim is None and hypothesis_class:
        ldim = compute_class_ldim(hypothesis_class).value  # type: ignore[assignment]
    if ldim is None:
        raise BadInput("the predictor needs the class's Littlestone dimension, as ldim")
    dimension = require_int_in_range("ldim", ldim, 0, 64)
    budget = Budget(require_int_in_range("steps", steps, 1, MAX_STEPS))
    try:
        y = find_forced_prediction(enumeration, sample, x, dimension, budget)
    except OutOfReach:
        raise BadInput(
            f"no answer within the budget of {steps:,} steps. The search ends on every significant "
            "input, so this is not one, no hypothesis fits the sample, or it needs more steps"
        ) from None
    except BadInput:
        raise
    except Exception as error:
        code = getattr(enumeration.generate, "__code__", None)
        description = format_exception(error, code and code.co_filename)
        raise BadInput(f"the class raised {description}") from error
    return {"prediction": y, "ldim": dimension, "steps": round(steps - budget.steps)}


def refute(
    spec: str | os.PathLike[str],
    points: Sequence[Point],
    *,
    learner: AnyBot | None = None,
    agnostic: bool = False,
    trust: bool = False,
) -> dict[str, Any]:
    """Returns a labeling that the class cannot realize, found by a learner alone (Lemma 34).

    Args:
        spec: The hypothesis class, such as "thresholds:7", or the path of its file.
        points: The points to label.
        learner: The bot that each label contradicts; by default soa, or hedge if agnostic.
        agnostic: Whether the learner plays the agnostic game.
        trust: Whether bot files run in this process, with no sandbox and no clock.
    """
    values = {"class": coerce_spec(spec), "rounds": len(points) or 1, "agnostic": agnostic}
    rules = Rules.from_json(values)
    arena, bot = load_arena(rules), parse_bot_spec(learner or ("hedge" if agnostic else "soa"))
    hypothesis_class = arena.hypothesis_class
    sample_points = read_points(hypothesis_class, points)
    if not sample_points or len(set(sample_points)) < len(sample_points):
        raise BadInput("give some points, each of them once")

    async def find_labels() -> list[int]:
        runnable_bot = await inspect_bot(bot, [arena], Clock(), trust)
        require_playable(runnable_bot, "learner", arena)
        return (await find_contradicting_labels(runnable_bot, arena, [sample_points], seed=0))[0]

    labeling = list(zip(sample_points, run_blocking(find_labels), strict=True))
    space = hypothesis_class.version_space()
    for x, y in labeling:
        space = space.restrict(x, y)
    if space is not EMPTY:
        threshold = "twice its regret" if agnostic else "its mistake bound"
        raise BadInput(
            f"too few points: hypothesis {format_value(space.hypothesis())} contradicts "
            f"{bot.name} on all {pluralize(len(sample_points), 'point')}. "
            f"Any number above {threshold} is enough"
        )
    return {"class": hypothesis_class.spec, "learner": bot.name, "labeling": labeling}
