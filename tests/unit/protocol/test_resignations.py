import json

import pytest

from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.protocol.messages import parse_frame
from mistakebound.protocol.resignations import create_resignation, parse_resignation


def receive_resignation(message):
    (parsed,) = parse_frame(json.dumps({"type": "resign", "game": 1, "round": 2} | message))
    return parse_resignation(parsed)


@pytest.mark.parametrize(
    "failure",
    [
        BotFailure(FailureKind.ILLEGAL_MOVE, "the prediction is 7"),
        BotFailure(FailureKind.CRASH, "secret", {}, "ModuleNotFoundError", "torch"),
    ],
)
def test_a_bots_failure_crosses_the_wire_unchanged(failure):
    assert receive_resignation(create_resignation(failure)) == failure


@pytest.mark.parametrize(
    ("message", "public_reason"),
    [
        ({"kind": "crash", "reason": "KeyError: secret"}, "round 2: crashed"),
        ({"reason": "crashed with KeyError: secret"}, "round 2: crashed"),
        ({"reason": "I give up"}, "I give up"),
    ],
)
def test_only_the_reason_of_a_crash_is_private(message, public_reason):
    assert receive_resignation(message).redact(2).reason == public_reason


def test_a_bot_cannot_claim_a_timeout():
    assert receive_resignation({"reason": "slow", "limits": {"move": 0}}).limits == {}
