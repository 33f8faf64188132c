"""Normalizes server URLs, and checks that a token may be sent to one."""

import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from mistakebound.common.errors import BadInput

DEFAULT_SERVER_URL = "http://127.0.0.1:8765"
_URL_SUFFIX = re.compile(r"/(v1/bot|enter)$")
"""The path suffixes of the URLs that entrants are given."""


def is_loopback(host: str) -> bool:
    """Returns whether `host` is a loopback address or "localhost"."""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def normalize_server_url(url: str) -> str:
    """Returns the base URL in `url`. The default scheme is https, or http for a loopback host."""
    try:
        parts = urlsplit(url.strip() if "://" in url else f"//{url.strip()}")
        host, _ = parts.hostname or "", parts.port  # An invalid port raises ValueError.
        scheme = parts.scheme.replace("ws", "http") or ("http" if is_loopback(host) else "https")
        if not host or scheme not in ("http", "https") or parts.username:
            raise ValueError
    except ValueError:
        raise BadInput("a server's address looks like https://bots.example.org:8765") from None
    return f"{scheme}://{parts.netloc.lower()}{_URL_SUFFIX.sub('', parts.path.rstrip('/'))}"


def get_websocket_url(server_url: str) -> str:
    """Returns the URL at which bots connect to the normalized `server_url`."""
    return f"ws{server_url.removeprefix('http')}/v1/bot"


def require_secure_url(server_url: str) -> None:
    """Raises BadInput unless `server_url` uses TLS or is a loopback address."""
    parts = urlsplit(server_url)
    if parts.scheme != "https" and not is_loopback(parts.hostname or ""):
        raise BadInput(f"a token is sent only under TLS, and {server_url} is not an https address")
