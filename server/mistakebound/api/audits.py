"""A bot's true worst case."""

import gc
import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from mistakebound.arenas.loader import load_arena
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.common.errors import BadInput
from mistakebound.engine.async_utils import run_blocking
from mistakebound.engine.bot_inspection import inspect_bot, require_playable
from mistakebound.game import seeds
from mistakebound.game.arena import MAX_NUMBERS_PLAYED, Arena
from mistakebound.game.rules import MAX_ROUNDS, Clock, Role, Rules
from mistakebound.search.audit.auditor import Auditor, is_classic
from mistakebound.search.audit.classic import RoundsRequiredError
from mistakebound.search.audit.report import AuditReport

from .games import AnyBot
from .inputs import parse_game_rules
from .outputs import File, check_not_input, check_writable, write_file
from .solutions import create_timed_budget


@dataclass(frozen=True, kw_only=True)
class AuditResult(AuditReport):
    """The worst case that `audit` found for a bot, and what it proved."""

    learner: str
    """The bot's name, in either role."""
    role: Role
    spec: str
    rules: Rules
    rounds: int | None
    """None for samples of any length."""

    def rows(self) -> list[dict[str, Any]]:
        """Returns a row for each round of the witness."""
        return [{"x": x, "y": y} for x, y in self.witness]

    def as_json(self) -> dict[str, Any]:
        """Returns what `audit --json` prints."""
        values = asdict(self) | {"rules": self.rules.as_json() | {"rounds": self.rounds}}
        return {self.role: values.pop("learner"), "class": values.pop("spec"), **values}


def audit(
    learner: AnyBot,
    spec: File,
    *,
    rounds: int | None = None,
    budget: float = 60,
    bound: float | None = None,
    witness: File | None = None,
    seed: int | str | None = None,
    trust: bool = False,
    progress: Callable[[str], None] = lambda text: None,
    **rules: Any,
) -> AuditResult:
    """Searches for the worst case of a learner or an adversary.

    Args:
        learner: The bot, in either role: a house name, a path or a class.
        spec: The hypothesis class, such as "thresholds:7", or the path of its file.
        rounds: The length of the game. Without it, a deterministic learner in Littlestone's game
            is audited over samples of any length.
        budget: The seconds after which the result reports what is proven so far.
        bound: A bound on the score to refute; by default, the bounds that the bot declares.
        witness: A file that receives the result, for a house bot to replay.
        seed: Makes the result repeatable.
        trust: Whether bot files run in this process, with no sandbox and no clock.
        progress: Called with a description of the search's progress.
        **rules: The game's rules, such as `rounds=10` or `agnostic=True`.
    """
    timer, master_seed = create_timed_budget(budget, progress), seeds.parse_seed(seed)
    if not (bound is None or (isinstance(bound, int | float) and math.isfinite(bound))):
        raise BadInput(f"the bound must be a finite number, not {bound!r}")
    given_rounds = {} if rounds is None else {"rounds": rounds}
    arena = load_arena(parse_game_rules(spec, given_rounds | rules))
    check_writable(witness)
    check_not_input(witness, learner, spec)

    async def run_audit() -> AuditResult:
        bot = await inspect_bot(parse_bot_spec(learner), [arena], Clock(), trust)
        require_playable(bot, bot.entry.role, arena)
        with timer.expire_on_interrupt(), _collect_garbage_rarely():
            report, round_count = None, None
            if rounds is None and is_classic(bot, arena):
                with suppress(RoundsRequiredError):
                    auditor = Auditor(bot, _maximize_rounds(arena), True, timer, master_seed)
                    report = await auditor.run(bound)
            if report is None:
                report = await Auditor(bot, arena, False, timer, master_seed).run(bound)
                round_count = arena.rules.rounds
        fields: dict[str, Any] = {**vars(report), "learner": bot.entry.name, "role": bot.entry.role}
        return AuditResult(**fields, spec=arena.rules.spec, rules=arena.rules, rounds=round_count)

    result = run_blocking(run_audit)
    if witness:
        write_file(witness, json.dumps(result.as_json()) + "\n")
    return result


@contextmanager
def _collect_garbage_rarely() -> Iterator[None]:
    """The graph only grows, and scanning it again and again takes a quarter of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _maximize_rounds(arena: Arena) -> Arena:
    """Returns `arena` with as many rounds as a game can have."""
    rounds = min(MAX_ROUNDS, MAX_NUMBERS_PLAYED // (arena.hypothesis_class.width or 1))
    return replace(arena, rules=arena.rules.model_copy(update={"rounds": rounds}))
