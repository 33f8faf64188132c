"""Writes a working bot to start from."""

import re
from pathlib import Path
from typing import NamedTuple

from mistakebound.bots.loading.command_lines import join_command
from mistakebound.common.errors import BadInput
from mistakebound.game.rules import Role

_LANGUAGE_BY_SUFFIX = {".py": "py", ".js": "js", ".mjs": "js"}


class Starter(NamedTuple):
    """A new bot's file, and the text that names the bot in a command."""

    file: Path
    bot: str
    is_uploadable: bool


def write_starter(file: Path, role: Role = "learner") -> Starter:
    """Writes a bot of `role` to the new `file`, in the language that its suffix names."""
    file = file if file.suffix else file.with_name(f"{file.name or 'mine'}.py")
    if not (language := _LANGUAGE_BY_SUFFIX.get(file.suffix.lower())):
        raise BadInput(f"{file} must end in .py, .js or .mjs")
    template = Path(__file__).with_name("starter_templates") / f"{role}.{language}.txt"
    source = template.read_text("utf-8").replace("NAME", re.sub(r"\W", "_", file.stem)[:64])
    try:
        with file.open("x", encoding="utf-8") as output:
            output.write(source)
    except OSError as error:
        raise BadInput(f"{file} was not written: {error.strerror}") from None
    is_python = language == "py"
    bot = str(file) if is_python else f"exec:node {join_command([str(file)])}"
    return Starter(file, bot, is_python)
