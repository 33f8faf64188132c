"""The class of Theorem 30. It is table by running learners, so it is loaded as a plug-in."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mistakebound.arenas.loader import load_arena
from mistakebound.bots.loading.specs import BotSpec, parse_bot_spec
from mistakebound.classes import HypothesisClass, Table
from mistakebound.classes.computability.partition import count_points_before, get_point_range
from mistakebound.common.digests import compute_digest
from mistakebound.common.errors import BadInput, require_int_in_range
from mistakebound.game.arena import Arena
from mistakebound.game.rules import Clock, Rules

from ..async_utils import run_blocking
from ..bot_inspection import inspect_bot, require_playable
from .contradiction import find_contradicting_labels

MAX_MISTAKES, MAX_LEARNERS = 40, 8
_LEARNER_SEPARATOR = re.compile(r",(?!\s*\w+\s*=)")  # Any other comma is between parameters.


class Split(Table):
    """Theorem 30: Ldim is at most 1, yet each deterministic learner named errs M+1 times."""

    usage = "h-split:M,LEARNER,..."

    @classmethod
    def load(cls, arguments: str, directory: Path) -> HypothesisClass:
        """Builds the class for the spec's `arguments`. Paths are relative to `directory`."""
        number, *names = map(str.strip, _LEARNER_SEPARATOR.split(arguments))
        if not (re.fullmatch(r"[0-9]{1,9}", number) and 0 < len(names) <= MAX_LEARNERS):
            raise BadInput(f"write it as {cls.usage}, with 1 to {MAX_LEARNERS} learners")
        mistakes = require_int_in_range("M", int(number), 0, MAX_MISTAKES)
        if any(name.startswith("exec:") for name in names):
            raise BadInput("a class may not run a command; name learners in Python")
        bots = [parse_bot_spec(name, directory) for name in names]
        return run_blocking(lambda: _build_class(mistakes, bots))


async def _build_class(mistakes: int, bots: Sequence[BotSpec]) -> HypothesisClass:
    if mistakes > 2:  # A learner that reads the class may be slow, so reject it on a small one.
        await _build_class(2, bots)
    size = mistakes + len(bots)
    rows = np.zeros((size, count_points_before(size)), np.uint8)
    # The class does not exist yet, so the learners first play one that allows every label.
    rules = Rules.from_json({"class": f"sparse:{rows.shape[1]},{size}", "rounds": size})
    spec, results = f"h-split:{mistakes},{','.join(bot.name for bot in bots)}", []
    placeholder, empty_arena = load_arena(rules), _create_arena(spec, rows, size)
    for e, bot in enumerate(bots):
        learner = await inspect_bot(bot, [empty_arena], Clock(), trust=False)
        require_playable(learner, "learner", empty_arena)
        ranges = [get_point_range(e, j) for j in range(size - e)]
        labels = await find_contradicting_labels(learner, placeholder, ranges, seed=0)
        for j, points in enumerate(ranges):
            rows[e + j, points] = labels[j]
        results.append((learner, ranges, labels))

    arena = _create_arena(spec, rows, size + 32)
    for learner, ranges, labels in results:
        if await find_contradicting_labels(learner, arena, ranges, seed=1) != labels:
            raise BadInput(
                f"{learner.entry.name} predicts otherwise on the finished class. Its predictions "
                "must depend only on the sample and the point: not on random draws, the number "
                "of rounds, or the class's hypotheses"
            )
    return arena.hypothesis_class


def _create_arena(spec: str, rows: NDArray[np.uint8], rounds: int) -> Arena:
    table = Split(rows)
    table.spec, table.digest = spec, compute_digest(rows.tobytes())
    return Arena.create(table, Rules.from_json({"class": spec, "rounds": rounds}))
