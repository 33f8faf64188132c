"""What `serve` and `export` print."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mistakebound.api.formatting import join_command, pluralize

from ..terminal import Terminal

if TYPE_CHECKING:
    from mistakebound.api.servers import ServerInfo


def print_banner(terminal: Terminal, data: Path, server: "ServerInfo") -> None:
    """Prints where `server` listens, that its store is in `data`, and how to try it."""
    url, reason, name = server.url, server.no_uploads_reason, server.tournament_name
    lines = [f"Serving {name!r} at {url}, with its store in {data}. Ctrl-C stops."]
    if server.assignment > 1:
        lines.append(
            f"It is assignment {server.assignment} of this store, and grades only its own uploads. "
            "To continue another instead, set assignment = NUMBER in the tournament file."
        )
    if reason:
        lines.append(f"It takes no uploads: {reason}.")
    steps = ["new mine.py", f"{'connect' if reason else 'submit'} mine.py {url}", f"watch {url}"]
    if not server.allows_guests:
        steps[:0] = (
            f"accounts add me --organiser --data {join_command([str(data)])}",
            f"login {url}",
        )
    lines += ["To try it:", *(f"  mistakebound {step}" for step in steps)]
    values = {
        "url": url,
        "websocket": server.websocket_url,
        "data": str(data),
        "no_uploads": reason,
    }
    terminal.print_result(values, "\n".join(lines))


def print_export(terminal: Terminal, summary: Mapping[str, Any]) -> None:
    """Prints the `summary` of an export."""
    games, submissions = (pluralize(summary[f"{noun}s"], noun) for noun in ("game", "submission"))
    terminal.print_line(f"Wrote {games} and {submissions} to {summary['folder']}.")
    if counts := ", ".join(f"{count} {status}" for status, count in summary["accounts"].items()):
        terminal.print_line(f"Grades, on {', '.join(summary['graded_on'])}: {counts}.")
    if summary["finals_left_out"]:
        terminal.print_line("Unreleased finals, and so the grades, are left out; see --finals.")
