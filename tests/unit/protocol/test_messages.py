import json

from helpers.support import ROOT
from hypothesis import given
from hypothesis import strategies as st

from mistakebound.game import seeds
from mistakebound.protocol.messages import parse_frame, schema

VALID_MESSAGE = {"type": "predict", "game": 1, "round": 2, "p": 1}


def test_the_published_schema_matches_the_models():
    assert json.loads((ROOT / "docs" / "protocol.schema.json").read_text()) == schema()


def test_a_malformed_message_does_not_affect_the_rest_of_its_frame():
    first, invalid, last = parse_frame(
        json.dumps([VALID_MESSAGE, {"type": "predict", "game": "1"}, VALID_MESSAGE])
    )
    assert first == last == VALID_MESSAGE
    assert invalid.error["code"] == "malformed"
    assert invalid.error["message"].startswith("predict.game")


@given(st.integers(0, 2**128))
def test_a_seed_survives_a_json_round_trip(seed):
    assert (
        seeds.parse_seed(
            json.loads(json.dumps(seeds.seed_to_json(seed)), parse_int=round_to_double)
        )
        == seed
    )


def round_to_double(text):
    """Parses the JSON integer `text` as JavaScript does."""
    return int(float(text))
