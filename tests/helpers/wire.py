"""A minimal websocket client that does not use the SDK."""

import json
from contextlib import contextmanager

import jsonschema
from websockets.sync.client import connect

from helpers.support import ROOT

SCHEMA = json.loads((ROOT / "docs" / "protocol.schema.json").read_text())
FROM_SERVER = jsonschema.Draft202012Validator(SCHEMA | {"anyOf": [{"$ref": "#/$defs/FromServer"}]})
HELLO = {"type": "hello", "protocol": 1, "name": "raw", "version": "1", "role": "learner"}


def make_reply(request, **move):
    """Returns the reply to `request` that has the fields `move`."""
    return {key: request[key] for key in ("type", "game", "round")} | move


class RawClient:
    """A client that validates every message from the server against the published schema."""

    def __init__(self, socket):
        self.socket, self.inbox = socket, []

    def send(self, message):
        """Sends `message` as one JSON frame."""
        self.socket.send(json.dumps(message))

    def receive(self, *message_types):
        """Returns the next message that has one of `message_types`, and discards the others."""
        while True:
            if not self.inbox:
                frame = json.loads(self.socket.recv(timeout=30))
                self.inbox = frame if isinstance(frame, list) else [frame]
            FROM_SERVER.validate(message := self.inbox.pop(0))
            if message["type"] in message_types:
                return message

    def reply(self, request, **move):
        """Answers `request` with the fields `move`."""
        self.send(make_reply(request, **move))

    def finish_game(self):
        """Predicts 0 until the game ends, and returns the `end` message."""
        while (message := self.receive("predict", "end"))["type"] == "predict":
            self.reply(message, p=0)
        return message


@contextmanager
def connect_raw_client(server, **hello):
    """Yields a RawClient that has sent `server` a hello, with `hello` overriding the defaults."""
    with connect(server.websocket, proxy=None) as socket:
        client = RawClient(socket)
        client.send(HELLO | hello)
        yield client
