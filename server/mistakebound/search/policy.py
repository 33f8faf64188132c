"""The policy that a search returns, and the two bots that play it in ordinary games."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic_core import from_json, to_json

from mistakebound.bots import Adversary, Game, Learner
from mistakebound.bots.base import Bot
from mistakebound.bots.loading.factory import BotFactory
from mistakebound.bots.loading.house import load_house_bot
from mistakebound.classes import Hypothesis, Point
from mistakebound.game.arena import Arena
from mistakebound.game.record import Moves, Record
from mistakebound.game.rules import BEST_RESPONSE, Role

TOLERANCE = 1e-9
_BASELINES: dict[Role, tuple[str, ...]] = {
    "adversary": ("optimal", "anti-leader"),
    "learner": ("minimax", "halving", "ftl", "adahedge", "consistent"),
}


@dataclass(frozen=True)
class Policy:
    """Follows `script` while the opponent does, and then plays as the house bot `fallback`.

    The field names are keys in the store.
    """

    script: Moves = field(default_factory=lambda: Moves(None, [], [], [], []))
    fallback: str | None = None
    """With None, it plays any legal move."""
    oblivious: bool = False
    """Whether it follows the script whatever the opponent does."""
    seed: int | None = None
    """Fixes the fallback's random draws, so that all games of a deterministic bot are equal."""

    def serialize(self) -> bytes:
        """Returns the stored form."""
        return to_json(self)

    @classmethod
    def deserialize(cls, data: bytes) -> "Policy":
        """Returns the policy whose stored form is `data`."""
        fields = from_json(data)
        return cls(**fields | {"script": Moves(**fields["script"])})

    def create_bot_factory(self, role: Role) -> BotFactory:
        """Returns the factory of a bot that plays this policy in `role`."""
        bot_class = PolicyLearner if role == "learner" else PolicyAdversary
        return BotFactory(BEST_RESPONSE, bot_class, {"policy": self})


def list_baselines(arena: Arena, role: Role) -> list[str]:
    """Returns the house bots to try in `role` in `arena`. The first is the default fallback."""
    return [name for name in _BASELINES[role] if load_house_bot(name).supports(Game(arena))]


def is_close(first: float, second: float) -> bool:
    """Returns whether `first` and `second` are equal within `TOLERANCE`."""
    return math.isclose(first, second, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def follows_script(record: Record, script: Moves) -> bool:
    """Returns whether the game in `record` begins with the finished rounds of `script`."""
    moves, length = record.moves, len(script.labels)
    return (
        len(moves.labels) >= length
        and list(moves.points[:length]) == list(script.points[:length])
        and all(map(is_close, moves.predictions, script.predictions[:length]))
        and all(map(is_close, moves.labels, script.labels))
    )


def is_same_game(first: Record, second: Record) -> bool:
    """Returns whether `first` and `second` have the same moves, and both or neither forfeit."""
    has_same_ending = bool(first.outcome.forfeit) == bool(second.outcome.forfeit)
    has_same_length = len(first.moves.labels) == len(second.moves.labels)
    return has_same_ending and has_same_length and follows_script(first, second.moves)


class _PolicyBot(Bot):
    def __init__(self, policy: Policy) -> None:
        self.policy, self.script, self.is_on_script = policy, policy.script, True

    @cached_property
    def fallback(self) -> Any:
        if self.policy.fallback is None:
            return None
        seed = self.rng.getrandbits(128) if self.policy.seed is None else self.policy.seed
        return load_house_bot(self.policy.fallback).create_for_game(self.game, seed, {})

    def _get_scripted_move(self, column: Sequence[Any]) -> Any:
        """Returns this round's entry in `column`; None once the game has left the script."""
        index = self.game.round - 1
        return column[index] if self.is_on_script and index < len(column) else None

    def _check_script(self, matches: bool) -> None:
        self.is_on_script &= matches or self.policy.oblivious

    def _update_fallback(self, *moves: Any) -> None:
        if fallback := vars(self).get("fallback"):
            fallback.update(*moves)


class PolicyAdversary(_PolicyBot, Adversary):
    """Plays `policy` as the adversary."""

    x: Point = None
    expected_p: float | None = None
    is_label_forced = repeats_point = False

    def announce(self) -> Sequence[Point]:
        if announced := self.script.announced or (self.fallback and self.fallback.announce()):
            return list(announced)
        return self.game.random_announcement(self.rng)

    def pick(self) -> Point:
        if (x := self._get_scripted_move(self.script.points)) is not None:
            return x
        can_repeat = self.game.rules.announce != "sequence" and self.x is not None
        if can_repeat and (self.repeats_point or not self.fallback):
            return self.x
        return self.fallback.pick() if self.fallback else self.game.random_point(self.rng)

    def label(self, x: Point, p: float | None) -> float:
        legal_labels = self.game.legal_labels(x)
        self.is_label_forced = len(legal_labels) == 1
        self.expected_p = self._get_scripted_move(self.script.predictions)
        self._check_prediction(p)
        y: float | None = self._get_scripted_move(self.script.labels)
        if y is None:
            y = self.fallback.label(x, p) if self.fallback else legal_labels[0]
        return y

    def update(self, x: Point, p: float, y: float) -> None:
        self._check_prediction(p)
        # A mistake on a forced label eliminates no hypothesis, so the point is repeated.
        self.x, self.repeats_point = x, self.is_label_forced and abs(p - y) >= 0.5
        self._update_fallback(x, p, y)

    def _check_prediction(self, p: float | None) -> None:
        if p is not None and self.expected_p is not None:
            self._check_script(is_close(p, self.expected_p))


class PolicyLearner(_PolicyBot, Learner):
    """Plays `policy` as the learner."""

    def propose(self) -> Hypothesis:
        if (proposal := self._get_scripted_move(self.script.proposals)) is not None:
            return proposal
        if self.fallback:
            return self.fallback.propose()
        return self.game.hypothesis_class.version_space().hypothesis()

    def predict(self, x: Point) -> float:
        self._check_point(x, self.game.round - 1)
        p: float | None = self._get_scripted_move(self.script.predictions)
        if p is None:
            p = self.fallback.predict(x) if self.fallback else 0
        return p

    def update(self, x: Point, y: float) -> None:
        index = self.game.round - 2
        self._check_point(x, index)
        if index < len(self.script.labels):
            self._check_script(is_close(y, self.script.labels[index]))
        self._update_fallback(x, y)

    def _check_point(self, x: Point, index: int) -> None:
        if index < len(self.script.points):
            self._check_script(
                x == self.game.hypothesis_class.read_point(self.script.points[index])
            )
