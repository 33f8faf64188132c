"""Assembles the server, and runs it until the process is signalled."""

import asyncio
import gc
import socket
import ssl
import sys
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import uvicorn

from mistakebound.common.errors import BadInput
from mistakebound.engine.executors import create_executor
from mistakebound.engine.processes import count_cores
from mistakebound.engine.sandbox.self_test import find_sandbox_problem
from mistakebound.engine.transports.channels import compute_max_frame_bytes
from mistakebound.leaderboard.store import Store
from mistakebound.tournament.config_file import TournamentConfig
from mistakebound.tournament.configured_bots import load_configured_bots, require_outside_bots

from . import startup_checks
from .assignments import prepare_snapshot
from .mqtt.broker import Broker
from .mqtt.publisher import MqttPublisher
from .scheduling.scheduler import SLOTS_PER_CORE, Scheduler
from .tournament_state import TournamentState
from .web.address import ServerAddress
from .web.app import create_app
from .web.pings import PingingProtocol


async def serve(
    tournament: TournamentConfig,
    address: ServerAddress,
    data_directory: Path,
    broker: Broker | None,
    cluster: str | None,
    on_ready: Callable[[str, TournamentState], None],
) -> None:
    """Serves `tournament` at `address`, with its store in `data_directory`.

    It publishes to `broker` and runs its batches on the Dask `cluster`, if those are given.
    `on_ready` receives the server's URL and its state once bots can connect.
    """
    _raise_open_file_limit()
    worker_count = SLOTS_PER_CORE * count_cores()
    executor = create_executor(worker_count, cluster, spare_count=2 * worker_count)
    with _create_listener(address) as listener, Store(data_directory) as store:
        startup_checks.check_tournament_file(tournament, store)
        if tournament.data_files:
            require_outside_bots([data_directory], tournament.entrant_specs)
        bots = await load_configured_bots(tournament)
        allows_guests = address.is_local_only and tournament.options.signup == "closed"
        snapshot = prepare_snapshot(tournament, store, [bot.entry for bot in bots], allows_guests)
        secret_paths = data_directory.resolve(), _list_secret_files(tournament)
        sandbox_problem = await find_sandbox_problem(tournament.sandbox_config, *secret_paths)
        state = TournamentState(tournament, bots, snapshot, store, executor, sandbox_problem)
        scheduler = Scheduler(state)
        config = uvicorn.Config(
            create_app(state, address),
            ws=PingingProtocol,
            ws_per_message_deflate=False,
            ws_ping_timeout=None,  # A bot may ignore pings while it computes; its clock applies.
            # An oversized frame gets an error message up to this size, and a disconnect above it.
            ws_max_size=4 * compute_max_frame_bytes(tournament.open_arenas),
            timeout_graceful_shutdown=2,
            lifespan="off",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            ssl_certfile=address.certificate,
            ssl_keyfile=address.key,
        )
        try:
            config.load()
        except (ssl.SSLError, OSError) as error:
            raise BadInput(f"cannot use the certificate and its key: {error}") from None
        async with executor:
            startup_checks.save_configuration(tournament, snapshot, store)
            # With many games in flight, the default GC threshold costs a fifth of the time.
            gc.freeze()
            gc.set_threshold(20_000)
            on_ready(address.format_url(listener.getsockname()[1]), state)
            jobs = [scheduler.run, *([MqttPublisher(state, broker).run] if broker else [])]
            await _Server(config, jobs).serve([listener])


def _list_secret_files(tournament: TournamentConfig) -> list[Path]:
    """Returns the files that describe a final arena or hold data."""
    finals = [arena for arena in tournament.arenas if arena not in tournament.open_arenas]
    files = [file for arena in finals for file in (tournament.file, arena.file) if file]
    return [*files, *tournament.data_files]


class _Server(uvicorn.Server):
    def __init__(
        self, config: uvicorn.Config, jobs: Sequence[Callable[[], Coroutine[Any, Any, None]]]
    ) -> None:
        super().__init__(config)
        self._jobs = jobs

    async def main_loop(self) -> None:
        """Stops the games before the connections close, so that a shutdown causes no forfeit."""
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job()) for job in self._jobs]
            await super().main_loop()
            for task in tasks:
                task.cancel()


def _raise_open_file_limit() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 2**16)), hard))


def _create_listener(address: ServerAddress) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise BadInput(
            f"cannot listen on {address.host}, port {address.port} ({error}); "
            "choose another with --port or --host"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
