"""Pickles a job for another machine. Its files are sent separately, as content-addressed blobs.

A blob's name is `HASH/LEAF`, where the leaf is a file's name, `directory` or `bytes`.
"""

import hashlib
import hmac
import io
import pickle
import platform
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from mistakebound.bots.loading import archives
from mistakebound.bots.loading.specs import FileSpec
from mistakebound.common.errors import InternalError

from ..missing_modules import FailedImport, failed_imports, is_installed
from ..runnable_bots import SubprocessBot
from ..sandbox.sandboxed_process import SandboxConfig
from ..sandbox.self_test import find_sandbox_problem

_MAX_INLINE_BYTES = 4096
_DIRECTORY, _BYTES = "directory", "bytes"


class JobPickler(pickle.Pickler):
    """Pickles `job` into `data`. `blob_readers` maps each blob's name to a function that reads it.

    `blob_names` caches the name for each path, so that one run hashes a file once.
    """

    def __init__(self, job: object, blob_names: dict[Path, str]) -> None:
        self._blob_names = blob_names
        self.blob_readers: dict[str, Callable[[], bytes]] = {}
        super().__init__(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        self.dump(job)
        self.data = buffer.getvalue()

    def persistent_id(self, obj: Any) -> Any:
        if type(obj) is bytes and len(obj) > _MAX_INLINE_BYTES:
            self.blob_readers[name := _compute_blob_name(obj, _BYTES)] = lambda: obj
            return name
        if isinstance(obj, Path):
            if obj not in self._blob_names:
                leaf = _DIRECTORY if obj.is_dir() else obj.name
                self._blob_names[obj] = _compute_blob_name(_read_content(obj), leaf)
            self.blob_readers[name := self._blob_names[obj]] = partial(_read_content, obj)
            return name
        return None

    def reducer_override(self, obj: Any) -> Any:
        match obj:
            case FileSpec(directory=Path()):  # Its main file must stay inside its directory.
                return _restore_spec, (vars(obj) | {"file": obj.file.name},)
            case SubprocessBot(spec=FileSpec(), sandbox_config=None):
                # This machine has no sandbox, but a worker must use one.
                return SubprocessBot, (obj.entry, obj.spec, SandboxConfig())
        return NotImplemented


def _restore_spec(fields: dict[str, Any]) -> FileSpec:
    return FileSpec(**fields | {"file": fields["directory"] / fields["file"]})


def _read_content(path: Path) -> bytes:
    return archives.pack_directory(path) if path.is_dir() else path.read_bytes()


def _compute_blob_name(content: bytes, leaf: str) -> str:
    return f"{hashlib.sha256(content + leaf.encode()).hexdigest()}/{leaf}"


@dataclass(frozen=True)
class BlobStore:
    """A worker's blobs, in `directory`.

    Each path is an HMAC under `key`, since a bot can stat any path that it can compute.
    """

    directory: Path
    key: bytes

    @classmethod
    def create(cls, parent_directory: str) -> Self:
        """Creates an empty store, with a random name and key, in `parent_directory`."""
        directory = Path(parent_directory, f"blobs-{secrets.token_hex(16)}")
        directory.mkdir(mode=0o700)
        return cls(directory, secrets.token_bytes(32))

    def get_path(self, name: str) -> Path:
        """Returns the path for the blob `name`, which may not exist yet."""
        content_hash, leaf = name.split("/")
        return self.directory / hmac.digest(self.key, content_hash.encode(), "sha256").hex() / leaf

    def add_blob(self, name: str, content: bytes) -> None:
        """Stores `content` as `name` atomically, even if other threads add the same blob."""
        leaf = (path := self.get_path(name)).name
        if _compute_blob_name(content, leaf) != name:
            raise InternalError(f"the bot's or the class's {leaf} changed during the run")
        with TemporaryDirectory(dir=self.directory) as temporary_directory:
            (staging_directory := Path(temporary_directory, "staging")).mkdir()
            if leaf == _DIRECTORY:
                archives.unpack_archive(content, staging_directory / leaf)
            else:
                (staging_directory / leaf).write_bytes(content)
            try:
                staging_directory.rename(path.parent)
            except OSError:
                if not path.exists():
                    raise


class _JobUnpickler(pickle.Unpickler):
    def __init__(self, data: bytes, store: BlobStore) -> None:
        super().__init__(io.BytesIO(data))
        self._store, self.uses_sandbox = store, False

    def persistent_load(self, name: str) -> Path | bytes:
        path = self._store.get_path(name)
        return path.read_bytes() if path.name == _BYTES else path

    def find_class(self, module: str, name: str) -> Any:
        cls = super().find_class(module, name)
        self.uses_sandbox |= cls is SandboxConfig
        return cls


class JobResult(NamedTuple):
    """What the worker on `host` returns for a job."""

    pickled_value: bytes
    """The job's result, or the InternalError that it raised after a failed import."""
    failed_imports: list[FailedImport]
    """Only those whose module the worker does lack."""
    is_sandboxed: bool
    host: str


async def run_pickled_job(data: bytes, store: BlobStore) -> JobResult:
    """Runs the job in `data`, whose blobs are in `store`. Tests any sandbox first."""
    unpickler = _JobUnpickler(data, store)
    job, arguments = unpickler.load()
    is_sandboxed, host = unpickler.uses_sandbox, platform.node()
    if is_sandboxed and (problem := await find_sandbox_problem(SandboxConfig(), store.directory)):
        raise InternalError(f"{host} cannot sandbox bots: {problem}")
    failed_imports.set(reported := set[FailedImport]())
    try:
        value = await job(*arguments)
    except InternalError as error:
        if not reported:
            raise
        value = error
    verified = [failure for failure in reported if not is_installed(failure.module, is_sandboxed)]
    return JobResult(pickle.dumps(value), verified, is_sandboxed, host)
