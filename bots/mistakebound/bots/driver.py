"""Calls one bot's hooks through one game, with no referee and no opponent.

It serves the message dispatcher, and so the search; prequential evaluation; and online-to-batch
conversion.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from mistakebound.classes import Hypothesis, Point
from mistakebound.game import move_validation

from .game import Game


class BotDriver:
    """Requests moves from `bot`, and appends each finished round to its `game`.

    A move method returns the normalized move, or raises IllegalMove if the move is malformed.
    An exception from a hook propagates.
    """

    def __init__(self, game: Game, bot: Any = None) -> None:
        self.game, self.bot, self.arena = game, bot, game.arena

    def announce(self) -> Sequence[Point]:
        """Returns the adversary's announcement, and stores it in the game."""
        self.game.announced = move_validation.read_announcement(self.arena, self.bot.announce())
        return self.game.announced

    def propose(self) -> Hypothesis:
        """Returns the learner's hypothesis, or its weights."""
        return move_validation.read_proposal(self.arena, self.bot.propose())

    def predict(self, x: Point) -> float:
        """Returns the learner's prediction for the point `x`."""
        return move_validation.read_prediction(self.arena, self.bot.predict(x))

    def predict_properly(self, x: Point) -> float:
        """Returns the prediction that the learner's proposal makes for the point `x`."""
        p = self.game.evaluate_proposal(self.propose(), x)
        return move_validation.read_prediction(self.arena, p)

    def pick(self) -> Point:
        """Returns the adversary's next point."""
        return self.arena.hypothesis_class.read_point(self.bot.pick())

    def label(self, x: Point, p: float | None) -> float:
        """Returns the adversary's label for the point `x`, given the prediction `p`."""
        return move_validation.read_label(self.arena, self.bot.label(x, p))

    def finish_round(self, x: Point, y: float, p: float | None = None) -> None:
        """Adds the example (`x`, `y`) and calls `update`. Only an adversary is passed `p`."""
        self.game._points.append(x)
        self.game._labels.append(y)
        if self.bot.role == "learner":
            self.bot.update(x, y)
        else:
            self.bot.update(x, p, y)

    def iterate_sample(self, labels: Sequence[float]) -> Iterator[Point]:
        """Yields the point of each round, and then reveals its label from `labels` to the learner.

        The game must have been created with all of its points, and an empty list of labels.
        """
        bot, points, revealed_labels = self.bot, self.game._points, self.game._labels
        for index, y in enumerate(labels):
            yield (x := points[index])
            revealed_labels.append(y)
            bot.update(x, y)
