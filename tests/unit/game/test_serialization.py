"""The stored and wire forms of rules, clocks and records do not depend on the Python fields."""

import zlib
from dataclasses import dataclass

import pytest
from pydantic import Field
from pydantic_core import to_json

from mistakebound.classes import load_class
from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena
from mistakebound.game.record import Moves
from mistakebound.game.rules import Clock, Rules
from mistakebound.protocol.arena_serialization import serialize_arena
from mistakebound.protocol.table_serialization import compute_table_fingerprint, serialize_table

VALUES = {"class": "thresholds:7", "rounds": 4}
RULES_JSON = (
    '{"class":"thresholds:7","rounds":4,"lies":0,"agnostic":false,"predictions":"label",'
    '"announce":"none","labels":"binary","loss":"absolute"}'
)


class FutureRules(Rules):
    feedback_delay: int = Field(default=0, alias="delay")


class FutureClock(Clock):
    increment: float = 0


def list_serialized_forms(rules):
    """Returns the two fingerprints of an arena with `rules`, its message, and the stored rules."""
    arena = Arena.create(load_class(rules.spec), rules)
    return [
        arena.fingerprint,
        compute_table_fingerprint(rules, serialize_table(arena.hypothesis_class)),
        to_json(serialize_arena(arena)),
        rules.model_dump_json(),
        rules.as_json(),
        rules.omit_defaults(),
    ]


def test_released_keys_are_written_in_order_even_at_their_defaults():
    assert Rules.from_json(VALUES).model_dump_json() == RULES_JSON
    assert Clock().model_dump_json() == '{"startup":20.0,"move":1.0,"bank":5.0,"reconnect":10.0}'


@pytest.mark.parametrize("extra", [{}, {"delay": 0}])
def test_a_new_rule_at_its_default_changes_no_fingerprint_and_no_message(extra):
    expected = list_serialized_forms(Rules.from_json(VALUES))
    assert list_serialized_forms(FutureRules.from_json(VALUES | extra)) == expected


def test_a_new_rule_with_another_value_changes_every_form_and_is_read_back():
    rules = FutureRules.from_json(VALUES | {"delay": 2})
    old_forms = list_serialized_forms(Rules.from_json(VALUES))
    assert all(new != old for new, old in zip(list_serialized_forms(rules), old_forms, strict=True))
    assert rules.model_dump_json() == RULES_JSON[:-1] + ',"delay":2}'
    assert FutureRules.from_json(rules.as_json()) == rules


def test_a_new_clock_setting_is_written_only_if_it_is_not_the_default():
    assert to_json({"clock": FutureClock()}) == to_json({"clock": Clock()})
    assert FutureClock(increment=0.5).as_json() == Clock().as_json() | {"increment": 0.5}


def test_the_response_schema_lists_the_keys():
    keys = tuple(Rules.model_json_schema(mode="serialization")["properties"])
    assert keys == (*Rules.RELEASED_KEYS, "dataset")


def test_a_new_field_does_not_change_the_stored_moves():
    @dataclass(slots=True)
    class FutureMoves(Moves):
        seconds: float = 0

    packed = FutureMoves(None, [3], [0], [1], []).to_bytes()
    expected = b'{"announced":null,"points":[3],"predictions":[0],"labels":[1],"proposals":[]}'
    assert zlib.decompress(packed) == expected
    assert Moves.from_bytes(packed) == Moves(None, [3], [0], [1], [])


@pytest.mark.parametrize(
    "packed", [b"", *map(zlib.compress, [b"{", b"[]", b"1", b'{"points":[]}'])]
)
def test_corrupt_moves_are_rejected(packed):
    with pytest.raises(BadInput, match="its moves are damaged"):
        Moves.from_bytes(packed)
