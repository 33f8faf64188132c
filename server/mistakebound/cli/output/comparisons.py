"""Prints the result of `compare`."""

import textwrap
from collections.abc import Sequence

from rich.table import Table

from mistakebound.api import formatting
from mistakebound.api.comparisons import (
    Comparison,
    DatasetSummary,
    ResultTable,
    create_unlabeled_table,
    make_printable,
)

from ..terminal import Terminal

_MAX_LISTED_COLUMNS = 8
_LINE_WIDTH, _UNLIMITED_WIDTH = 80, 10_000


def print_comparison(terminal: Terminal, result: Comparison) -> None:
    """Prints to `terminal` a table for each adversary and setting of `result`, and a legend."""
    console, table_set = terminal.console, result.tables()
    console.print(make_printable(table_set.title), style="bold")
    for sentence in _describe_dataset(result, result.data) if result.data else ():
        text = textwrap.fill(make_printable(sentence), _LINE_WIDTH, subsequent_indent="  ")
        terminal.print_line(text)
    for group, table in zip(result.panels, table_set.tables, strict=True):
        _print_table(terminal, table)
        if unlabeled := create_unlabeled_table(group):
            _print_table(terminal, unlabeled)
    console.print("\n" + table_set.legend, style="dim")
    terminal.print_line(f"Seed {formatting.seed_to_json(result.seed)}")


def _print_table(terminal: Terminal, table: ResultTable) -> None:
    grid = Table(box=None, pad_edge=False, header_style="underline")
    grid.add_column("learner", overflow="fold")
    for column in table.columns:
        grid.add_column(f"{column.unit}\n{column.heading}".strip(), justify="right", no_wrap=True)
    for row in table.learners:
        grid.add_row(make_printable(row.name), *row.cells)
    if table.references:
        grid.add_row("\nreference", style="bold")
    for row in table.references:
        grid.add_row(make_printable(row.name), *row.cells, style="italic")
    unlimited = terminal.console.options.update_width(_UNLIMITED_WIDTH)
    if terminal.console.measure(grid, options=unlimited).maximum > terminal.console.width:
        grid.padding = 0, 1, 0, 0  # Narrow the gaps before any name is folded.
    terminal.console.print("\n" + make_printable(table.title), style="bold")
    terminal.console.print(grid)
    for note in table.notes:
        terminal.console.print(make_printable(note))


def _describe_dataset(result: Comparison, data: DatasetSummary) -> list[str]:
    (low, high), names = data["range"] or (0, 1), _join_names(data["columns"])
    exclusions = [f"{name} ({reason})" for name, reason in data["left_out"].items()]
    codes = " and ".join(f"{word} is {y}" for word, y in data["words"].items())
    roles = f"{data['label']} is predicted from" if data["label"] else "They are the losses of"
    best_loss = None if result.references() else result.best_loss
    sentences = [
        f"{data['file']} has {data['rows']:,} rows. {roles} {names}.",
        exclusions and f"Left out: {', '.join(exclusions)}.",
        data["sorted_by"]
        and f"The rows are played oldest first, by {data['sorted_by']}. "
        "Use --keep-order to keep the order of the file.",
        codes and f"In the labels, {codes}.",
        (low, high) != (0, 1)
        and f"The range {low:g} to {high:g} is played as 0 to 1. Losses are in the data's units.",
        data["asleep"] and _describe_sleep(data),
        data["held_out"] and _describe_held_out_rows(result, data),
        data["unlabeled"] and _describe_unlabeled_rows(result, data),
        best_loss is not None and f"The best in hindsight loses {best_loss:z.7g}.",
    ]
    return [sentence for sentence in sentences if isinstance(sentence, str) and sentence]


def _describe_sleep(data: DatasetSummary) -> str:
    counts = sorted(data["asleep"].items(), key=lambda item: -item[1])
    total, names = sum(data["asleep"].values()), [f"{name} ({n:,})" for name, n in counts]
    subject = "1 forecast is" if total == 1 else f"{total:,} forecasts are"
    return f"{subject} missing: {_join_names(names)}. An expert with no forecast is asleep."


def _describe_held_out_rows(result: Comparison, data: DatasetSummary) -> str:
    count = data["held_out"]
    rows, verb = ("row", "is") if count == 1 else (f"{count:,} rows", "are")
    if all(group.rules.rounds + count == data["rows"] for group in result.panels):
        return f"The last {rows} {verb} held out."
    return f"The {rows} after the last round {verb} held out."


def _describe_unlabeled_rows(result: Comparison, data: DatasetSummary) -> str:
    count = data["unlabeled"]
    subject = (
        "1 more row has no label. It is"
        if count == 1
        else f"{count:,} more rows have no label. They are"
    )
    if any(group.rules.rounds == data["rows"] for group in result.panels):
        return f"{subject} predicted, but not scored."
    return f"{subject} not predicted, because --holdout or --rounds ends the game earlier."


def _join_names(names: Sequence[str]) -> str:
    unlisted_count = len(names[_MAX_LISTED_COLUMNS:])
    suffix = f" and {unlisted_count} more" if unlisted_count else ""
    return ", ".join(names[:_MAX_LISTED_COLUMNS]) + suffix
