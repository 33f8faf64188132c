"""The trial that a bot must pass: it loads, and plays a few games of each arena with no forfeit.

The TypedDicts are the stored and served form of a result. Their keys must not change.
"""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, NotRequired, cast

from typing_extensions import TypedDict

from mistakebound.bots.loading.specs import BotSpec
from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import truncate_text
from mistakebound.engine.batches import Batch, play_batch
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.engine.runnable_bots import RunnableBot
from mistakebound.engine.runtimes.upload_files import unpack_upload
from mistakebound.engine.sandbox.sandboxed_process import SandboxConfig
from mistakebound.engine.transports.subprocess_endpoint import (
    OutputTail,
    get_startup_failure,
)
from mistakebound.game.arena import Arena, list_entrant_roles
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.game.record import Record
from mistakebound.game.rules import Clock, Role
from mistakebound.game.seeds import derive_game_seeds, derive_seed
from mistakebound.leaderboard.store.submissions import Source

_MAX_OPPONENTS, _MAX_CONTEXT_ROUNDS, _MAX_POINT_LENGTH = 3, 12, 120
_NO_ARENA_REASON = "it enters no arena: supports() declines them, or it lacks a hook"
_ONLY_DATA_REASON = "it is an adversary, and every arena is on data, which only learners play"


class TrialGameJson(TypedDict):
    """A trial game that ended with no forfeit."""

    arena: str
    opponent: str
    score: float


class FailureContextJson(TypedDict):
    """The state of a game at its forfeit. `play` with this `seed` reproduces it."""

    arena: str
    role: Role
    opponent: str
    rules: dict[str, object]
    seed: int | str
    x: str | None
    sample: list[str]
    """The last rounds before the forfeit."""


class TrialFailureJson(TypedDict):
    """A forfeit in a trial game, or a failure to start, which has no `scene`."""

    kind: str
    limits: NotRequired[dict[str, float]]
    error_type: NotRequired[str]
    missing_module: NotRequired[str]
    reason: str
    scene: FailureContextJson | None
    log: str


class TrialResultJson(TypedDict):
    """The result of a trial. `version` and `role` are null if the bot did not load."""

    passed: bool
    version: str | None
    role: Role | None
    python: str
    games: list[TrialGameJson]
    skipped: list[str]
    """The arenas that the bot does not enter."""
    failures: list[TrialFailureJson]


class TrialFailure(NamedTuple):
    """A `failure` with the end of the bot's output, `log`, and its `context` if in a game."""

    failure: BotFailure
    log: str = ""
    context: FailureContextJson | None = None

    def as_json(self) -> TrialFailureJson:
        """Returns the stored form."""
        details = {"scene": self.context, "log": self.log}
        return cast(TrialFailureJson, self.failure.as_json() | details)


@dataclass
class TrialResult:
    """The result of a trial, which is passed if there are no `failures`."""

    failures: list[TrialFailure]
    version: str | None = None
    role: Role | None = None
    skipped_arenas: list[str] = field(default_factory=list)
    games: list[TrialGameJson] = field(default_factory=list)

    def as_json(self) -> TrialResultJson:
        """Returns the stored form, with the Python version of this process."""
        return {
            "passed": not self.failures,
            "version": self.version,
            "role": self.role,
            "python": platform.python_version(),
            "games": self.games,
            "skipped": self.skipped_arenas,
            "failures": [failure.as_json() for failure in self.failures],
        }


@dataclass(frozen=True)
class TrialRunner:
    """Plays trials in `arenas` against some of `house_bots`, under `clock`.

    A bot runs in a sandbox with `sandbox_config`, or in this process if `trust` is set.
    """

    arenas: Sequence[Arena]
    house_bots: Sequence[RunnableBot]
    clock: Clock
    sandbox_config: SandboxConfig | None
    trust: bool = False

    async def run_upload_trial(self, name: str, source: Source, max_bytes: int) -> TrialResultJson:
        """Runs the trial of the upload `name`, whose `source` may unpack to `max_bytes`."""
        try:
            async with unpack_upload(source, max_bytes) as spec:
                return await self.run_trial(replace(spec, name=name))
        except BadInput as error:
            return TrialResult([TrialFailure(get_startup_failure(error))]).as_json()

    async def run_trial(self, spec: BotSpec) -> TrialResultJson:
        """Runs the trial of the bot `spec`, and returns the stored form of its result."""
        output_tail = OutputTail()
        try:
            bot = await self._inspect_bot(spec, output_tail)
        except BadInput as error:
            log = str(output_tail).strip().removesuffix(str(error)).strip()
            return TrialResult([TrialFailure(get_startup_failure(error), log)]).as_json()
        offered = [a.name for a in self.arenas if bot.entry.role in list_entrant_roles(a.rules)]
        skipped_arenas = [name for name in offered if name not in bot.entry.arenas]
        result = TrialResult([], spec.version, bot.entry.role, skipped_arenas)
        if not bot.entry.arenas:
            reason = _NO_ARENA_REASON if offered else _ONLY_DATA_REASON
            result.failures.append(TrialFailure(BotFailure(FailureKind.STARTUP, reason)))
        for arena in self.arenas:
            if arena.name in bot.entry.arenas and (
                failure := await self._play_arena(bot, arena, result)
            ):
                result.failures.append(failure)
                if failure.failure.kind is FailureKind.TIMEOUT:
                    break  # Each further arena would take as long as the clock allows.
        return result.as_json()

    async def find_entered_arenas(self, source: Source) -> frozenset[str]:
        """Returns the names of the arenas that the upload `source` enters.

        One that fails to load enters them all, so that the logs of its games show the error.
        """
        async with unpack_upload(source) as spec:
            try:
                return (await self._inspect_bot(replace(spec, name="upload"))).entry.arenas
            except BadInput:
                return frozenset(arena.name for arena in self.arenas)

    async def _inspect_bot(self, spec: BotSpec, tail: OutputTail | None = None) -> RunnableBot:
        sandbox_config = self.sandbox_config
        return await inspect_bot(
            spec, self.arenas, self.clock, self.trust, False, sandbox_config, tail
        )

    async def _play_arena(
        self, bot: RunnableBot, arena: Arena, result: TrialResult
    ) -> TrialFailure | None:
        """Adds the games of `bot` in `arena` to `result`, and returns its first forfeit."""
        role = bot.entry.role
        opponents = [other for other in self.house_bots if other.entry.role != role]
        opponents = [other for other in opponents if arena.name in other.entry.arenas]
        for opponent in opponents[:: len(opponents) // _MAX_OPPONENTS or 1][:_MAX_OPPONENTS]:
            # Identical uploads get identical results, and `check` reproduces the server's.
            name = opponent.entry.name
            seed = derive_seed(0, bot.entry.version, arena.name, name) % 10**9
            learner, adversary = (bot, opponent) if role == "learner" else (opponent, bot)
            batch = Batch(arena, learner, adversary, self.clock, {0: derive_game_seeds(seed)})
            batch_result = await play_batch(batch, lambda _, record: record)
            for record in batch_result.games:  # A void game has no record, and is ignored.
                if forfeit := record.outcome.forfeit:
                    context = _serialize_context(record, role, name, seed)
                    return TrialFailure(forfeit.failure, batch_result.logs.get(role, ""), context)
                score = record.outcome.score
                result.games.append({"arena": arena.name, "opponent": name, "score": score})
        return None


def _serialize_context(record: Record, role: Role, opponent: str, seed: int) -> FailureContextJson:
    moves, start = record.moves, -_MAX_CONTEXT_ROUNDS
    last_rounds = zip(moves.points[start:], moves.labels[start:], strict=True)
    return {
        "arena": record.arena,
        "role": role,
        "opponent": opponent,
        "rules": record.rules.omit_defaults(),
        "seed": seed,
        "x": None if record.unfinished_point is None else _format_point(record.unfinished_point),
        "sample": [f"({_format_point(x)}, {y:g})" for x, y in last_rounds],
    }


def _format_point(point: object) -> str:
    return truncate_text(repr(point), _MAX_POINT_LENGTH)
