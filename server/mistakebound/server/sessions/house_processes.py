"""Child processes for the house bots that meet connected bots, so none blocks the event loop."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from mistakebound.engine.transports.remote_endpoint import RemoteEndpoint
from mistakebound.engine.transports.subprocess_endpoint import OutputTail, start_bot_process
from mistakebound.game.arena import Arena
from mistakebound.game.rules import ROLES, Role

_MAX_PROCESSES_PER_ROLE = 12


class _HouseProcess:
    """Plays every house bot of one role."""

    def __init__(self, role: Role, arenas: Sequence[Arena]) -> None:
        self._role, self._arenas = role, arenas
        self._endpoint: RemoteEndpoint | None = None
        self._start_lock, self.exit_stack = asyncio.Lock(), AsyncExitStack()
        self.batch_counts: Counter[str] = Counter()
        """The number of batches in progress, by arena name."""
        self.last_arena = ""

    async def get_endpoint(self) -> RemoteEndpoint:
        """Starts the process on first use, and again if it has died."""
        async with self._start_lock:
            if self._endpoint is None or self._endpoint.failure:
                await self.exit_stack.aclose()
                process = start_bot_process(self._role, self._arenas, None, OutputTail())
                self._endpoint = (await self.exit_stack.enter_async_context(process)).endpoint
        return self._endpoint


class HouseProcessPool:
    """Gives each of `arenas` that is in use its own process, so that a slow one delays no other."""

    def __init__(self, arenas: Sequence[Arena]) -> None:
        self._arenas = arenas
        self._processes: dict[Role, list[_HouseProcess]] = {role: [] for role in ROLES}

    @asynccontextmanager
    async def lease_endpoint(self, role: Role, arena: Arena) -> AsyncIterator[RemoteEndpoint]:
        """Yields an endpoint that plays the house bots of `role`, for one batch in `arena`."""
        process = self._select_process(role, arena.name)
        process.batch_counts[arena.name] += 1
        process.last_arena = arena.name
        try:
            yield await process.get_endpoint()
        finally:
            process.batch_counts -= Counter([arena.name])

    def _select_process(self, role: Role, arena_name: str) -> _HouseProcess:
        processes = self._processes[role]
        candidates = [process for process in processes if arena_name in process.batch_counts]
        candidates = candidates or [process for process in processes if not process.batch_counts]
        if not candidates and len(processes) < _MAX_PROCESSES_PER_ROLE:
            processes.append(_HouseProcess(role, self._arenas))
            return processes[-1]
        candidates = candidates or processes
        return min(candidates, key=lambda p: (p.batch_counts.total(), p.last_arena != arena_name))

    async def close(self) -> None:
        """Stops every process."""
        for processes in self._processes.values():
            for process in processes:
                await process.exit_stack.aclose()
