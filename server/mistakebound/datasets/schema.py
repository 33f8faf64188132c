"""The view of a table that files, arrays and frames share: column names, and cells as text."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence

from mistakebound.common.csv_reader import is_summary_name
from mistakebound.common.errors import BadInput, format_suggestion

from .cells import has_value, is_number

_MIN_SAMPLE_ROWS, _MAX_SAMPLE_CELLS = 30, 3000
_MAX_SUMMARY_ROWS = 6
_SEPARATORS = re.compile(r"[\s_-]+")


class Schema(ABC):
    """A table whose columns are named by `header`. A `column` parameter is an index into it.

    If `is_named` is false, the source has no names and `header` holds the columns' indices.
    """

    index_columns: Sequence[int] = ()
    """The columns that come from a frame's index, and so are never inputs by default."""

    def __init__(self, source_name: str, header: list[str], is_named: bool) -> None:
        self.source_name, self.header, self.is_named = source_name, header, is_named
        self.sample_size = max(_MIN_SAMPLE_ROWS, _MAX_SAMPLE_CELLS // len(header))
        self._name_counts = Counter(header)

    @abstractmethod
    def get_sample(self, column: int) -> list[str]:
        """Returns the stripped cells of `column` in the first `sample_size` rows."""

    @abstractmethod
    def iter_cells(self, column: int) -> Iterator[str]:
        """Yields the stripped cells of `column` in every row."""

    @abstractmethod
    def find_cell(self, row_index: int, column: int) -> tuple[str, str]:
        """Returns a description of the row for an error message, and its cell in `column`."""

    @abstractmethod
    def check_summary_rows(self) -> None:
        """Raises BadInput if one of the last rows holds totals or averages."""

    def find_column(self, key: str | int) -> int:
        """Returns the index of the column named `key`, or else the one whose index is `key`."""
        for normalize in (str.strip, normalize_name):
            names, name = list(map(normalize, self.header)), normalize(str(key))
            if (match_count := names.count(name)) > 1:
                raise BadInput(f"{match_count} columns are called {key!r}")
            if match_count:
                return names.index(name)
            if isinstance(key, int):  # Normalizing would drop a minus sign.
                width = len(self.header) - len(self.index_columns)
                if not -width <= key < width:
                    raise BadInput(f"there is no column {key}; the indices are 0 to {width - 1}")
                return key % width
        hint = format_suggestion(str(key), self.header[:40])
        raise BadInput(f"there is no column {key!r}; {hint}")

    def get_column_name(self, column: int) -> str:
        """Returns the name of `column`, with its number if the name is missing or not unique."""
        if not (name := self.header[column]):
            return f"column {column + 1}"
        return name if self._name_counts[name] == 1 else f"{name} (column {column + 1})"

    def get_sample_cells(self, column: int) -> list[str]:
        """Returns the sample of `column` without missing values."""
        return list(filter(has_value, self.get_sample(column)))

    def is_numeric(self, column: int) -> bool:
        """Whether half the sample of `column` is numbers, so that a typo does not exclude it."""
        cells = self.get_sample_cells(column)
        return 2 * sum(map(is_number, cells)) >= len(cells)

    def locate_cell(self, row_index: int, column: int) -> tuple[str, str]:
        """Returns the location of a cell for an error message, and the cell."""
        row, cell = self.find_cell(row_index, column)
        return f"{row}, column {self.get_column_name(column)!r}", cell


def find_summary_names(names: list[str]) -> list[str]:
    """Returns those of `names`, the first cells of the last rows, that mark a summary row."""
    # Above the last row, a name that recurs is a category, as "average" is among ratings.
    unique_names = [name for name in names[-_MAX_SUMMARY_ROWS:] if names.count(name) == 1]
    return list(filter(is_summary_name, [*unique_names, *names[-1:]]))


def normalize_name(name: str) -> str:
    """Returns `name` without differences of case, spacing, or NumPy's comment prefix."""
    return _SEPARATORS.sub(" ", name).strip().removeprefix("# ").casefold()


def create_index_names(count: int) -> list[str]:
    """Returns the names of `count` columns that have none."""
    return [str(column) for column in range(count)]
