"""Builds the tables of a comparison from its results."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mistakebound.common.formatting import pluralize
from mistakebound.leaderboard.formatting import SEARCH_TAGS, format_bounds

from ..results import ComparisonGroup, ComparisonRow, ReferenceRow
from .legends import format_dataset_legend, format_game_legend
from .model import Column, ResultTable, Row, TableSet
from .number_formats import (
    NumberFormat,
    select_game_format,
    select_ranking_format,
    select_total_format,
)

_HEURISTIC_TAG = " (heuristic)"

_Values = Mapping[str, Any]
"""The numbers of one row by heading. None is an empty cell."""


def create_table_set(
    title: str,
    groups: Sequence[ComparisonGroup],
    references: Sequence[Sequence[ReferenceRow]],
    switches: int,
) -> TableSet:
    """Returns a table under `title` for each of `groups`, with its list of `references`.

    `switches` is the number of switches of the switching regret, for the legend.
    """
    rows = [list(group.iter_rows()) for group in groups]
    all_rows = [row for group_rows in rows for row in group_rows]
    if not groups[0].rules.dataset:
        tables = list(map(_create_game_table, groups, rows))
        return TableSet(title, tables, format_game_legend(all_rows, switches))
    tables = list(map(_create_dataset_table, groups, rows, references))
    return TableSet(title, tables, format_dataset_legend(groups, all_rows, tables, switches))


def _create_game_table(group: ComparisonGroup, rows: list[ComparisonRow]) -> ResultTable:
    rows = sorted(rows, key=lambda row: row["regret"])
    values = [{"loss": row["loss"], **_get_regrets(row)} for row in rows]
    number_format = select_game_format(row["regret"] for row in rows)
    formats = dict.fromkeys(_list_filled_headings(values), number_format)
    value = f": value {format_bounds(group.value)}" if group.value else ""
    tag = _HEURISTIC_TAG if any("adversary" in row["heuristic"] for row in rows) else ""
    learners = [_format_learner(group, *pair, formats) for pair in zip(rows, values, strict=True)]
    title, notes = f"against {group.title}{tag}{value}", list(_iter_notes(rows))
    return ResultTable(title, _create_columns(formats), learners, (), notes)


def _create_dataset_table(
    group: ComparisonGroup, rows: list[ComparisonRow], references: Sequence[ReferenceRow]
) -> ResultTable:
    rows = sorted(rows, key=lambda row: row["loss"])
    is_square = group.rules.loss == "square"
    lead = "RMSE" if is_square else "mean loss"

    def get_means(row: Mapping[str, Any]) -> _Values:
        means = {lead: row["mean_loss"], "test": row.get("test_loss")}
        return {k: v and math.sqrt(v) for k, v in means.items()} if is_square else means

    values = [{**get_means(row), **_get_regrets(row)} for row in rows]
    reference_values = list(map(get_means, references))
    total_format = select_total_format(row["regret"] for row in rows)
    formats = {}
    for heading in _list_filled_headings(values):
        column = [row.get(heading) for row in (*values, *reference_values)]
        if heading in (lead, "test"):
            formats[heading] = select_ranking_format(column)
        else:  # A bound may be orders of magnitude above every regret.
            formats[heading] = select_total_format(column) if heading == "bound" else total_format
    learners = [_format_learner(group, *pair, formats) for pair in zip(rows, values, strict=True)]
    reference_rows = [
        Row(_get_reference_name(row), [formats[h].format_cell(cells.get(h)) for h in formats])
        for row, cells in zip(references, reference_values, strict=True)
    ]
    columns, notes = _create_columns(formats), list(_iter_notes(rows))
    return ResultTable(f"on {group.title}", columns, learners, reference_rows, notes)


def _get_regrets(row: ComparisonRow) -> _Values:
    high, regret = row["high"], row["regret"]
    # The mean of equal scores has a margin of rounding error.
    has_margin = high is not None and not math.isclose(
        high, regret, abs_tol=1e-12 * abs(row["loss"])
    )
    return {
        "regret": regret,
        "±": (high or 0) - regret if has_margin else None,
        "bound": row["bound"],
        "window": row["window_regret"],
        "switching": row["switching_regret"],
    }


def _list_filled_headings(values: Sequence[_Values]) -> list[str]:
    return [heading for heading in values[0] if any(row[heading] is not None for row in values)]


def _create_columns(formats: Mapping[str, NumberFormat]) -> list[Column]:
    return [Column(heading, number_format.exponent) for heading, number_format in formats.items()]


def _format_learner(
    group: ComparisonGroup, row: ComparisonRow, values: _Values, formats: Mapping[str, NumberFormat]
) -> Row:
    """A lower bound is prefixed with ≥."""
    lower_bounds = ["regret" if group.rules.agnostic else "loss"] if row["proved"] is False else []
    lower_bounds += [] if row["exact_windows"] else ["window", "switching"]
    cells = {heading: formats[heading].format_cell(values[heading]) for heading in formats}
    texts = [f"≥{cell}" if cell and h in lower_bounds else cell for h, cell in cells.items()]
    search_tag = None if row["proved"] else SEARCH_TAGS.get(row["search"] or "")
    tags = _HEURISTIC_TAG if "learner" in row["heuristic"] else ""
    tags += f" ({search_tag[0]})" if search_tag else ""
    tags += " (bound exceeded)" if row["violation"] else ""
    tags += " (forfeit)" if row["forfeits"] and group.rules.dataset else ""
    return Row(row["name"] + tags, texts)


def _get_reference_name(row: ReferenceRow) -> str:
    return row["name"] if row["expert"] is None else f"{row['kind']}: {row['expert']}"


def _iter_notes(rows: Sequence[ComparisonRow]) -> Iterator[str]:
    """Yields a line for each learner that forfeited, and then for each that exceeded its bound."""
    for row in (row for row in rows if row["forfeit"]):
        yield f"{row['name']}: in {row['forfeits']} of {row['games']} games, {row['forfeit']}"
    for name, violation in ((row["name"], row["violation"]) for row in rows if row["violation"]):
        details = (
            f"after {pluralize(violation['round'], 'round')} the regret is "
            f"{violation['score']:z.5g}, above {violation['bound']:z.5g}."
        )
        if violation["conclusive"]:
            yield f"{name}: its bound is false: {details}"
        else:
            hint = "More --repetitions would rule out chance."
            yield f"{name}: its bound is exceeded: {details} {hint}"
