"""Parses randomly generated frames."""

import json

from hypothesis import given
from hypothesis import strategies as st

from mistakebound.protocol.messages import RequestRejectedError, parse_frame

VALID_MESSAGE = {"type": "predict", "game": 1, "round": 2, "p": 1}


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["label", "hello"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from([*VALID_MESSAGE, "y"]), inner),
)


@given(st.binary() | JSON_VALUES.map(json.dumps) | st.just("[" * 100_000))
def test_any_frame_parses_to_messages_or_errors(frame):
    assert all(
        isinstance(item, RequestRejectedError) or "type" in item for item in parse_frame(frame)
    )
