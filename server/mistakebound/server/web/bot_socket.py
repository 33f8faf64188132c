"""The websocket over which bots play."""

from collections.abc import Sequence
from contextlib import suppress

from fastapi import APIRouter
from starlette.websockets import WebSocket, WebSocketDisconnect

from mistakebound.engine.transports.channels import Channel, ChannelClosedError
from mistakebound.game.arena import Arena

from ..tournament_state import TournamentState
from .address import ServerAddress
from .pings import STATE_KEY


class _WebSocketChannel(Channel):
    def __init__(self, arenas: Sequence[Arena], socket: WebSocket) -> None:
        super().__init__(arenas)
        self._socket = socket

    def send_ping(self) -> bool:
        self._socket.scope["state"][STATE_KEY].send_ping(lambda: self.on_pong())
        return True

    async def send_frame(self, frame: bytes) -> None:
        try:
            await self._socket.send_text(frame.decode())
        except (WebSocketDisconnect, RuntimeError):
            raise ChannelClosedError("disconnected") from None

    async def receive_frame(self) -> str | bytes:
        event = await self._socket.receive()
        if event["type"] != "websocket.receive":
            raise ChannelClosedError("disconnected")
        return event.get("text") or event.get("bytes") or ""


def create_router(state: TournamentState, address: ServerAddress) -> APIRouter:
    """Returns the route that hands each bot connecting to `address` to the sessions of `state`."""
    router = APIRouter()

    @router.websocket("/v1/bot")
    async def serve_bot(socket: WebSocket) -> None:
        await socket.accept()
        channel = _WebSocketChannel(state.tournament.open_arenas, socket)
        security = address.get_connection_security(socket)
        await state.session_manager.serve_connection(channel, security)
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.close()

    return router
