"""Suspends a game in progress, and resumes independent copies of it for a search."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from mistakebound.classes import Point, VersionSpace
from mistakebound.classes.loss_trackers import DenseLossTracker
from mistakebound.classes.version_spaces import BitsetVersionSpace
from mistakebound.game.arena import Arena

from ..game import Game, LazyState, Sample, State, Step
from ..isolation.generators import GeneratorState
from ..isolation.variables import GlobalVariables, VariableValues
from ..loading.snapshots import SnapshotError, SnapshotPickler, restore_snapshot

MAX_SNAPSHOT_BYTES = 2**24
_MAX_VARIABLE_BYTES = 2**16
_DERIVED_PARTS = "sample", "space", "position", "legality", "tally", "losses"


class _CloneContext:
    """The state that a game shares with all of its clones."""

    def __init__(self, variables: GlobalVariables | None) -> None:
        self.variables = variables
        self.checked_bytes = _MAX_VARIABLE_BYTES
        """A snapshot up to this size needs no new scan for large variables."""
        self.active_game: TrackedGame | None = None
        """The clone whose values the variables hold."""
        self.pickler = SnapshotPickler()
        self.reads: set[str] = set()
        self.generator_state = GeneratorState.capture()


class TrackedGame(Game):
    """A game in `arena` that records in `context` which parts of it the bot reads.

    Only those parts distinguish two states of the bot. A clone starts with the sample of `origin`.
    """

    def __init__(self, arena: Arena, context: _CloneContext, origin: "SuspendedGame | None"):
        points, labels = origin.sample if origin else ((), ())
        super().__init__(arena, [*points], [*labels])
        self.context, self.origin = context, origin
        self.variable_values: VariableValues | None = None

    @classmethod
    def create(cls, game: Game, variables: GlobalVariables | None) -> Self:
        """Returns a tracked version of the unstarted `game`, whose clones copy `variables`."""
        tracked = cls(game.arena, _CloneContext(variables), None)
        tracked.announced, tracked.context.active_game = game.announced, tracked
        return tracked

    def activate(self) -> None:
        """Assigns this clone's values to the bot's global variables."""
        context, previous = self.context, self.context.active_game
        if context.variables and previous and previous is not self and self.variable_values:
            previous.variable_values = context.variables.swap_values(self.variable_values)
            context.active_game = self

    def take_snapshot(self, bot: Any) -> bytes:
        """Pickles `bot` with its global variables. Clones share large ones, such as tables."""
        context, pickler = self.context, self.context.pickler
        if not (variables := context.variables):
            return pickler.take_snapshot(bot)
        with suppress(SnapshotError):
            snapshot = pickler.take_snapshot(bot, variables.read_values())
            if len(snapshot) <= context.checked_bytes:
                return snapshot
        variables.mark_shared(self._is_too_large)
        snapshot = pickler.take_snapshot(bot, variables.read_values())
        context.checked_bytes = len(snapshot) + _MAX_VARIABLE_BYTES
        return snapshot

    def _is_too_large(self, value: Any) -> bool:
        try:
            return len(self.context.pickler.serialize(value)) > _MAX_VARIABLE_BYTES
        except SnapshotError:
            return True

    @property
    def round(self) -> int:
        self.context.reads.add("round")
        return len(self._labels) + 1

    @property
    def rounds_left(self) -> int:
        return self.rules.rounds - self.round + 1

    def get_sample(self) -> Sample:
        """Returns the points and the labels, without recording a read."""
        return self._points, self._labels

    def record_read(self, part: str) -> None:
        self.context.reads.add(part)

    def list_reads(self) -> list[str]:
        """Returns the parts read so far, with "random" if a global generator was used."""
        if GeneratorState.capture() != self.context.generator_state:
            self.record_read("random")
        return sorted(self.context.reads)

    def compute_parts(self) -> dict[str, Any]:
        """Returns the current value of each derived part that the bot has read in any clone."""
        reads = self.context.reads
        return {p: getattr(self, f"_{p}").get_current() for p in _DERIVED_PARTS if p in reads}

    def _track(self, part: str, create: Callable[[], State], step: Step[State]) -> LazyState[State]:
        if self.origin is None or part not in self.origin.parts:
            self.record_read(part)
            return super()._track(part, create, step)
        inherited, serialize = self.origin.parts[part], self.context.pickler.serialize

        def copy_and_step(state: State, x: Point, y: float) -> State:
            return step(pickle.loads(serialize(state)) if state is inherited else state, x, y)

        is_immutable = part == "position" or isinstance(inherited, VersionSpace)
        sample, start = self.get_sample(), self.origin.round_count
        return LazyState(inherited, step if is_immutable else copy_and_step, sample, start)


class SuspendedGame:
    """A snapshot of `bot` and its `game`, with a digest of the state. Raises SnapshotError."""

    def __init__(self, game: TrackedGame, bot: Any) -> None:
        self._arena, self._announced, self._context = game.arena, game.announced, game.context
        self._bot_class, self._snapshot = type(bot), game.take_snapshot(bot)
        self.size_bytes = len(self._snapshot)
        if self.size_bytes > MAX_SNAPSHOT_BYTES:
            raise SnapshotError(f"the bot's state exceeds {MAX_SNAPSHOT_BYTES} bytes")
        self.sample: Sample = game.get_sample()
        self.round_count = len(self.sample[1])
        self.parts = game.compute_parts()
        """Every clone starts from these, and copies a part before mutating it."""
        self._space_bytes: bytes = self._serialize_space(game.origin)
        hasher = hashlib.blake2b(self._snapshot, digest_size=16)
        hasher.update(self._space_bytes + self._serialize_history())
        self.digest = hasher.hexdigest()

    def resume(self) -> tuple[TrackedGame, Any]:
        """Returns an independent clone of the game, and its bot."""
        game = TrackedGame(self._arena, self._context, self)
        game.announced = self._announced
        bot, game.variable_values = restore_snapshot(self._snapshot, self._bot_class, game)
        game.activate()
        return game, bot

    def _serialize_space(self, origin: "SuspendedGame | None") -> bytes:
        """The search tracks which hypotheses remain, but not how the version space stores them."""
        space = self.parts.get("space")
        if origin and space is origin.parts.get("space"):
            return origin._space_bytes
        is_canonical = space is None or isinstance(space, BitsetVersionSpace)
        return b"" if is_canonical else self._context.pickler.serialize(space)

    def _serialize_history(self) -> bytes:
        """Returns as much of the sample as the parts that the bot reads depend on."""
        parts, encoded = self.parts, b""
        if "round" in self._context.reads or "position" in parts:
            encoded += self.round_count.to_bytes(4)
        trackers = [parts[name] for name in ("losses", "tally") if name in parts]
        dense_trackers = [tracker for tracker in trackers if isinstance(tracker, DenseLossTracker)]
        encoded += b"".join(tracker.losses.tobytes() for tracker in dense_trackers)
        reads_counts = len(dense_trackers) < len(trackers)
        if "sample" in parts:
            encoded += repr(parts["sample"]).encode()
        elif reads_counts or ("position" in parts and self._arena.rules.agnostic):
            examples = map(repr, zip(*self.sample, strict=True))
            encoded += "".join(sorted(examples)).encode()
        return encoded
