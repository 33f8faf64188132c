"""Unpacks an upload into temporary files, so that the store is a server's only lasting state."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from mistakebound.bots.loading import archives
from mistakebound.bots.loading.specs import FileSpec, create_file_spec
from mistakebound.common.digests import compute_digest
from mistakebound.leaderboard.store.submissions import Source


@asynccontextmanager
async def unpack_upload(
    source: Source, max_bytes: int = archives.MAX_BYTES
) -> AsyncIterator[FileSpec]:
    """Yields the spec of `source`. Raises BadInput if it is no bot, or exceeds `max_bytes`."""
    with TemporaryDirectory(prefix="mistakebound-", ignore_cleanup_errors=True) as directory:
        yield await asyncio.to_thread(_write_files, source, Path(directory, source.file), max_bytes)


def _write_files(source: Source, path: Path, max_bytes: int) -> FileSpec:
    if path.suffix == ".zip":
        (path := path.with_suffix("")).mkdir()
        archives.unpack_archive(source.content, path, max_bytes)
    else:
        path.write_bytes(source.content)
    spec = create_file_spec(path, source.options)
    if spec.options:  # The entrant chooses the name, so the version must include the options.
        return replace(spec, version=compute_digest(f"{spec.version}:{spec.options}".encode()))
    return spec
