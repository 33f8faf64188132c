"""Updates a report's directory, and replaces or deletes only the files that a report wrote.

A manifest lists those with their hashes, so a file that the user has edited is the user's.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from mistakebound.common.errors import BadInput

MANIFEST_NAME = ".mistakebound-report.json"
_STAGING_PREFIX = ".mistakebound-staging-"

ManifestEntry = tuple[str, str]
"""A file's relative path and its SHA-256."""


def check_replaceable(directory: Path, names: Iterable[str]) -> set[ManifestEntry]:
    """Returns the unmodified files of the earlier report in `directory`.

    Raises BadInput if one of `names` exists and is not among them.
    """
    if not (directory / MANIFEST_NAME).exists():
        if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
            raise BadInput(f"{directory} holds other files; name a new directory for the report")
        return set()
    owned = {entry for entry in _read_manifest(directory) if _is_intact(directory, entry)}
    for name in sorted(set(names) - {name for name, _ in owned}):
        if (path := directory / name).exists() or path.is_symlink():
            hint = "move it, or name a new directory"
            raise BadInput(f"{path} was edited, or not written by a report; {hint}")
    return owned


def replace_files(directory: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Replaces the report in `directory` with `files`, given as relative paths and contents.

    Nothing is replaced until all are on disk, and none collides with a file of the user's.
    """
    check_replaceable(directory, ())
    directory.mkdir(parents=True, exist_ok=True)
    if not (directory / MANIFEST_NAME).exists():
        (directory / MANIFEST_NAME).write_text("[]")
    with TemporaryDirectory(prefix=_STAGING_PREFIX, dir=directory) as temporary:
        staging, hashes = Path(temporary), dict[str, str]()
        for name, content in files:
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
            hashes[name] = hashlib.sha256(content).hexdigest()
        owned = check_replaceable(directory, hashes)
        # Both sets are listed, so that the next run can finish an interrupted update.
        (staging / MANIFEST_NAME).write_text(json.dumps(sorted(owned | hashes.items())))
        for name in (MANIFEST_NAME, *hashes):
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(directory / name)
        for name in {name for name, _ in owned} - hashes.keys():
            (directory / name).unlink()


def _read_manifest(directory: Path) -> list[ManifestEntry]:
    path = directory / MANIFEST_NAME
    try:
        return [(str(name), str(sha256)) for name, sha256 in json.loads(path.read_bytes())]
    except (OSError, ValueError, TypeError) as error:
        raise BadInput(f"cannot read {path} ({error}); name a new directory") from None


def _is_intact(directory: Path, entry: ManifestEntry) -> bool:
    name, sha256 = entry
    if Path(name).is_absolute() or ".." in Path(name).parts:
        return False
    path = directory / name
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256
