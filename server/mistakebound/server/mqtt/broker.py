"""An MQTT broker's address: mqtt[s]://[user[:password]@]host[:port][/prefix]."""

import logging
import os
import re
import socket
import ssl
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import aiomqtt

from mistakebound.common.errors import BadInput

_SILENT_LOGGER = logging.Logger("mqtt", logging.CRITICAL)  # Callers report each failure once.
_PROBE_TIMEOUT_SECONDS = 5


class _LimitProbe(aiomqtt.Client):
    """Reads a property of CONNACK, which aiomqtt discards."""

    max_packet_bytes = 2**28
    """MQTT's own limit, unless the broker announces one."""

    def _on_connect(self, *arguments: Any, **options: Any) -> None:
        properties = arguments[-1]
        self.max_packet_bytes = getattr(properties, "MaximumPacketSize", self.max_packet_bytes)
        super()._on_connect(*arguments, **options)


class Broker:
    """The broker at `url`. Raises BadInput if `url` is malformed."""

    def __init__(self, url: str) -> None:
        try:
            self._parts = parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            self._port = parts.port or {"mqtt": 1883, "mqtts": 8883}[parts.scheme]
            if not parts.hostname or parts.scheme not in ("mqtt", "mqtts") or parts.fragment:
                raise ValueError
        except (ValueError, KeyError):
            raise BadInput("a broker's address looks like mqtts://user@host:8883/prefix") from None
        self._prefix = parts.path.strip("/") or "mistakebound"
        if not re.fullmatch(r"[\w./-]{1,200}", self._prefix):
            raise BadInput("the prefix of the topics may hold only letters, digits and _./-")

    def __str__(self) -> str:
        """Returns the URL without its credentials."""
        return f"{self._parts.scheme}://{self._parts.hostname}:{self._port}/{self._prefix}"

    def get_topic(self, name: str) -> str:
        """Returns the topic `name` below the URL's prefix."""
        return f"{self._prefix}/{name}"

    def create_client(self, will: aiomqtt.Will | None = None) -> aiomqtt.Client:
        """Returns an unconnected client. The broker publishes `will` if it loses the client."""
        return aiomqtt.Client(**self._get_client_options(), will=will)

    async def fetch_max_packet_bytes(self) -> int:
        """Returns the packet size above which the broker disconnects. Only MQTT 5 announces it."""
        options, version = self._get_client_options(), aiomqtt.ProtocolVersion.V5
        probe = _LimitProbe(**options, protocol=version, timeout=_PROBE_TIMEOUT_SECONDS)
        with suppress(aiomqtt.MqttError):
            async with probe:
                pass
        return probe.max_packet_bytes

    def _get_client_options(self) -> dict[str, Any]:
        parts = self._parts
        password = parts.password and unquote(parts.password)
        return {
            "hostname": str(parts.hostname),
            "port": self._port,
            "username": parts.username and unquote(parts.username),
            "password": password or os.environ.get("MISTAKEBOUND_MQTT_PASSWORD"),
            "tls_context": ssl.create_default_context() if parts.scheme == "mqtts" else None,
            "keepalive": 15,
            "logger": _SILENT_LOGGER,
            "max_queued_incoming_messages": 10_000,
            "socket_options": [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        }
