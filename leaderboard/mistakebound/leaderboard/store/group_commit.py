"""Group commit: concurrent writes share a transaction, and so one sync to disk."""

import asyncio
from collections.abc import Callable

from . import Store


class GroupCommitter:
    """Groups the writes to `store` that arrive within `delay_seconds` into one transaction.

    With `use_thread` the transaction runs in a thread, and does not block the event loop.
    """

    def __init__(self, store: Store, delay_seconds: float, use_thread: bool) -> None:
        self._store, self._delay_seconds, self._use_thread = store, delay_seconds, use_thread
        self._pending_writes: list[Callable[[], None]] = []
        self._lock = asyncio.Lock()

    async def commit_write(self, write: Callable[[], None]) -> None:
        """Calls `write` in the next transaction, and returns once that is committed."""
        if not self._pending_writes:
            self._commit_task = asyncio.create_task(self._commit_after_delay())
        self._pending_writes.append(write)
        await asyncio.shield(self._commit_task)  # Other writes share this task.

    async def _commit_after_delay(self) -> None:
        await asyncio.sleep(self._delay_seconds)
        async with self._lock:
            writes, self._pending_writes = self._pending_writes, []
            if self._use_thread:
                await asyncio.to_thread(self._commit_writes, writes)
            else:
                self._commit_writes(writes)

    def _commit_writes(self, writes: list[Callable[[], None]]) -> None:
        with self._store.transaction(write=True):
            for write in writes:
                write()
