"""Splits and joins command lines by the quoting rules of this operating system."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence

_WINDOWS_TOKEN = re.compile(r'(?P<backslashes>\\*)"|.', re.DOTALL)


def join_command(arguments: Sequence[str]) -> str:
    """Returns a command line that `split_command` splits into `arguments`."""
    return subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)


def split_command(command: str) -> list[str]:
    """Returns the arguments in `command`. Raises ValueError if a quotation is not closed."""
    return _split_windows_command(command) if sys.platform == "win32" else shlex.split(command)


def _split_windows_command(command: str) -> list[str]:
    """Follows the C runtime: only double quotes group, and backslashes escape only before one."""
    arguments: list[str] = []
    in_quotes = in_argument = False
    for token in _WINDOWS_TOKEN.finditer(command):
        if token[0] in " \t" and not in_quotes:
            in_argument = False
            continue
        if not in_argument:
            arguments.append("")
            in_argument = True
        if token["backslashes"] is None:
            arguments[-1] += token[0]
        else:
            pair_count, is_escaped = divmod(len(token["backslashes"]), 2)
            arguments[-1] += "\\" * pair_count + '"' * is_escaped
            in_quotes ^= not is_escaped
    if in_quotes:
        raise ValueError("No closing quotation")
    return arguments
