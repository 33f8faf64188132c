"""Which errors of the in-process loop are forfeits."""

from random import Random

import pytest
from helpers.support import make_arena, make_factory

from mistakebound.bots import Adversary, Learner
from mistakebound.common.errors import InternalError
from mistakebound.engine.in_process_loop import play_in_process
from mistakebound.game.failures import FailureKind
from mistakebound.game.record import Participant
from mistakebound.game.referee import Referee

ARENA = make_arena("thresholds:7", rounds=3)


VALID_POINT = ARENA.hypothesis_class.random_point(Random(0))


def play_against_random(learner):
    factories = make_factory(learner), make_factory("random")
    return play_in_process(ARENA, factories, (Participant("a", "1", 0), Participant("b", "1", 1)))


@pytest.mark.parametrize(
    ("hooks", "kind"),
    [
        ({"predict": lambda self, x: 7}, FailureKind.ILLEGAL_MOVE),
        ({"predict": lambda self, x: 1 / 0}, FailureKind.CRASH),
        ({"predict": lambda self, x: 0, "update": lambda self, x, y: 1 / 0}, FailureKind.CRASH),
        ({"predict": lambda self, x: Referee(ARENA).label(0)}, FailureKind.CRASH),
    ],
)
def test_an_illegal_move_or_an_error_in_a_hook_is_a_forfeit(hooks, kind):
    forfeit = play_against_random(type("Failing", (Learner,), hooks)).outcome.forfeit
    assert (forfeit.by, forfeit.failure.kind) == ("learner", kind)


@pytest.mark.parametrize("method", ["read_point", "restrict"])
def test_an_error_in_the_hypothesis_class_is_no_forfeit(monkeypatch, method):
    hypothesis_class = ARENA.hypothesis_class
    owner = hypothesis_class if method == "read_point" else hypothesis_class.version_space()
    monkeypatch.setattr(type(owner), method, lambda *_: 1 / 0)
    hooks = {"pick": lambda self: VALID_POINT, "label": lambda self, x, p: 0}
    adversary = make_factory(type("Constant", (Adversary,), hooks))
    learner = make_factory(type("Zero", (Learner,), {"predict": lambda self, x: 0}))
    with pytest.raises(InternalError, match="ZeroDivisionError"):
        play_in_process(ARENA, (learner, adversary), (Participant("a", "1", 0),) * 2)


def test_an_exception_that_is_its_own_cause_is_a_crash():
    def predict(self, x):
        error = ValueError()
        raise error from error

    forfeit = play_against_random(type("Cyclic", (Learner,), {"predict": predict})).outcome.forfeit
    assert forfeit.failure.kind is FailureKind.CRASH
