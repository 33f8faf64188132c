"""Finds the main file in a bot's directory, without running any of its code."""

import re
from pathlib import Path

from mistakebound.common.errors import BadInput

from . import archives

_BOT_CLASS = rb"(?m)^class +\w+ *\([^()]{0,200}\b(Learner|Adversary|Aggregator|ByLosses)\b"


def find_main_file(directory: Path) -> Path:
    """Returns bot.py, the only .py file, or the only file that defines a bot, in `directory`.

    If `directory` has no .py file, searches its subdirectories. Raises BadInput if it is ambiguous.
    """
    entries = archives.list_visible_entries(directory)
    scripts = [entry for entry in entries if entry.suffix == ".py" and entry.is_file()]
    if not scripts:
        return find_main_file(_select_subdirectory(entries))
    candidates = [script for script in scripts if script.name.lower() == "bot.py"] or scripts
    if len(candidates) == 1:
        return candidates[0]
    archives.check_size([script.stat().st_size for script in scripts])
    candidates = [script for script in scripts if re.search(_BOT_CLASS, script.read_bytes())]
    if len(candidates) != 1:
        names = ", ".join(script.name for script in (candidates or scripts)[:5])
        problem = "each define a bot" if candidates else "define no Learner or Adversary"
        raise BadInput(f"{names} {problem}; rename the main file to bot.py")
    return candidates[0]


def _select_subdirectory(entries: list[Path]) -> Path:
    directories = [entry for entry in entries if entry.is_dir()]
    if links := [directory for directory in directories if directory.is_symlink()]:
        raise BadInput(f"{links[0].name} in it is a link")  # It may point outside the bot.
    names = {path: {file.name for file in archives.list_files(path)} for path in directories}
    with_python = [path for path in directories if any(n.endswith(".py") for n in names[path])]
    candidates = [path for path in directories if "bot.py" in names[path]] or with_python
    if not candidates:
        raise BadInput("it must hold a bot.py, or another .py file that defines a bot")
    if len(candidates) > 1:
        listing = ", ".join(directory.name for directory in candidates[:5])
        raise BadInput(f"{listing} each hold Python files; name or upload only the bot's directory")
    return candidates[0]
