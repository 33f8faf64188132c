"""Opens, locks, migrates and backs up the SQLite file."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

from mistakebound.common.errors import BadInput
from mistakebound.game.failures import BotFailure

from .failure_migration import migrate_reason, migrate_trial
from .file_systems import is_network_directory
from .schema import MIGRATIONS

FILE_NAME = "games.sqlite3"

AccessMode = Literal["play", "edit", "create"]
"""Only "play" locks the directory. "edit" needs an existing store, and "create" may create one."""


class Database:
    """A thread-safe connection to the store in `directory`, opened with the given `access`.

    If `directory` is None, the store is temporary.
    """

    def __init__(self, directory: Path | None, access: AccessMode = "play") -> None:
        self._path = directory / FILE_NAME if directory else None
        self._lock, self._depth = threading.RLock(), 0
        if self._path and access == "edit" and not self._path.is_file():
            raise BadInput(f"{directory} holds no store; name the server's directory with --data")
        with ExitStack() as stack:
            try:
                if directory:
                    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                    if access == "play":
                        stack.callback(_lock_directory(directory).close)
                    _create_private_file(directory / FILE_NAME)
                path = self._path or ""
                self._db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
                stack.callback(self._db.close)
                self._migrate_schema(access)
            except (OSError, sqlite3.Error) as error:
                raise BadInput(f"cannot open the store in {directory}: {error}") from None
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._resources.close()

    def _migrate_schema(self, access: AccessMode) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise BadInput(f"{self._path} was written by a newer mistakebound; upgrade to open it")
        if self._path and is_network_directory(self._path.parent):
            # WAL needs shared memory, which processes on two hosts do not have.
            self._db.execute("PRAGMA journal_mode = DELETE")
        elif access == "play" or not version:  # An editor may be on the file server itself.
            self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute(f"PRAGMA synchronous = {'FULL' if self._path else 'OFF'}")
        for function in (migrate_reason, migrate_trial):
            self._db.create_function(function.__name__, 1, function)
        with ExitStack() as stack:
            if self._path and access != "play" and 0 < version < len(MIGRATIONS):
                # A running server of the older release would go on writing the older form.
                stack.callback(_lock_directory(self._path.parent).close)
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                self._db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Yields the connection in a transaction, which takes the write lock if `write`.

        A nested transaction joins the outer one.
        """
        with self._lock:
            self._depth += 1
            try:
                if self._depth > 1:
                    yield self._db
                    return
                self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                with self._db:
                    yield self._db
            except sqlite3.Error as error:
                raise StoreError(f"cannot use the store {self._path}: {error}") from error
            finally:
                self._depth -= 1

    def fetch_rows(self, query: str, *parameters: object) -> list[Any]:
        """Returns the rows of the SQL `query` with `parameters`."""
        with self.transaction() as db:
            return db.execute(query, parameters).fetchall()

    def fetch_value(self, query: str, *parameters: object) -> Any:
        """Returns the first column of the first row of `query` with `parameters`, or None."""
        return next((row[0] for row in self.fetch_rows(query, *parameters)), None)

    def execute(self, statement: str, *parameters: object) -> int | None:
        """Runs `statement` with `parameters` in a write transaction; returns the last row id."""
        with self.transaction(write=True) as db:
            return db.execute(statement, parameters).lastrowid

    def get_metadata(self, key: str) -> str | None:
        """Returns the metadata under `key`, or None."""
        value: str | None = self.fetch_value("SELECT value FROM notes WHERE key = ?", key)
        return value

    def set_metadata(self, key: str, value: str) -> None:
        """Stores `value` as the metadata under `key`."""
        self.execute("REPLACE INTO notes VALUES (?, ?)", key, value)

    def get_data_version(self) -> int:
        """Returns a number that changes whenever another connection commits a write."""
        return int(self.fetch_value("PRAGMA data_version"))

    def back_up(self, directory: Path) -> None:
        """Writes a consistent copy of the store to `directory`, which can then be served."""
        if any(Path(directory, FILE_NAME + end).exists() for end in ("", "-wal", "-journal")):
            raise BadInput(f"{directory} holds a store already; name a new directory")
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            with TemporaryDirectory(dir=directory) as staging:
                _create_private_file(path := Path(staging, FILE_NAME))
                with self._lock, closing(sqlite3.connect(path)) as copy:
                    self._db.backup(copy)
                path.rename(directory / FILE_NAME)
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"cannot write a backup in {directory}: {error}") from None


class StoreError(BadInput):
    """The disk is full, or the file is locked or damaged."""


def _create_private_file(path: Path) -> None:
    """Creates `path` for the owner only. SQLite gives its journal files the same mode."""
    if not path.exists():  # Closing a file that SQLite has open would drop its locks.
        os.close(os.open(path, os.O_CREAT, 0o600))


def _lock_directory(directory: Path) -> sqlite3.Connection:
    """Takes an exclusive lock, which the operating system releases however this process ends."""
    lock = sqlite3.connect(directory / "lock", timeout=0, check_same_thread=False)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise BadInput(f"another server or tournament is using {directory}") from None
    return lock


def serialize_failure(failure: BotFailure) -> str:
    """Returns `failure` as the text of a `failure` column."""
    return json.dumps(failure.as_json())


def parse_failure(text: str) -> BotFailure:
    """Returns the failure in the `text` of a `failure` column."""
    return BotFailure.from_json(json.loads(text))


def get_utc_now() -> datetime:
    """Returns the current time in UTC."""
    return datetime.now(UTC)


def serialize_timestamp(timestamp: datetime | None = None) -> str:
    """Returns `timestamp`, by default now, in the stored form, which sorts chronologically."""
    return (timestamp or get_utc_now()).astimezone(UTC).isoformat(timespec="seconds")
