"""A router whose endpoints return their response schemas."""

from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from .responses import create_json_response
from .schemas import ERROR_RESPONSES


class _JsonRoute(APIRoute):
    """Serializes an endpoint's result as it is. mypy has checked it against the return type.

    FastAPI's own serializer would validate it again, and rewrite its integers and timestamps.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        @wraps(endpoint)
        async def respond(**arguments: Any) -> Response:
            if iscoroutinefunction(endpoint):
                result = await endpoint(**arguments)
            else:
                result = await run_in_threadpool(endpoint, **arguments)
            status = self.status_code or 200
            return result if isinstance(result, Response) else create_json_response(result, status)

        super().__init__(path, respond, **options)


def create_json_router() -> APIRouter:
    """Returns a router for /v1. It runs coroutines on the event loop, and functions in threads."""
    return APIRouter(prefix="/v1", responses=ERROR_RESPONSES, route_class=_JsonRoute)
