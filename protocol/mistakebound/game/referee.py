"""The referee: one game as a state machine, with no I/O and no clock.

A round runs in one of three orders, after the announcement if there is one:

    label, probability    pick, predict, label
    hidden                pick, label, predict
    proper                propose, pick, label
"""

import math
from collections import Counter
from typing import Any, Final, Literal

from mistakebound.classes import EMPTY, Point
from mistakebound.common.errors import IllegalMove, InternalError, MistakeboundError, format_error
from mistakebound.common.formatting import format_value, pluralize

from . import move_validation as validation
from .arena import Arena
from .data_arena import DataArena
from .failures import BotFailure
from .label_constraints import create_label_constraint
from .record import Forfeit, Moves, Outcome, Participant, Record
from .rules import Role

MoveType = Literal["announce", "propose", "pick", "predict", "label"]
ANNOUNCE: Final = "announce"
PROPOSE: Final = "propose"
PICK: Final = "pick"
PREDICT: Final = "predict"
LABEL: Final = "label"

_ZERO, _ONE = 0, 1  # An identity test is the fastest check for the most common moves.

ROLE_BY_MOVE_TYPE: dict[MoveType | None, Role | None] = {
    ANNOUNCE: "adversary",
    PROPOSE: "learner",
    PICK: "adversary",
    PREDICT: "learner",
    LABEL: "adversary",
    None: None,
}


class OutOfTurnError(MistakeboundError):
    """The caller submitted a move when another was due. This is a bug in the engine, not a bot."""


class HypothesisClassError(InternalError):
    """The hypothesis class raised an error while it checked a move, so no bot is at fault."""


class Referee:
    """Enforces the rules of one game in `arena`.

    Each move method validates a bot's value and normalizes it. It raises IllegalMove if the value
    is illegal, and OutOfTurnError if the move is not `next_move`.
    """

    def __init__(self, arena: Arena) -> None:
        rules = arena.rules
        self.arena = arena
        self.announced: tuple[Point, ...] | None = None
        self.points: list[Point] = []
        self.predictions: list[Any] = []
        self.labels: list[Any] = []
        """The labels of the finished rounds. A hidden label is added after the prediction."""
        self.proposals: list[Any] = []
        self.forfeited: Forfeit | None = None

        self._has_open_predictions = rules.has_open_predictions
        self._first_move: MoveType = PROPOSE if rules.predictions == "proper" else PICK
        self._rounds = rules.rounds
        self._move_after_pick: MoveType = PREDICT if self._has_open_predictions else LABEL
        self._class = arena.hypothesis_class
        self._constraint = create_label_constraint(arena)
        self._x: Point = None
        self._hidden_label: float = 0
        self.next_move: MoveType | None = self._first_move if rules.announce == "none" else ANNOUNCE
        """The move that is due; None once the game is over."""

    @property
    def round(self) -> int:
        return len(self.labels) + 1

    def get_legal_labels(self) -> tuple[int, ...]:
        """Returns the labels that are legal for the current point."""
        return self._constraint.labels(self._x)

    def announce(self, points: Any) -> tuple[Point, ...]:
        """Records the adversary's announcement of `points`, and returns it normalized."""
        if self.next_move is not ANNOUNCE:
            raise OutOfTurnError(self.next_move)
        self.announced = validation.read_announcement(self.arena, points)
        self._announced_set = frozenset(self.announced)
        self.next_move = self._first_move
        return self.announced

    def propose(self, proposal: Any) -> None:
        """Records a proper learner's `proposal`: a hypothesis or a weight vector."""
        if self.next_move is not PROPOSE:
            raise OutOfTurnError(self.next_move)
        self.proposals.append(validation.read_proposal(self.arena, proposal))
        self.next_move = PICK

    def pick(self, x: Any) -> Point:
        """Records the adversary's point `x`, and returns it normalized."""
        if self.next_move is not PICK:
            raise OutOfTurnError(self.next_move)
        try:
            self._x = x = self._class.read_point(x)
        except IllegalMove:
            raise
        except Exception as error:
            raise HypothesisClassError(format_error(error)) from error
        if self.announced:
            self._check_announced(x, self.announced)
        self.points.append(x)
        self.next_move = self._move_after_pick
        return x

    def predict(self, move: Any) -> float:
        """Records the learner's prediction `move`, and returns it normalized."""
        if self.next_move is not PREDICT:
            raise OutOfTurnError(self.next_move)
        p = move if move is _ZERO or move is _ONE else validation.read_prediction(self.arena, move)
        self.predictions.append(p)
        if self._has_open_predictions:
            self.next_move = LABEL
        else:
            self.labels.append(self._hidden_label)
            self.next_move = self._first_move if len(self.labels) < self._rounds else None
        return p

    def label(self, move: Any) -> float:
        """Records the adversary's label `move`, and returns it normalized."""
        if self.next_move is not LABEL:
            raise OutOfTurnError(self.next_move)
        y = move if move is _ZERO or move is _ONE else validation.read_label(self.arena, move)
        try:
            constraint = self._constraint.restrict(self._x, y)
        except Exception as error:
            raise HypothesisClassError(format_error(error)) from error
        if constraint is EMPTY:
            raise self._create_label_error(y)
        self._constraint = constraint
        if not self._has_open_predictions:
            if self._first_move is PICK:
                self._hidden_label, self.next_move = y, PREDICT
                return y
            p = validation.compute_prediction(self.arena, self.proposals[-1], self._x)
            self.predictions.append(validation.read_prediction(self.arena, p))
        self.labels.append(y)
        self.next_move = self._first_move if len(self.labels) < self._rounds else None
        return y

    def forfeit(self, failure: BotFailure) -> None:
        """Ends the game as a forfeit, for `failure`, of the role whose move is due."""
        if (offender := ROLE_BY_MOVE_TYPE[self.next_move]) is None:
            raise OutOfTurnError(self.next_move)
        self.forfeited = Forfeit(offender, failure.add_prefix(f"round {self.round}"))
        self.stop()

    def stop(self) -> None:
        """Ends the game early. The record then holds the finished rounds only."""
        self.next_move = None
        self._x = self.points[-1] if len(self.points) > len(self.labels) else None
        for column in (self.points, self.predictions, self.proposals):
            del column[len(self.labels) :]

    def create_record(self, learner: Participant, adversary: Participant) -> Record:
        """Returns the record of the finished game between `learner` and `adversary`."""
        if self.next_move is not None:
            raise OutOfTurnError(self.next_move)
        rules, outcome = self.arena.rules, self._compute_outcome()
        moves = Moves(self.announced, self.points, self.predictions, self.labels, self.proposals)
        unfinished_point = self.forfeited and self._x
        return Record(self.arena.name, rules, learner, adversary, moves, outcome, unfinished_point)

    def _check_announced(self, x: Point, announced: tuple[Point, ...]) -> None:
        if self.arena.rules.announce == "sequence" and x != announced[self.round - 1]:
            actual, expected = format_value(x), format_value(announced[self.round - 1])
            raise IllegalMove(f"showed point {actual}, but announced {expected} for this round")
        if x not in self._announced_set:
            raise IllegalMove(f"point {format_value(x)} is not in the announced set")

    def _create_label_error(self, y: float) -> IllegalMove:
        reason = f"no hypothesis labels point {format_value(self._x)} with {y} after this sample"
        if lies := self.arena.rules.lies:
            reason += f" and errs at most {pluralize(lies, 'time')}"
        return IllegalMove(f"{reason}; the legal label is {1 - y}")

    def _compute_outcome(self) -> Outcome:
        if isinstance(self.arena, DataArena):
            return self.arena.compute_outcome(self.predictions, self.forfeited)
        rules, loss = self.arena.rules, self._compute_loss()
        regret = loss - self._compute_min_loss() if rules.agnostic or rules.lies else loss
        score = regret if rules.agnostic else loss
        if self.forfeited:
            score = rules.get_forfeit_score(self.forfeited.by)
        return Outcome(loss, regret, score, self.forfeited)

    def _compute_loss(self) -> float:
        rules = self.arena.rules
        if rules.predictions == "label":
            predictions, labels = bytearray(self.predictions), bytearray(self.labels)
            return (int.from_bytes(predictions) ^ int.from_bytes(labels)).bit_count()
        return math.fsum(map(rules.loss_function.evaluate, self.predictions, self.labels))

    def _compute_min_loss(self) -> float:
        counts = Counter(zip(self.points, self.labels, strict=True))
        examples = ((x, y, count) for (x, y), count in counts.items())
        return self._class.erm(examples, self.arena.rules.loss)[1]
