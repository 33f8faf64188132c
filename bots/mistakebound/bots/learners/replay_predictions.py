from typing import Any, cast

from mistakebound.classes import Hypothesis, Point
from mistakebound.common.errors import BadInput, IllegalMove
from mistakebound.game.move_validation import read_prediction, read_proposal

from ..base import Learner
from ..game import Game
from ..strategies.saved_games import read_saved_game


class ReplayPredictions(Learner):
    """Makes the predictions in a JSON file: the witness of an adversary's audit, or a game.

    Plays: every game. After the last prediction it repeats that one.
    Guarantee: none.
    """

    def __init__(self, file: str) -> None:
        saved, is_proper = read_saved_game(file), self.game.rules.predictions == "proper"
        read_move = read_proposal if is_proper else read_prediction
        try:
            moves = saved.proposals if is_proper else saved.predictions
            self.moves = [read_move(self.game.arena, move) for move in moves]
        except IllegalMove as error:
            raise BadInput(f"{file}: {error}") from None
        if not self.moves:
            raise BadInput(f"{file} holds no {'hypothesis' if is_proper else 'prediction'}")

    @classmethod
    def supports(cls, game: Game) -> bool:
        return True

    def propose(self) -> Hypothesis:
        return self._get_move()

    def predict(self, x: Point) -> float:
        return cast(float, self._get_move())

    def _get_move(self) -> Any:
        return self.moves[min(self.game.round, len(self.moves)) - 1]
