"""The ASGI application: all routes, the origin check and the error responses."""

import logging

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from mistakebound.bots.loading.specs import get_package_version
from mistakebound.common.errors import InternalError
from mistakebound.leaderboard.store.database import StoreError
from mistakebound.protocol.messages import RequestRejectedError

from ..tournament_state import TournamentState
from . import account_routes, bot_socket, page_routes, public_routes
from .address import ServerAddress
from .responses import DEFAULT_HEADERS, HTML, create_json_response

_STATUS_BY_CODE = {"token": 401, "closed": 403, "too_large": 413, "limit": 429}
_CLIENT_ERRORS = HTTPException, RequestValidationError, RequestRejectedError


def create_app(state: TournamentState, address: ServerAddress) -> ASGIApp:
    """Returns the application that serves `state` at `address`."""
    app = FastAPI(
        title="mistakebound",
        version=get_package_version(),
        openapi_url="/v1/openapi.json",
        docs_url=None,  # Its pages come from a CDN.
        redoc_url=None,
        redirect_slashes=False,
    )

    async def handle_error(request: Request, error: Exception) -> Response:
        status, text = _describe_error(error)
        if request.scope["path"].startswith("/v1/"):
            return create_json_response({"error": text}, status)
        renderer = page_routes.create_page_renderer(state, address)
        page = renderer.render("problem", status=status, text=text)
        return Response(page, status, DEFAULT_HEADERS, HTML)

    for module in (bot_socket, public_routes, account_routes, page_routes):
        app.include_router(module.create_router(state, address))
    for error_class in (*_CLIENT_ERRORS, StoreError, InternalError):
        app.add_exception_handler(error_class, handle_error)

    async def serve_same_origin(scope: Scope, receive: Receive, send: Send) -> None:
        if not (origin_error := address.check_origin(HTTPConnection(scope))):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await create_json_response({"error": origin_error}, 403)(scope, receive, send)

    return serve_same_origin


def _describe_error(error: Exception) -> tuple[int, str]:
    """Returns the HTTP status and the message for the client."""
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            first_error = error.errors()[0]
            return 400, f"{first_error['loc'][-1]}: {first_error['msg']}"
        case RequestRejectedError():
            return _STATUS_BY_CODE.get(error.error["code"], 400), str(error)
    # The message may name the server's files, so only the organiser's log gets it.
    logging.getLogger("mistakebound").error("%s", error)
    return 503, "the server cannot do that just now; tell the organiser"
