"""The ways in which a bot can be run. Each pairs an entry with what is needed to start it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from mistakebound.bots.loading.factory import BotFactory
from mistakebound.bots.loading.specs import BotSpec, FileSpec, HouseSpec, ProgramSpec
from mistakebound.game.arena import Arena
from mistakebound.leaderboard.ranking.entries import DATA_ADVERSARY, Entry
from mistakebound.leaderboard.store.submissions import Source

from .sandbox.sandboxed_process import SandboxConfig


@dataclass(frozen=True)
class InProcessBot:
    """A house bot or a trusted one, loaded from `spec` into the process that plays the batch."""

    entry: Entry
    spec: BotSpec


@dataclass(frozen=True)
class SubprocessBot:
    """A file or a program in a child process. Only a file can have a `sandbox_config`."""

    entry: Entry
    spec: FileSpec | ProgramSpec
    sandbox_config: SandboxConfig | None


@dataclass(frozen=True)
class UploadedBot:
    """A stored `source`, which is unpacked into a sandboxed process for each batch."""

    entry: Entry
    source: Source
    sandbox_config: SandboxConfig


@dataclass(frozen=True)
class PolicyBot:
    """A best response, whose `factory` plays the policy that its search found."""

    entry: Entry
    factory: BotFactory


@dataclass(frozen=True)
class DataBot:
    """The adversary that plays the rows of a data arena, in the referee's process."""

    entry: Entry

    @classmethod
    def create(cls, arenas: Iterable[Arena]) -> Self:
        """Returns the adversary of those `arenas` that are on data."""
        names = frozenset(arena.name for arena in arenas if arena.rules.dataset)
        return cls(Entry(DATA_ADVERSARY, "1", "adversary", house=True, arenas=names))


@dataclass(frozen=True)
class UnboundBot:
    """A bot with no code to start: a connected bot, or a best response before its search."""

    entry: Entry


RunnableBot = InProcessBot | SubprocessBot | UploadedBot | PolicyBot | DataBot | UnboundBot


def get_house_spec(bot: RunnableBot) -> HouseSpec | None:
    """Returns the spec of `bot` if it runs a house bot's code."""
    return bot.spec if isinstance(bot, InProcessBot) and isinstance(bot.spec, HouseSpec) else None


def is_house(bot: RunnableBot) -> bool:
    """Returns whether `bot` runs the house's code, so that its failure voids a game."""
    return isinstance(bot, PolicyBot | DataBot) or get_house_spec(bot) is not None
