"""Selects the result of a retrial: a forfeited game that is played again, alone.

Games in one process share its memory, and its crash or restart ends all of them. So a forfeit may
have been caused by another game.
"""

from collections.abc import Iterator
from typing import Any

from mistakebound.game.record import Record
from mistakebound.game.rules import Role


def select_record(original: Record, retrial: Record) -> Record:
    """Returns `retrial`, or the forfeited `original` if the offender was first to change a move.

    Otherwise a bot could forfeit on purpose, to play a game again differently.
    """
    assert original.outcome.forfeit
    pairs = zip(_list_moves(original), _list_moves(retrial), strict=False)
    for (role, original_move), (_, retrial_move) in pairs:
        if original_move != retrial_move:
            return original if role == original.outcome.forfeit.by else retrial
    return retrial


def _list_moves(record: Record) -> Iterator[tuple[Role, Any]]:
    moves = record.moves
    if moves.announced is not None:
        yield "adversary", moves.announced
    for x, p, y in zip(moves.points, moves.predictions, moves.labels, strict=True):
        yield from (("adversary", x), ("learner", p), ("adversary", y))
    if record.unfinished_point is not None:
        yield "adversary", record.unfinished_point
