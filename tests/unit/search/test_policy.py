"""Policies: their stored form, and how they follow a script."""

import pytest
from helpers.support import make_arena, play_game

from mistakebound.game.record import Moves
from mistakebound.search.policy import Policy, follows_script

STORED = (
    b'{"script":{"announced":null,"points":[0,6],"predictions":[0,0],"labels":[1,1],'
    b'"proposals":[]},"fallback":"optimal","oblivious":false,"seed":0}'
)
SCRIPT = Moves(None, [0, 6], [0, 0], [1, 1], [])


def test_the_stored_form_is_stable():
    policy = Policy(SCRIPT, "optimal", seed=0)
    assert policy.serialize() == STORED
    assert Policy.deserialize(STORED) == policy


@pytest.mark.parametrize("oblivious", [False, True])
def test_only_an_oblivious_policy_stays_on_a_script_that_the_learner_leaves(oblivious):
    adversary = Policy(SCRIPT, "optimal", oblivious).create_bot_factory("adversary")
    record = play_game("halving", adversary, make_arena("thresholds:7", rounds=2))
    assert not follows_script(record, SCRIPT)
    assert (list(record.moves.points) == SCRIPT.points) == oblivious
