"""Renders tables as LaTeX, for the booktabs package."""

import re
from collections.abc import Iterable, Iterator

from .model import Column, ResultTable, TableSet, make_printable

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # At the start of a row, these would be an argument of the command that ends the row before.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "±": r"$\pm$",
        "≥": r"$\geq$",
    }
)


def render_latex(table_set: TableSet) -> str:
    """Returns a `table` environment for each table of `table_set`. The legend is a comment."""
    comments = [r"% Needs \usepackage{booktabs}.", f"% {make_printable(table_set.legend)}"]
    tables = ("\n".join(_iter_lines(table, table_set.title)) for table in table_set.tables)
    return "\n\n".join(["\n".join(comments), *tables]) + "\n"


def _iter_lines(table: ResultTable, title: str) -> Iterator[str]:
    caption = " ".join([f"{title}, {table.title}.", *table.notes])
    yield from (r"\begin{table}", r"\centering", rf"\caption{{{_escape(caption)}}}")
    yield from (rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}", r"\toprule")
    yield _join_cells("learner", (_escape(column.heading) for column in table.columns))
    if any(column.exponent for column in table.columns):
        yield _join_cells("", map(_format_unit, table.columns))
    for rows, template in (table.learners, "{}"), (table.references, r"\emph{{{}}}"):
        yield from [r"\midrule"] if rows else []
        for row in rows:
            yield _join_cells(template.format(_escape(row.name)), map(_format_number, row.cells))
    yield from (r"\bottomrule", r"\end{tabular}", r"\end{table}")


def _join_cells(name: str, cells: Iterable[str]) -> str:
    return " & ".join([name, *cells]) + r" \\"


def _format_unit(column: Column) -> str:
    return rf"$\times 10^{{{column.exponent}}}$" if column.exponent else ""


def _format_number(cell: str) -> str:
    formula = re.sub(r"e(-?\d+)$", r" \\times 10^{\1}", cell.replace("≥", r"{\geq}"))
    return formula and f"${formula}$"


def _escape(text: str) -> str:
    """Also separates hyphens, which LaTeX would join into a dash."""
    return re.sub("-(?=-)", "-{}", make_printable(text).translate(_ESCAPES))
