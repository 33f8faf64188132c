"""A TCP relay on loopback that can delay, pause and drop its connections."""

import socket
import threading
import time
from contextlib import contextmanager, suppress


class Relay:
    """Forwards each connection on `listener` to `target_port`."""

    def __init__(self, listener, target_port):
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.delay_seconds, self.connection_count = 0, 0
        self._target_port, self._socket_pairs, self._silenced_sockets = target_port, [], set()
        self._resume_times = {"up": 0, "down": 0}
        threading.Thread(target=self._accept_connections, args=[listener], daemon=True).start()

    def hold(self, seconds, directions=("up", "down")):
        """Pauses forwarding for `seconds` in `directions`. "up" is from the bot to the server."""
        self._resume_times |= dict.fromkeys(directions, time.monotonic() + seconds)

    def drop(self):
        """Shuts down every connection, so that both peers read EOF."""
        for endpoint in [endpoint for pair in self._socket_pairs for endpoint in pair]:
            with suppress(OSError):
                endpoint.shutdown(socket.SHUT_RDWR)

    def silence(self):
        """Discards all further data of existing connections, without closing them."""
        self._silenced_sockets |= {endpoint for pair in self._socket_pairs for endpoint in pair}

    def close(self):
        """Closes every socket."""
        self.drop()
        for endpoint in [endpoint for pair in self._socket_pairs for endpoint in pair]:
            endpoint.close()

    def _accept_connections(self, listener):
        with suppress(OSError):
            while True:
                client = listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self._target_port))
                self._socket_pairs.append((client, server))
                self.connection_count += 1
                for arguments in [(client, server, "up"), (server, client, "down")]:
                    arguments[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._forward_data, args=arguments, daemon=True).start()

    def _forward_data(self, source, target, direction):
        with suppress(OSError):
            while data := source.recv(2**16):
                time.sleep(self.delay_seconds)
                while time.monotonic() < self._resume_times[direction]:
                    time.sleep(0.01)
                if source not in self._silenced_sockets:
                    target.sendall(data)
        with suppress(OSError):
            if source not in self._silenced_sockets:
                target.shutdown(socket.SHUT_RDWR)


@contextmanager
def open_relay(server):
    """Yields a Relay to `server`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Relay(listener, int(server.port))
        try:
            yield relay
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            relay.close()
