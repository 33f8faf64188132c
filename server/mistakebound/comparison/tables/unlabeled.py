"""Builds a short table of the predictions for a dataset's unlabeled rows."""

from ..results import ComparisonGroup
from .model import Column, ResultTable, Row
from .number_formats import select_value_format

_MAX_LEARNERS, _MAX_ROWS = 3, 5


def create_unlabeled_table(group: ComparisonGroup) -> ResultTable | None:
    """Returns the first such predictions of the best learners in `group`, or None without any."""
    rows = sorted(group.iter_rows(), key=lambda row: row["loss"])
    predictions = {r["name"]: p for r in rows if (p := r.get("unlabeled_predictions"))}
    if not predictions:
        return None
    shown = {name: p[:_MAX_ROWS] for name, p in list(predictions.items())[:_MAX_LEARNERS]}
    number_format = select_value_format(value for values in shown.values() for value in values)
    numbers = range(group.rules.rounds + 1, group.rules.rounds + 1 + max(map(len, shown.values())))
    columns = [Column(f"row {number}", number_format.exponent) for number in numbers]
    learners = [Row(name, [*map(number_format.format_cell, p)]) for name, p in shown.items()]
    notes = [] if shown == predictions else ["--predictions-file writes every row and learner."]
    return ResultTable("predictions for the rows with no label", columns, learners, (), notes)
