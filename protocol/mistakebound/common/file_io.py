"""Validates the paths that users give, and reads their text files."""

import os
from pathlib import Path

from .compression import decompress
from .errors import BadInput, find_close_match
from .formatting import escape_surrogates


def parse_user_path(raw_path: str | os.PathLike[str], directory: Path = Path()) -> Path:
    """Resolves `raw_path` against `directory`. Raises BadInput if the system rejects the path."""
    try:
        (path := directory / Path(raw_path).expanduser()).stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        raise BadInput(f"{os.fspath(raw_path)[:80]!r} cannot be a path: {cause}") from None
    return path


def require_path(path: Path) -> None:
    """Raises BadInput unless `path` exists. The message suggests a file with a similar name."""
    if (escaped := escape_surrogates(str(path))) != str(path):
        raise BadInput(f"the name {escaped} is not UTF-8 text; rename the file")
    if not parse_user_path(path).exists():
        match = find_close_match(path.name, (p.name for p in path.parent.glob(f"*{path.suffix}")))
        raise BadInput(f"{path}: no such file" + (f"; did you mean {match!r}?" if match else ""))


def read_text(path: Path, max_bytes: int, errors: str = "strict") -> str:
    """Returns the UTF-8 text of `path`, decompressed according to its suffix.

    `errors` is the decoding error handler. Raises BadInput if the file cannot be read, or if it
    exceeds `max_bytes`.
    """
    require_path(path)
    try:
        with decompress(path, max_bytes) as decompressed_path:
            if decompressed_path.stat().st_size > max_bytes:
                raise BadInput(f"it is larger than the limit of {max_bytes} bytes")
            return decompressed_path.read_text(encoding="utf-8-sig", errors=errors)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text; save it as UTF-8") from None


def is_access_denied(directory: str) -> bool:
    """Returns whether listing `directory` raises PermissionError."""
    try:
        os.scandir(directory).close()
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
