"""Renders tables as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterator

from .model import ResultTable, TableSet, make_printable

# An underscore inside a word is plain text. A colon or a dot may start an automatic link.
_SPECIAL = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])")


def render_markdown(table_set: TableSet) -> str:
    """Returns each table of `table_set` under its title, and then the legend."""
    blocks = [_escape_paragraph(table_set.title)]
    for table in table_set.tables:
        blocks += [f"**{_escape(table.title)}**", "\n".join(_iter_lines(table))]
        blocks += map(_escape_paragraph, table.notes)
    return "\n\n".join([*blocks, _escape_paragraph(table_set.legend)]) + "\n"


def _iter_lines(table: ResultTable) -> Iterator[str]:
    """Pads the cells, so that the source is readable too."""
    headings = [f"{c.heading} ({c.unit})" if c.unit else c.heading for c in table.columns]
    rows = [["learner", *headings]]
    rows += [[_escape(row.name), *row.cells] for row in table.learners]
    rows += [[f"*{_escape(row.name)}*", *row.cells] for row in table.references]
    name_width, *widths = (max(3, *map(len, column)) for column in zip(*rows, strict=True))
    rows.insert(1, [":".ljust(name_width, "-"), *(":".rjust(width, "-") for width in widths)])
    for name, *cells in rows:
        yield f"| {' | '.join([name.ljust(name_width), *map(str.rjust, cells, widths)])} |"


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", make_printable(text))


def _escape_paragraph(text: str) -> str:
    return _LIST_MARKER.sub(r"\1\\\2", _escape(text))
