"""The names under which a client opts into newer rules."""

import pytest

from mistakebound.game.extensions import list_known_extensions, list_required_extensions
from mistakebound.game.rules import Rules


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({"labels": "real", "loss": "square", "predictions": "proper", "announce": "set"}, []),
        ({"loss": "pinball:0.25"}, ["loss=pinball"]),
        ({"loss": "log", "dataset": True}, ["loss=log", "dataset"]),
        ({"labels": "unbounded", "dataset": True}, ["labels=unbounded", "dataset"]),
    ],
)
def test_only_rules_that_the_first_clients_reject_need_an_extension(rules, expected):
    rules = Rules.from_json({"class": "experts:2", "agnostic": True, **rules})
    assert list_required_extensions(rules) == expected
    assert set(expected) <= set(list_known_extensions())
