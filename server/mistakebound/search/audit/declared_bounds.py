"""Fetches the bounds that a bot declares, and checks an audit's witness against them."""

import math

from mistakebound.bots.loading.bounds import DeclaredBounds, query_declared_bounds
from mistakebound.bots.loading.factory import load_factory
from mistakebound.bots.loading.specs import ProgramSpec
from mistakebound.common.checkpoints import select_checkpoints
from mistakebound.engine.runnable_bots import InProcessBot, RunnableBot, SubprocessBot
from mistakebound.engine.subprocess_jobs import run_subprocess_job
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Role

from ..bound_violations import Violation, exceeds_bound
from .report import AuditReport


def _list_checked_rounds(arena: Arena) -> list[int]:
    """Returns the rounds after which the regret is compared with `regret_bound`."""
    return list(select_checkpoints(arena.rules.rounds).tolist()) if arena.rules.agnostic else []


async def fetch_bounds(
    bot: RunnableBot, arena: Arena, rounds: list[int] | None = None
) -> DeclaredBounds:
    """Returns the bounds of `bot` in `arena` after `rounds`. An external program declares none."""
    rounds = rounds or _list_checked_rounds(arena)
    if isinstance(bot, InProcessBot):
        return query_declared_bounds(load_factory(bot.spec), arena, rounds)
    if not isinstance(bot, SubprocessBot) or isinstance(bot.spec, ProgramSpec):
        return DeclaredBounds()
    result = await run_subprocess_job(bot, arena, lambda _: None, job="bounds", rounds=rounds)
    return DeclaredBounds(*result)


def find_violation(
    arena: Arena, role: Role, report: AuditReport, bounds: DeclaredBounds
) -> Violation | None:
    """Returns how `report`, on a bot in `role` in `arena`, violates `bounds`, if it does.

    A mean violates a bound only if its whole interval does.
    """
    if report.loop is not None:
        return None if bounds.guarantee is None else _find_loop_violation(report, bounds.guarantee)
    if report.worst is None:
        return None
    nearest_end = report.low if role == "learner" else report.high
    score = report.worst if nearest_end is None else nearest_end
    if bounds.guarantee is not None and exceeds_bound(role, score, bounds.guarantee):
        return Violation(round=len(report.witness), score=report.worst, bound=bounds.guarantee)
    if report.search == "sampled":
        return None
    by_round = dict(zip(_list_checked_rounds(arena), bounds.regret_bounds, strict=False))
    if all(bound is None for bound in by_round.values()):
        return None
    tally, loss = arena.hypothesis_class.tally(arena.rules.loss), 0.0
    # Find the first round of the witness after which the regret exceeds `regret_bound`.
    for number, ((x, y), p) in enumerate(zip(report.witness, report.predictions, strict=True), 1):
        tally.add(x, y)
        loss += float(arena.rules.loss_function.compute_losses([p], y)[0])
        bound = by_round.get(number)
        if bound is not None and exceeds_bound("learner", regret := loss - tally.erm()[1], bound):
            return Violation(round=number, score=regret, bound=bound)
    return None


def _find_loop_violation(report: AuditReport, bound: float) -> Violation:
    """Repeats the witness's loop until the mistakes exceed `bound`."""
    mistakes = [p != y for p, (_, y) in zip(report.predictions, report.witness, strict=True)]
    prefix, loop = mistakes[: report.loop], mistakes[report.loop :]
    repeats = max(1, math.floor((bound - sum(prefix)) / sum(loop)) + 1)
    rounds, score = len(prefix) + repeats * len(loop), sum(prefix) + repeats * sum(loop)
    return Violation(round=rounds, score=score, bound=bound)
