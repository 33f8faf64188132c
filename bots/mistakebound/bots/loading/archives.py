"""Lists, packs and unpacks the files of a bot that is a directory or a zip."""

import io
import shutil
import stat
import unicodedata
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import format_value

MAX_BYTES = 2**28
MAX_FILES = 10_000
MAX_DEPTH = 32
_UTF8_FLAG = 0x800
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
"""Python cannot bound the output size of the other compression methods."""
_IGNORED = ".", "__pycache__", "__MACOSX"


def list_visible_entries(directory: Path) -> list[Path]:
    """Returns the sorted entries of `directory`, without hidden files and caches."""
    return sorted(path for path in directory.iterdir() if not path.name.startswith(_IGNORED))


def list_files(directory: Path) -> list[Path]:
    """Returns the visible files under `directory`. Raises BadInput if they exceed the limits."""
    entries, pending = list[Path](), list_visible_entries(directory)
    while pending and len(entries) <= MAX_FILES:
        entries.append(entry := pending.pop())
        pending += list_visible_entries(entry) if entry.is_dir() and not entry.is_symlink() else []
    check_size([entry.stat().st_size if entry.is_file() else 0 for entry in entries])
    return [entry for entry in entries if entry.is_file()]


def check_size(sizes: list[int], max_bytes: int = MAX_BYTES) -> None:
    """Raises BadInput if there are too many file `sizes`, or their sum exceeds `max_bytes`."""
    if len(sizes) > MAX_FILES or sum(sizes) > max_bytes:
        raise BadInput(f"a bot holds at most {MAX_FILES:,} files and {max_bytes:,} bytes")


def pack_directory(directory: Path) -> bytes:
    """Returns `directory` as a zip without timestamps, so that equal content gives equal bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in list_files(directory):
            member = zipfile.ZipInfo(file.relative_to(directory).as_posix())
            archive.writestr(member, file.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def unpack_archive(content: bytes, directory: Path, max_bytes: int = MAX_BYTES) -> None:
    """Extracts the zip `content` as regular files inside `directory`.

    Raises BadInput if a member is unsafe, or the declared sizes exceed `max_bytes` in total.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size([member.file_size for member in archive.infolist()], max_bytes)
            paths = {member: _validate_path(member) for member in archive.infolist()}
            parents = {parent for path in paths.values() for parent in path.parents}
            check_size([0] * len(parents))
            for member, path in paths.items():
                if not member.filename.endswith(("/", "\\")):
                    (directory / path).parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as source, (directory / path).open("xb") as target:
                        shutil.copyfileobj(source, target)
    except (FileExistsError, NotADirectoryError):
        raise BadInput("the zip holds two entries with the same name") from None
    except BadInput:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise BadInput(f"the zip is damaged: {error}") from None


def _decode_name(member: zipfile.ZipInfo) -> str:
    """The macOS Finder writes decomposed UTF-8, and does not set the UTF-8 flag."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def _validate_path(member: zipfile.ZipInfo) -> PurePosixPath:
    path = PureWindowsPath(_decode_name(member))  # It accepts both path separators.
    problems = {
        "lies outside the archive": path.anchor or ".." in path.parts,
        "is a link": stat.S_ISLNK(member.external_attr >> 16),
        "is encrypted": member.flag_bits & 1,
        "is compressed with another method than deflate": member.compress_type not in _METHODS,
        "is nested too deeply": len(path.parts) > MAX_DEPTH,
        "has too long a name": len(member.filename.encode()) > 255,
    }
    if problem := next(filter(problems.get, problems), None):
        raise BadInput(f"{format_value(member.filename)} in the zip {problem}")
    return PurePosixPath(*path.parts)
