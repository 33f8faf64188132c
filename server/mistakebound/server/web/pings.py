"""Lets the application send a websocket ping and receive its pong, which ASGI does not support."""

import os
from collections.abc import Callable

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame
from websockets.http11 import Request
from websockets.protocol import State

STATE_KEY = "pinger"


class PingingProtocol(WebSocketsSansIOProtocol):
    """Exposes itself as `scope["state"][STATE_KEY]` of its connection."""

    _ping_payload: bytes | None = None
    _on_pong: Callable[[], None]

    def handle_connect(self, event: Request) -> None:
        self.app_state = self.app_state | {STATE_KEY: self}
        super().handle_connect(event)

    def send_ping(self, on_pong: Callable[[], None]) -> None:
        """Sends a ping. Only the latest one calls `on_pong`, as a client may skip earlier ones."""
        if self.conn.state is State.OPEN and not self.transport.is_closing():
            self._ping_payload, self._on_pong = os.urandom(4), on_pong
            self.conn.send_ping(self._ping_payload)
            self.transport.write(b"".join(self.conn.data_to_send()))

    def handle_pong(self, event: Frame) -> None:
        if event.data == self._ping_payload:
            self._ping_payload = None
            self._on_pong()
