"""Reports an exception that a user's code raised."""

import os
import traceback
from pathlib import Path

from .formatting import escape_surrogates

_SANDBOX_HINTS = {
    MemoryError: "; the sandbox caps memory",
    PermissionError: "; the sandbox lets a bot read its own files, and reach nothing else",
    ModuleNotFoundError: "; a bot has the standard library, NumPy, "
    "and the modules in its own directory or zip",
}


def find_error_line(error: BaseException, filename: str | None) -> int | None:
    """Returns the last line of the file `filename` that `error` passed through, if any."""
    if isinstance(error, SyntaxError) and error.filename == filename and error.lineno:
        return error.lineno
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == filename]
    return lines[-1] if lines else None


def format_exception(error: BaseException, filename: str | None) -> str:
    """Formats `error` on one line, with its last line number in the user's file `filename`."""
    text = traceback.format_exception_only(error)[-1].strip()
    line = find_error_line(error, filename)
    hints = _SANDBOX_HINTS.items() if os.environ.get("MISTAKEBOUND_CONFINED") else ()
    hint = next((hint for error_type, hint in hints if isinstance(error, error_type)), "")
    location = f" ({Path(filename).name}, line {line})" if filename and line else ""
    return escape_surrogates(" ".join(text[:300].split()) + location + hint)
