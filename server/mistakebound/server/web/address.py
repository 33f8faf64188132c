"""The address that a server listens on, and the checks of a request that depend on it."""

import re
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from mistakebound.bots.client.urls import is_loopback
from mistakebound.common.errors import BadInput

from ..access.authentication import ConnectionSecurity

_PROXY_HEADERS = (
    "forwarded",
    "x-forwarded-for",
    "x-forwarded-proto",
    "x-forwarded-host",
    "x-real-ip",
)


@dataclass(frozen=True)
class ServerAddress:
    """A `host` and `port`. Off loopback it needs a TLS `certificate` and `key`, or a `proxy`."""

    host: str
    port: int
    certificate: Path | None = None
    key: Path | None = None
    proxy: str | None = None
    """The public address of a proxy that adds TLS."""

    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.key):
            raise BadInput("--tls-cert and --tls-key must be given together")
        if self.proxy and not re.fullmatch(r"https://[^/?#@\s]+[^?#\s]*", self.proxy):
            raise BadInput("--proxy is the proxy's public address, as in https://bots.example.org")
        if not (is_loopback(self.host) or self.certificate or self.proxy):
            raise BadInput(
                f"on {self.host}, tokens would cross the network in the clear; "
                "give --tls-cert and --tls-key, or --proxy"
            )

    @property
    def is_local_only(self) -> bool:
        """Whether only this machine can reach the server."""
        return is_loopback(self.host) and not self.proxy

    @property
    def _scheme(self) -> str:
        return "https" if self.certificate else "http"

    def format_url(self, port: int) -> str:
        """Returns the public URL, given the `port` that was bound."""
        host = socket.gethostname() if self.host in ("0.0.0.0", "::", "") else self.host
        host = f"[{host}]" if ":" in host else host
        return self.proxy.rstrip("/") if self.proxy else f"{self._scheme}://{host}:{port}"

    def get_connection_security(self, request: HTTPConnection) -> ConnectionSecurity:
        """Classifies `request` by its peer address and its proxy headers."""
        is_loopback_peer = bool(request.client and is_loopback(request.client.host))
        is_local = is_loopback_peer and not any(name in request.headers for name in _PROXY_HEADERS)
        scheme = request.headers.get("x-forwarded-proto", "https" if is_loopback_peer else "")
        has_tls = bool(self.certificate or (self.proxy and scheme in ("https", "wss")))
        return ConnectionSecurity(is_confidential=is_local or has_tls, is_local=is_local)

    def check_origin(self, request: HTTPConnection) -> str | None:
        """Returns why the Host or Origin header of `request` is rejected, or None.

        This prevents cross-site requests and DNS rebinding.
        """
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        proxy, name = urlsplit(self.proxy or ""), re.sub(r":\d+$", "", host).strip("[]")
        # Another site can point its own name at this address, but cannot get its certificate.
        if not (is_loopback(name) or name in (self.host, proxy.hostname) or self.certificate):
            return f"this server does not answer to the name {name[:100]!r}; see serve --proxy"
        allowed_origins = f"{self._scheme}://{host}", f"https://{proxy.netloc.lower()}"
        if origin is not None and origin.lower() not in allowed_origins:
            return "a page of another site cannot use this server"
        return None
