"""Runs a server."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mistakebound.bots.client.urls import get_websocket_url
from mistakebound.common.errors import BadInput
from mistakebound.engine.async_utils import run_blocking
from mistakebound.leaderboard.store.accounts import GUEST
from mistakebound.server.mqtt.broker import Broker
from mistakebound.server.serve import serve
from mistakebound.server.tournament_state import TournamentState
from mistakebound.server.web.address import ServerAddress
from mistakebound.tournament.config_file import read_tournament

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop  # It has a lower latency.

__all__ = ["ServerAddress", "ServerInfo", "run_server"]


class ServerInfo(NamedTuple):
    """A server that accepts connections."""

    tournament_name: str
    url: str
    websocket_url: str
    assignment: int
    allows_guests: bool
    no_uploads_reason: str | None


def run_server(
    file: Path | None,
    address: ServerAddress,
    data_directory: Path,
    mqtt: str | None = None,
    cluster: str | None = None,
    on_ready: Callable[[ServerInfo], None] = lambda info: None,
) -> None:
    """Serves the tournament `file`, or the built-in one, at `address` until it is interrupted.

    Args:
        data_directory: The directory of the store.
        mqtt: The URL of a broker to publish to.
        cluster: The address of a Dask scheduler, whose workers then play.
        on_ready: Called once bots can connect.
    """
    config, broker = read_tournament(file), Broker(mqtt) if mqtt else None
    if broker and sys.platform == "win32":
        raise BadInput("--mqtt needs Linux or macOS")

    def report_ready(url: str, state: TournamentState) -> None:
        assignment = state.participants.snapshot.assignment
        access = (
            GUEST.name in state.participants.accounts,
            state.submission_service.no_uploads_reason,
        )
        on_ready(ServerInfo(config.name, url, get_websocket_url(url), assignment, *access))

    arguments = config, address, data_directory, broker, cluster, report_ready
    run_blocking(lambda: serve(*arguments), new_event_loop)
