"""Reads the moves in a JSON file: an audit's witness, a game, or a list of [x, y]."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from mistakebound.common.errors import BadInput
from mistakebound.common.file_io import parse_user_path, read_text

MAX_FILE_BYTES = 2**28


class SavedGame(NamedTuple):
    """The moves as the file has them. None has been validated."""

    examples: list[tuple[Any, Any]]
    predictions: list[Any]
    proposals: list[Any]
    announced: Any
    loop: Any


def read_saved_game(file: str) -> SavedGame:
    """Returns the moves in `file`. Raises BadInput if it has none of the accepted forms."""
    path = parse_user_path(file)
    return _read_cached(path, path.stat().st_mtime_ns if path.is_file() else None)


@lru_cache(maxsize=8)
def _read_cached(path: Path, _mtime_ns: int | None) -> SavedGame:
    text = read_text(path, MAX_FILE_BYTES)
    try:
        content = json.loads(text)
        saved = content if isinstance(content, dict) else {"witness": content}
        if "witness" not in saved:
            rounds = saved["rounds"]
            saved["witness"] = [(row["x"], row["y"]) for row in rounds]
            for column, key in (("predictions", "p"), ("proposals", "hypothesis")):
                saved[column] = [row[key] for row in rounds if key in row]
        examples = [(x, y) for x, y in saved["witness"] or ()]
        predictions, proposals = (list(saved.get(key, ())) for key in ("predictions", "proposals"))
    except (ValueError, TypeError, KeyError, RecursionError):
        message = f"{path} must hold a witness, a game, or a list of [x, y], as JSON"
        raise BadInput(message) from None
    return SavedGame(examples, predictions, proposals, saved.get("announced"), saved.get("loop"))
