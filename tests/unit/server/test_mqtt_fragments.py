"""Messages that exceed a broker's packet size."""

import json

import pytest

from mistakebound.server.mqtt.fragments import Reassembler, get_fragment_topic, split_message


@pytest.mark.parametrize("order", [list, reversed])
def test_fragments_fit_and_are_joined_in_any_order(order):
    message = {"names": ['"\\Zoë\U0001f600' * 9] * 9}
    fragments, header = split_message(json.dumps(message, ensure_ascii=False).encode(), 200)
    messages = [(get_fragment_topic("a/b", i), part) for i, part in enumerate(fragments)]
    assert max(len(topic) + len(payload) for topic, payload in messages) <= 200
    reassembler = Reassembler()
    reassembler.add_message(get_fragment_topic("a/b", 1), {"digest": "stale", "text": ""})
    *incomplete, complete = (
        reassembler.add_message(topic, json.loads(payload))
        for topic, payload in order([*messages, ("a/b", header)])
    )
    assert not any(incomplete) and complete == ("a/b", message)
