"""The description of a dataset that is shown to its user. It does not import Arrow."""

from typing import TypedDict


class DatasetSummary(TypedDict):
    """How a dataset was read: the `data` key of the JSON output.

    `rows` counts the rows with a label, and `unlabeled` the last rows without one. `left_out` gives
    the reason for each excluded column, `words` the value of each categorical label, and `asleep`
    the number of missing forecasts of each expert that has any. `range` is played as 0 to 1; it is
    None if the data is played in its own units. `sorted_by` is the date column by which the rows
    were reordered. A loss matrix has no `label`.
    """

    file: str
    rows: int
    label: str | None
    columns: list[str]
    left_out: dict[str, str]
    words: dict[str, int]
    range: tuple[float, float] | None
    sorted_by: str | None
    held_out: int
    asleep: dict[str, int]
    unlabeled: int
