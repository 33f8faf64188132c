"""The headers of every HTTP response, and the cache for public responses."""

import asyncio
import gzip
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from cachetools import LRUCache
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from mistakebound.common.digests import compute_digest

from ..tournament_state import TournamentState

JSON, HTML = "application/json", "text/html"
DEFAULT_HEADERS = {
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
    "content-security-policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
}
_MAX_CACHE_ENTRIES, _MAX_CACHE_BYTES = 1024, 2**26
_TTL_PER_RENDER_SECOND, _MAX_TTL_SECONDS = 20, 5


def create_json_response(value: Any, status: int = 200) -> Response:
    """Returns an uncached response with `status`. `value` is serialized, unless it is bytes."""
    body = value if isinstance(value, bytes) else to_json(value)
    return Response(body, status, DEFAULT_HEADERS, JSON)


@dataclass
class _CacheEntry:
    revision: int = -1
    expiry_time: float = 0
    gzipped_body: bytes = b""
    etag: str = ""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def get_size(self) -> int:
        """The minimum makes the limit on bytes enforce the limit on entries too."""
        size = max(len(self.gzipped_body), _MAX_CACHE_BYTES // _MAX_CACHE_ENTRIES)
        return min(size, _MAX_CACHE_BYTES)


class ResponseCache:
    """Shares each public response among all clients until the revision of `state` changes.

    A response is also reused for 20 times as long as it took to render, up to 5 seconds. This
    limits the CPU time that spectators can use.
    """

    def __init__(self, state: TournamentState) -> None:
        self._state = state
        self._entries = LRUCache[Hashable, _CacheEntry](_MAX_CACHE_BYTES, _CacheEntry.get_size)

    async def get_response(
        self, request: Request, media_type: str, render: Callable[[], Awaitable[bytes]]
    ) -> Response:
        """Answers `request` with a body of `media_type`, and calls `render` if it is stale."""
        url = request.scope["path"], request.scope["query_string"], request.headers["host"]
        # Revoked accounts are in the key, so that a revocation takes effect immediately.
        key = url, self._state.participants.public_names.revoked_accounts
        entry = self._entries.setdefault(key, _CacheEntry())
        async with entry.lock:
            if entry.revision != self._state.revision and monotonic() >= entry.expiry_time:
                revision, start_time = self._state.revision, monotonic()
                body = await asyncio.to_thread(gzip.compress, await render(), 3, mtime=0)
                ttl = min(_TTL_PER_RENDER_SECOND * (monotonic() - start_time), _MAX_TTL_SECONDS)
                entry.revision, entry.expiry_time = revision, monotonic() + ttl
                entry.gzipped_body, entry.etag = body, f'W/"{compute_digest(body)}"'
                self._entries[key] = entry  # Updates its size.
        cache_headers = {"cache-control": "no-cache", "etag": entry.etag, "vary": "accept-encoding"}
        headers, body = DEFAULT_HEADERS | cache_headers, entry.gzipped_body
        if request.headers.get("if-none-match") == entry.etag:
            return Response(None, 304, headers)
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(body, 200, headers | {"content-encoding": "gzip"}, media_type)
        return Response(gzip.decompress(body), 200, headers, media_type)
