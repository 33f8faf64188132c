"""Decompresses the files whose suffix names a compression format."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from .errors import BadInput

_MODULE_BY_SUFFIX = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_CHUNK_BYTES = 2**20


def get_content_suffix(path: Path) -> str:
    """Returns the suffix of `path` without its compression: ".csv" for data.CSV.gz."""
    is_compressed = path.suffix.lower() in _MODULE_BY_SUFFIX
    return (path.with_suffix("") if is_compressed else path).suffix.lower()


@contextmanager
def decompress(path: Path, max_bytes: int) -> Iterator[Path]:
    """Yields `path`, or a temporary decompressed copy that is truncated just past `max_bytes`."""
    if not (module_name := _MODULE_BY_SUFFIX.get(path.suffix.lower())):
        yield path
        return
    from tempfile import TemporaryDirectory  # Imported lazily, to keep bot start-up fast.

    with TemporaryDirectory(prefix="mistakebound-") as directory:
        copy = Path(directory, path.name)
        with import_module(module_name).open(path) as source, copy.open("wb") as target:
            try:
                while target.tell() <= max_bytes and (chunk := source.read(_CHUNK_BYTES)):
                    target.write(chunk)
            except Exception as error:  # Each format has its own exception types.
                raise BadInput(f"it cannot be decompressed as {path.suffix}: {error}") from None
        yield copy
