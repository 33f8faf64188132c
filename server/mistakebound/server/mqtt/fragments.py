"""Splits a JSON message that exceeds a broker's packet size, and joins it again.

Fragment N of TOPIC goes to `fragments/N/TOPIC` as {"digest", "text"}. TOPIC itself then gets
the header {"digest", "fragments": COUNT}.
"""

import json
from collections import defaultdict
from typing import Any

from pydantic_core import to_json

from mistakebound.common.digests import compute_digest

_ENVELOPE_BYTES = 64
"""The JSON around a fragment's text, and the prefix of its topic."""


def get_fragment_topic(topic: str, index: int) -> str:
    """Returns the topic of fragment `index` of a message on `topic`."""
    return f"fragments/{index}/{topic}"


def split_message(payload: bytes, max_bytes: int) -> tuple[list[bytes], bytes]:
    """Returns the fragments and the header of `payload`; or none and itself, within `max_bytes`."""
    if len(payload) <= max_bytes:
        return [], payload
    text, digest = json.dumps(json.loads(payload), separators=(",", ":")), compute_digest(payload)
    length = max(1, (max_bytes - _ENVELOPE_BYTES) // 2)  # Escaping at most doubles ASCII JSON.
    chunks = (text[start : start + length] for start in range(0, len(text), length))
    fragments = [to_json({"digest": digest, "text": chunk}) for chunk in chunks]
    return fragments, to_json({"digest": digest, "fragments": len(fragments)})


class Reassembler:
    """Joins a header and its fragments. Retained messages can arrive in any order."""

    def __init__(self) -> None:
        self._headers: dict[str, Any] = {}
        self._fragments: defaultdict[str, dict[int, Any]] = defaultdict(dict)

    def add_message(self, topic: str, message: Any) -> tuple[str, Any] | None:
        """Returns the topic and the whole message, if `message` on `topic` is or completes one."""
        if topic.startswith("fragments/"):
            _, index, topic = topic.split("/", 2)
            self._fragments[topic][int(index)] = message
        elif "fragments" in message:
            self._headers[topic] = message
        else:
            self._headers.pop(topic, None)
            return topic, message
        if not (header := self._headers.get(topic)):
            return None
        texts = []
        for position in range(header["fragments"]):
            fragment = self._fragments[topic].get(position)
            if not fragment or fragment["digest"] != header["digest"]:
                return None
            texts.append(fragment["text"])
        del self._headers[topic], self._fragments[topic]
        return topic, json.loads("".join(texts))
