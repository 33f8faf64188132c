"""A blocking websocket client that detects an unresponsive server.

A bot never computes and waits at once, so this runs the sans-I/O core of `websockets` directly on
a socket. That library's asyncio and threaded clients each reduce throughput by a fifth or more.
"""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from time import monotonic

from websockets.client import ClientProtocol
from websockets.frames import DATA_OPCODES, Frame
from websockets.protocol import State
from websockets.uri import parse_uri

_POLL_SECONDS, _PINGS_PER_TIMEOUT, _READ_BYTES = 0.05, 3, 2**16


class Connection(AbstractContextManager["Connection"]):
    """A websocket to `url`, which fails after `timeout` seconds with no data or pong.

    Raises OSError if the connection is lost, or WebSocketException if the handshake is rejected.
    """

    def __init__(self, url: str, timeout: float) -> None:
        self.timeout, self._empty_poll_count, uri = timeout, 0, parse_uri(url)
        self._protocol = ClientProtocol(uri, max_size=None)
        self._socket = socket.create_connection((uri.host, uri.port), timeout)
        self._lock, self._closed = threading.Lock(), threading.Event()
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if uri.secure:
                context = ssl.create_default_context()
                self._socket = context.wrap_socket(self._socket, server_hostname=uri.host)
            self._socket.settimeout(_POLL_SECONDS)
            self._protocol.send_request(self._protocol.connect())
            self._flush()
            while self._protocol.state is State.CONNECTING:
                self._poll_socket()
        except BaseException:
            self._socket.close()
            raise
        threading.Thread(target=self._answer_pings, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._socket.close()

    def send(self, text: bytes) -> None:
        """Sends the UTF-8 `text` as one message."""
        with self._lock:
            if self._protocol.state is State.OPEN:  # Otherwise the next read raises.
                self._protocol.send_text(text)
                self._flush()

    def receive_texts(self) -> Iterator[bytes | None]:
        """Yields each message, and None after each poll that receives nothing."""
        fragments = []
        while True:
            with self._lock:
                if not (events := self._protocol.events_received()):
                    self._poll_socket()
                    events = self._protocol.events_received()
            if not events:
                yield None
            for event in events:
                if isinstance(event, Frame) and event.opcode in DATA_OPCODES:
                    fragments.append(event.data)
                    if event.fin:
                        yield b"".join(fragments)
                        fragments = []

    def _poll_socket(self) -> None:
        """Counts empty polls, not seconds, so that the bot's computation causes no timeout."""
        try:
            is_closing = self._protocol.close_expected()
            self._feed_data(b"" if is_closing else self._socket.recv(_READ_BYTES))
        except TimeoutError:
            self._empty_poll_count += 1
            max_polls = int(self.timeout / _POLL_SECONDS)
            if self._empty_poll_count > max_polls:
                raise TimeoutError(f"the server was silent for {self.timeout:.2g} s") from None
            is_ping_due = not self._empty_poll_count % max(1, max_polls // _PINGS_PER_TIMEOUT)
            if is_ping_due and self._protocol.state is State.OPEN:
                self._protocol.send_ping(b"")
                self._flush()

    def _answer_pings(self) -> None:
        """Answers pings while the bot computes, so that the server sees a live connection."""
        with suppress(OSError, ValueError):  # The main thread's next read fails too.
            while not self._closed.wait(_POLL_SECONDS):
                if self._lock.acquire(blocking=False):
                    try:
                        self._read_available()
                    finally:
                        self._lock.release()

    def _read_available(self) -> None:
        self._socket.settimeout(0)
        try:
            data = self._socket.recv(_READ_BYTES)
        except (BlockingIOError, ssl.SSLWantReadError):
            return
        finally:
            self._socket.settimeout(_POLL_SECONDS)
        self._feed_data(data)

    def _feed_data(self, data: bytes) -> None:
        if not data:
            raise ConnectionResetError("the server closed the connection")
        self._empty_poll_count = 0
        self._protocol.receive_data(data)
        if self._protocol.handshake_exc:
            raise self._protocol.handshake_exc
        self._flush()  # Answers a ping or a close.

    def _flush(self) -> None:
        for data in self._protocol.data_to_send():
            unsent, deadline = memoryview(data), monotonic() + self.timeout
            while unsent:
                try:
                    unsent = unsent[self._socket.send(unsent) :]
                    deadline = monotonic() + self.timeout
                except TimeoutError:
                    if monotonic() > deadline:
                        raise ConnectionResetError("the server stopped reading") from None
