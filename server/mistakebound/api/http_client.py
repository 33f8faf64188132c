"""A client for the JSON API of a server."""

import json
import re
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from mistakebound.bots.client.urls import require_secure_url
from mistakebound.common.errors import BadInput

_TIMEOUT_SECONDS = 60
_TRANSIENT_STATUSES = HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS


class ServerUnreachableError(BadInput):
    """The server itself did not answer, and a later request may succeed."""


class ConnectionFailedError(ServerUnreachableError):
    """No response came from `url`, because of `cause`."""

    def __init__(self, url: str, cause: object) -> None:
        super().__init__(f"cannot reach {url} ({cause}); is `mistakebound serve` running there?")
        self.cause = cause


class _GetOnlyRedirectHandler(HTTPRedirectHandler):
    """urllib would follow a redirect of an upload with a GET, and drop the body."""

    def redirect_request(self, req: Request, *arguments: Any, **options: Any) -> Request | None:
        return super().redirect_request(req, *arguments, **options) if req.data is None else None


class ApiClient:
    """Sends requests to the server at `url`, authenticated by `token` if it is given."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url, self._token = url, token
        if token:
            require_secure_url(url)
            if not re.fullmatch(r"[!-~]+", token):
                raise BadInput("that is not a token; one starts with mb_ and has no spaces")
        # Without TLS, a proxy from the environment would read the token.
        proxies = ProxyHandler(None if url.startswith("https") else {})
        self._opener = build_opener(proxies, _GetOnlyRedirectHandler)

    def request(self, path: str, body: bytes | None = None, **query: Any) -> Any:
        """Returns the JSON at /v1/`path` with `query`. With a `body`, the request is a POST."""
        query_string = urlencode({key: value for key, value in query.items() if value is not None})
        headers = {"Content-Type": "application/octet-stream"}
        request = Request(f"{self.url}/v1/{path}?{query_string}", body, headers)
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.load(response)
        except HTTPError as error:
            raise _convert_http_error(self.url, error, len(body or b"")) from None
        except ValueError as error:
            raise ServerUnreachableError(
                f"{self.url} gave no JSON ({error}); is that a mistakebound server's address?"
            ) from None
        except (OSError, HTTPException) as error:
            raise ConnectionFailedError(self.url, getattr(error, "reason", error)) from None


def _convert_http_error(url: str, error: HTTPError, body_bytes: int) -> BadInput:
    if message := _read_error_message(error):
        return BadInput(message)
    summary = f"{url} answered with status {error.code} ({error.reason})"
    if error.code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return BadInput(
            f"{summary}: a proxy in front of the server refuses a request of {body_bytes:,} bytes; "
            "upload less, or ask the organiser to raise the proxy's limit"
        )
    if location := error.headers.get("Location"):
        return BadInput(f"{summary}, a redirect to {location}; use that server's address")
    if error.code >= HTTPStatus.INTERNAL_SERVER_ERROR or error.code in _TRANSIENT_STATUSES:
        return ServerUnreachableError(f"{summary}; the server may be down or busy, so try again")
    cause = "a proxy refused the request, or this is another kind of server"
    return ServerUnreachableError(f"{summary}; {cause}")


def _read_error_message(error: HTTPError) -> str | None:
    """Returns None if the response did not come from a mistakebound server."""
    with suppress(OSError, HTTPException, ValueError, LookupError, TypeError):
        return str(json.load(error)["error"])
    return None
