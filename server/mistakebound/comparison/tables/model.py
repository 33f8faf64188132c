"""A table of results as plain text, which each renderer escapes for its own format."""

from collections.abc import Sequence
from typing import NamedTuple


class Column(NamedTuple):
    """The `heading` of a column of numbers, whose cells are in units of 10 to the `exponent`."""

    heading: str
    exponent: int = 0

    @property
    def unit(self) -> str:
        """The factor that applies to every cell, such as "×1e6". It is empty if that is 1."""
        return f"×1e{self.exponent}" if self.exponent else ""


class Row(NamedTuple):
    """The `name` of a learner or a reference, and one of `cells` for each column."""

    name: str
    cells: Sequence[str]


class ResultTable(NamedTuple):
    """The results against one adversary, or on one dataset, in one setting."""

    title: str
    columns: Sequence[Column]
    learners: Sequence[Row]
    references: Sequence[Row] = ()
    notes: Sequence[str] = ()
    """A sentence for each learner that forfeited or exceeded its bound."""


class TableSet(NamedTuple):
    """All `tables` of a comparison, with their shared `title` and the `legend` of their columns."""

    title: str
    tables: Sequence[ResultTable]
    legend: str


def make_printable(text: str) -> str:
    """Returns `text` on one line, with an escape sequence for each unprintable character."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(text.split()))
