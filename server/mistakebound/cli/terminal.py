"""A command's output, errors and progress bar."""

import json
import logging
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from typer import Exit

from mistakebound.api import BadInput, InternalError

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

# Control characters, and those that reorder text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    """Returns `text`, which may come from a bot, with nothing that a terminal would interpret."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def create_table(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> "Table":
    """Returns a borderless table of `rows` under `headings`. A cell that is None is empty."""
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=None, pad_edge=False, header_style="underline")
    for row in rows:
        table.add_row(*(escape_control_characters("" if c is None else str(c)) for c in row))
    return table


class Terminal:
    """A context that owns standard output, and turns errors into exit statuses.

    Inside it, what bots and classes print goes to standard error. With `is_json`, so does all text.
    """

    def __init__(self, is_json: bool) -> None:
        self.is_json = is_json

    def __enter__(self) -> Self:
        sys.stdout.flush()
        encoding = "utf-8" if self.is_json else sys.stdout.encoding
        self._stdout = os.fdopen(os.dup(1), "w", encoding=encoding, errors="replace")
        os.dup2(2, 1)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        handler = logging.StreamHandler()
        handler.format = lambda record: escape_control_characters(record.getMessage())  # type: ignore[method-assign]
        logging.getLogger("mistakebound").addHandler(handler)
        return self

    def __exit__(self, error_type: object, error: BaseException | None, _: object) -> None:
        sys.stdout.flush()
        os.dup2(self._stdout.fileno(), 1)
        with suppress(BrokenPipeError):
            self._stdout.close()
        if isinstance(error, BadInput | InternalError):
            self.print_notice(f"error: {error}")
            raise Exit(2 if isinstance(error, BadInput) else 1)

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console

        return Console(file=self._stdout, markup=False, highlight=False, emoji=False)

    def print_notice(self, text: str) -> None:
        """Prints `text` to standard error."""
        print(escape_control_characters(text), file=sys.stderr, flush=True)

    def print_line(self, *lines: str) -> None:
        """Prints `lines` as they are, to standard error if the output is JSON."""
        stream = sys.stderr if self.is_json else self._stdout
        print(escape_control_characters("\n".join(lines)), file=stream, flush=True)

    def print_wrapped(self, text: str, style: str | None = None) -> None:
        """Prints `text` in a Rich `style`, wrapped to the terminal's width."""
        self.console.print(escape_control_characters(text), style=style)

    def print_table(self, headings: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
        """Prints `rows` under `headings`."""
        self.console.print(create_table(headings, rows))

    def print_result(self, result: Any, text: str | Callable[["Terminal", Any], None]) -> None:
        """Prints `result` as JSON, or else as `text`: a string, or a function that prints it."""
        if self.is_json:
            values = result if isinstance(result, Mapping) else result.as_json()
            print(json.dumps(values), file=self._stdout, flush=True)
        elif isinstance(text, str):
            self.print_line(text)
        else:
            text(self, result)

    @contextmanager
    def show_progress(self, label: str, is_enabled: bool = True) -> Iterator[Callable[..., None]]:
        """Shows a bar with `label` if `is_enabled` and standard error is a terminal.

        Yields a callback that takes a description, or the finished and the total count.
        """
        if not (is_enabled and sys.stderr.isatty()):
            yield lambda *_: None
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        columns = label, BarColumn(), "{task.description}", TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=None)

            def update_bar(progress: int | str, total: int = 0) -> None:
                if isinstance(progress, str):
                    bar.update(task, description=escape(escape_control_characters(progress)))
                else:
                    description = f"{progress:,} of {total:,}"
                    bar.update(task, completed=progress, total=total + 1, description=description)

            yield update_bar
