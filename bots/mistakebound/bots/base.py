"""The base classes of bots, with the hooks that a game calls."""

from collections.abc import Sequence
from functools import cached_property
from inspect import Signature, signature
from random import Random
from typing import Any, ClassVar, Self

import numpy as np

from mistakebound.classes import Hypothesis, Point
from mistakebound.classes.dataset_forecasters import DatasetForecasters
from mistakebound.game.rules import Role

from .game import Game


class Bot:
    """The base of Learner and Adversary.

    Each game creates a new instance, and passes the parameters in the bot's spec to `__init__`.

    Attributes:
        game: The rules and the sample so far. It is set before `__init__` runs.
    """

    role: ClassVar[Role]
    game: Game
    __seed: int

    @classmethod
    def create_for_game(cls, game: Game, seed: int, parameters: dict[str, Any]) -> Self:
        """Returns an instance whose `start` hook has run.

        Args:
            game: The game that the instance plays.
            seed: The seed of `rng`.
            parameters: The keyword arguments for `__init__`, which can use `game` and `rng`.
        """
        bot = object.__new__(cls)
        object.__setattr__(bot, "game", game)  # The class may be a frozen dataclass.
        object.__setattr__(bot, "_Bot__seed", seed)
        bot.__init__(**parameters)  # type: ignore[misc]
        bot.start()
        return bot

    def create_fallback_bot(self, *bot_classes: type["Bot"]) -> Any:
        """Returns a bot to delegate moves to: the first of `bot_classes` that supports the game."""
        bot_class = next(bot_class for bot_class in bot_classes if bot_class.supports(self.game))
        return bot_class.create_for_game(self.game, self.__seed + 1, {})

    @cached_property
    def rng(self) -> Random:
        """The bot's own random generator, which is seeded for each game."""
        self.game.record_read("random")
        return Random(self.__seed)

    @cached_property
    def numpy_rng(self) -> "np.random.Generator":
        """The bot's own NumPy generator, which is seeded from `rng`."""
        return np.random.default_rng(self.rng.getrandbits(128))

    @classmethod
    def supports(cls, game: Game) -> bool:
        """Returns whether the bot enters the arena of `game`. Called before any game starts."""
        return True

    @classmethod
    def is_default(cls, game: Game) -> bool:
        """Returns whether a house bot joins the arena of `game` without being named.

        On a dataset of forecasts, only those whose play does not depend on its units do.
        """
        return not isinstance(game.hypothesis_class, DatasetForecasters)

    @classmethod
    def is_heuristic(cls, game: Game) -> bool:
        """Returns whether a house bot falls back to a heuristic, as `game` cannot be solved."""
        return False

    def start(self) -> None:
        """Called before the bot's first move."""

    def guarantee(self) -> float | None:
        """Returns a proven bound on the score of this game against any opponent, or None.

        It is an upper bound for a learner, and a lower bound for an adversary.
        """
        return None


def get_constructor_signature(bot_class: type[Bot]) -> Signature:
    """Returns the signature of `bot_class`. Skips the slow inspection if it has no `__init__`."""
    return Signature() if bot_class.__init__ is object.__init__ else signature(bot_class)


class Learner(Bot):
    """A bot that predicts labels.

    Define `predict` or `propose`. Only a learner with `propose` plays arenas whose predictions are
    proper.
    """

    role = "learner"

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.predictions != "proper" or cls.propose is not Learner.propose

    def regret_bound(self, rounds: int) -> float | None:
        """Returns a proven bound on the regret after `rounds`, or None. `compare` plots it."""
        return None

    def guarantee(self) -> float | None:
        bound = self.regret_bound(self.game.rules.rounds)
        return None if bound is None else self.game.rules.lies + bound

    def predict(self, x: Point) -> float:
        """Returns the predicted label of the point `x`, or the probability that it is 1."""
        return self.game.evaluate_proposal(self.propose(), x)

    def propose(self) -> Hypothesis:
        """Returns a hypothesis, before the point is revealed.

        For experts and tables it may instead return one weight for each hypothesis.
        """
        raise NotImplementedError("this learner has no propose()")

    def update(self, x: Point, y: float) -> None:
        """Called after each round, with its point `x` and its label `y`."""


class Adversary(Bot):
    """A bot that chooses points and labels.

    Define `pick` and `label`. Only an adversary with `announce` plays arenas whose points are
    announced.
    """

    role = "adversary"

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.announce == "none" or cls.announce is not Adversary.announce

    def announce(self) -> Sequence[Point]:
        """Returns the set or the sequence of points that the game will use."""
        raise NotImplementedError("this adversary has no announce()")

    def pick(self) -> Point:
        """Returns the point for this round."""
        raise NotImplementedError("this adversary has no pick()")

    def label(self, x: Point, p: float | None) -> float:
        """Returns the label of the point `x`. The prediction `p` is None if the rules hide it."""
        raise NotImplementedError("this adversary has no label()")

    def update(self, x: Point, p: float, y: float) -> None:
        """Called after each round, with its point `x`, prediction `p` and label `y`."""
