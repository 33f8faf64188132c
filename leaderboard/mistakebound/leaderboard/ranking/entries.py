"""The identity of a bot in the standings."""

from dataclasses import dataclass, field
from functools import cached_property

from mistakebound.game.rules import BEST_RESPONSE, Role

DATA_ADVERSARY = "(data)"
"""The name of the adversary that plays the rows of a data arena. No bot can have this name."""


@dataclass(frozen=True)
class Entry:
    """One `version` of the bot `name` in one `role`. Games count together for equal entries."""

    name: str
    version: str
    role: Role
    house: bool = field(default=False, compare=False)
    arenas: frozenset[str] = field(default=frozenset(), compare=False)
    away: bool = field(default=False, compare=False)
    """Whether it is a connected bot that has disconnected."""
    heuristic: frozenset[str] = field(default=frozenset(), compare=False)
    """The unsolved arenas, in which this house bot uses a heuristic in place of optimal play."""
    alias: str | None = field(default=None, compare=False)
    offered: frozenset[str] | None = field(default=None, compare=False)
    """The arenas that it could enter, or None for all."""

    def was_offered(self, arena: str) -> bool:
        """Returns whether the bot could have entered the arena named `arena`."""
        return self.offered is None or arena in self.offered or arena in self.arenas

    @cached_property
    def key(self) -> str:
        """A string that is equal for equal entries, and is faster to hash and compare."""
        return repr((self.name, self.version, self.role))

    @property
    def display_name(self) -> str:
        """The name that the public sees."""
        return self.alias or self.name

    @property
    def is_best_response(self) -> bool:
        return self.house and self.name == BEST_RESPONSE

    @property
    def is_data(self) -> bool:
        return self.house and self.name == DATA_ADVERSARY

    @property
    def account(self) -> str:
        """The owner's account name; empty for house bots and the bots of the tournament file."""
        account, slash, _ = self.name.partition(":")[0].partition("/")
        return account if slash else ""


Pair = tuple[Entry, Entry]
"""A learner and an adversary."""


def get_searched_entry(pair: Pair) -> Entry | None:
    """Returns the bot in `pair` whose opponent is its best response, if there is one."""
    return pair[0] if pair[1].is_best_response else pair[1] if pair[0].is_best_response else None


def create_pair(entry: Entry, opponent: Entry) -> Pair:
    """Returns `entry` and `opponent` with the learner first."""
    return (entry, opponent) if entry.role == "learner" else (opponent, entry)
