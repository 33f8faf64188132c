"""The solved position from which `minimax` and `optimal` start."""

from mistakebound.solver import find_announcement, get_initial_position
from mistakebound.solver.positions import Position

from ..game import Game


def find_start_position(game: Game) -> Position | None:
    """Returns the position before round 1 of `game`; None if it is beyond the solver's limits.

    Before the points of an announced game are known, it assumes the best announcement.
    """
    is_announced = game.rules.announce != "none"
    points = game.announced or (find_announcement(game.arena) if is_announced else None)
    return get_initial_position(game.arena, points)
