"""Connects to a Dask scheduler, and tracks which of its workers are compatible."""

import asyncio
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

from distributed import Client, Security

import mistakebound
from mistakebound.bots.client.urls import is_loopback
from mistakebound.bots.loading.specs import get_package_version
from mistakebound.common.errors import BadInput, InternalError
from mistakebound.solver.cache import hash_sources

_TIMEOUT_SECONDS = 10


def require_secure_address(address: str) -> None:
    """Raises BadInput unless `address` is TLS or loopback: any client can run code on a node."""
    parts = urlsplit(address)
    if parts.scheme != "tls" and not is_loopback(parts.hostname or ""):
        requirement = "the whole cluster must use mutual TLS (tls://)"
        raise BadInput(f"{address} is not on loopback, so {requirement}")


def compute_build_id() -> str:
    """Returns the release and a hash of the sources, since an edited clone keeps its version."""
    sources_hash = hash_sources(*set(map(Path, mistakebound.__path__)))
    return f"{metadata.version('mistakebound')} (sources {sources_hash[:16]})"


def require_compatible_node(address: str, version: object, expected_version: str) -> None:
    """Raises BadInput unless `address` is secure, and its `version` is `expected_version`."""
    require_secure_address(address)
    if version != expected_version:
        actual = version if isinstance(version, str) else "an earlier release or none"
        raise BadInput(f"install mistakebound {expected_version} at {address}, which has {actual}")


def _parse_address(text: str) -> str:
    address = text.strip() if "://" in text else f"tcp://{text.strip()}"
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("tcp", "tls") and parts.hostname and parts.port:
            return address
    raise BadInput("a cluster's address looks like tls://scheduler.example.org:8786")


def _load_tls_config() -> Security:
    security = Security(require_encryption=True)
    files = security.get_tls_config_for_role("client")
    if not (files["ca_file"] and files["cert"]):
        raise BadInput(
            "mutual TLS needs the CA certificate and your own: set "
            "DASK_DISTRIBUTED__COMM__TLS__CA_FILE and DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT"
        )
    try:
        security.get_connection_args("client")
    except OSError as error:
        paths = dict.fromkeys(filter(None, map(files.get, ("ca_file", "cert", "key"))))
        raise BadInput(f"cannot use {' and '.join(paths)} for TLS: {error.strerror}") from None
    return security


class DaskConnection:
    """A reconnecting client of the scheduler at `address`. `on_connect` receives each client."""

    def __init__(self, address: str, on_connect: Callable[[Any], None]) -> None:
        self.address, self._on_connect = _parse_address(address), on_connect
        require_secure_address(self.address)
        self._security = _load_tls_config() if urlsplit(self.address).scheme == "tls" else None
        self.build_id = compute_build_id()
        self.thread_counts: dict[str, int] = {}
        """The thread count of each compatible worker, by address."""
        self.incompatible_workers: dict[str, str] = {}
        """The problem with each other worker, by address."""
        self._client: Any = None
        self._validated_client = None
        self._connect_lock, self._refresh_lock = asyncio.Lock(), asyncio.Lock()
        self._retry_time, self._connect_problem = 0.0, ""
        for name in ("client", "batched", "core"):  # The executor reports each problem, once.
            logging.getLogger(f"distributed.{name}").setLevel(logging.CRITICAL)

    async def close(self) -> None:
        """Closes the current client, if there is one."""
        if client := self._client:
            self._client = None
            with suppress(OSError):
                await asyncio.wait_for(client.close(), 2)

    async def get_client(self) -> Any:
        """Returns a connected client. Raises InternalError if the scheduler is unreachable."""
        async with self._connect_lock:
            if self._client and self._client.status == "running":
                return self._client
            if monotonic() < self._retry_time:
                raise InternalError(self._connect_problem)
            await self.close()
            self._client = Client(
                self.address,
                security=self._security,
                timeout=_TIMEOUT_SECONDS,
                asynchronous=True,
                set_as_default=False,
                direct_to_workers=False,
            )
            try:
                await self._client
            except OSError as error:
                self._retry_time = monotonic() + _TIMEOUT_SECONDS
                self._connect_problem = self._describe_connect_error(error)
                raise InternalError(self._connect_problem) from None
            self._on_connect(self._client)
            return self._client

    def _describe_connect_error(self, error: BaseException) -> str:
        while error.__cause__:
            error = error.__cause__
        if isinstance(error, ConnectionRefusedError | TimeoutError | asyncio.CancelledError):
            return f"no scheduler answers at {self.address}"
        hint = "did your CA sign its certificate?" if self._security else "does it need tls://?"
        hint = "is the host name correct?" if isinstance(error, socket.gaierror) else hint
        return f"cannot reach the cluster at {self.address} ({error}); {hint}"

    async def _validate_scheduler(self, client: Any) -> None:
        version = None
        with suppress(metadata.PackageNotFoundError):
            version = await client.run_on_scheduler(metadata.version, "mistakebound")
        require_compatible_node(client.scheduler_info()["address"], version, get_package_version())
        self._validated_client = client

    async def refresh_workers(self) -> None:
        """Updates both tables of workers. Raises BadInput if the scheduler is incompatible."""
        compatible, incompatible = self.thread_counts, self.incompatible_workers
        async with self._refresh_lock:
            client, builds = await self.get_client(), {}
            try:
                async with asyncio.timeout(_TIMEOUT_SECONDS):
                    if client is not self._validated_client:
                        await self._validate_scheduler(client)
                    current = await client.nthreads()
                    if new := list(current.keys() - compatible.keys() - incompatible.keys()):
                        builds = await client.run(compute_build_id, workers=new, on_error="return")
            except OSError:
                raise InternalError(f"no scheduler answers at {self.address}") from None
            for address, build_id in builds.items():
                try:
                    if not isinstance(build_id, OSError):  # The next refresh retries that worker.
                        require_compatible_node(address, build_id, self.build_id)
                        compatible[address] = current[address]
                except BadInput as error:
                    incompatible[address] = str(error)
            for workers in (compatible, incompatible):
                for address in workers.keys() - current.keys():
                    del workers[address]
