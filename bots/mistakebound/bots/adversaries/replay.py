from collections.abc import Sequence
from itertools import chain, islice, repeat

from mistakebound.classes import EMPTY, Point
from mistakebound.common.errors import BadInput, IllegalMove
from mistakebound.game.arena import Arena
from mistakebound.game.label_constraints import create_label_constraint
from mistakebound.game.move_validation import read_announcement, read_label

from ..base import Adversary
from ..strategies.saved_games import SavedGame, read_saved_game


class Replay(Adversary):
    """Plays the examples in a JSON file: an audit's witness, a game, or a list of [x, y].

    Plays: every game. After the last example it repeats the witness's loop, if there is one, and
    otherwise labels the last point as the best hypothesis does.
    Guarantee: none.
    """

    def __init__(self, file: str) -> None:
        saved = read_saved_game(file)
        self.sample = _read_sample(file, saved, self.game.arena)
        is_loop = type(saved.loop) is int and 0 <= saved.loop < len(self.sample)
        self.loop: int | None = saved.loop if is_loop else None
        if self.game.rules.announce != "none":
            self.announced = _read_announced(file, saved, self.sample, self.game.arena)

    def announce(self) -> Sequence[Point]:
        return self.announced

    def _get_example(self) -> tuple[Point, float]:
        index, length = self.game.round - 1, len(self.sample)
        if index < length:
            return self.sample[index]
        if self.loop is not None and self.game.rules.announce != "sequence":
            return self.sample[self.loop + (index - length) % (length - self.loop)]
        x, y = self.sample[-1]
        if self.game.rules.announce == "sequence":
            x = self.announced[index]
        if not self.game.rules.realizable:
            y = round(self.game.hypothesis_class.evaluate(self.game.tally.erm()[0], x))
        return x, y

    def pick(self) -> Point:
        return self._get_example()[0]

    def label(self, x: Point, p: float | None) -> float:
        y = self._get_example()[1]
        return y if self.game.rules.agnostic or y in self.game.legal_labels(x) else 1 - y


def _read_sample(file: str, saved: SavedGame, arena: Arena) -> list[tuple[Point, float]]:
    if not saved.examples:
        raise BadInput(f"{file} holds no example to replay")
    sample, constraint = [], create_label_constraint(arena)
    for number, (x, y) in enumerate(saved.examples, 1):
        try:
            sample.append((arena.hypothesis_class.read_point(x), read_label(arena, y)))
            if (constraint := constraint.restrict(*sample[-1])) is EMPTY:
                raise IllegalMove(f"the label {y} is not legal after the examples before it")
        except IllegalMove as error:
            raise BadInput(f"{file}, example {number}: {error}") from None
    return sample


def _read_announced(
    file: str, saved: SavedGame, sample: list[tuple[Point, float]], arena: Arena
) -> Sequence[Point]:
    """Returns the file's announcement, or else the smallest one that allows its sample."""
    points = [x for x, _ in sample[: arena.rules.rounds]]
    sequence = list(islice(chain(points, repeat(points[-1])), arena.rules.rounds))
    is_sequence = arena.rules.announce == "sequence"
    default = sequence if is_sequence else list(dict.fromkeys(points))
    try:
        announced = read_announcement(arena, saved.announced or default)
    except IllegalMove as error:
        raise BadInput(f"{file}: {error}") from None
    if not ([*announced[: len(points)]] == points if is_sequence else {*points} <= {*announced}):
        raise BadInput(f"{file}: its examples are not the points that it announces")
    return announced
