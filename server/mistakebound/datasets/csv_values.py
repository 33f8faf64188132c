"""Reads the selected columns of a CSV file into arrays."""

from typing import Any

import numpy as np
import pyarrow

from mistakebound.common.errors import BadInput

from .arrow_arrays import convert_from_numpy, convert_to_matrix
from .column_selection import ColumnSelection, TableValues, check_row_count, compute_max_rows
from .csv_parser import TableParser
from .csv_schema import CsvSchema
from .text_columns import decode_categories


def read_csv_values(
    schema: CsvSchema, selection: ColumnSelection, decimal_mark: str | None
) -> TableValues:
    """Reads the columns in `selection`. If `decimal_mark` is None, it is inferred."""
    played, width = selection.get_played(), len(selection.inputs)
    coded = selection.categorical | selection.undecided
    date_chunks: dict[int, list[Any]] = {column: [] for column in selection.get_dates()}
    numeric = [column for column in played if column not in coded]
    parser = TableParser(schema, numeric, [*coded, *date_chunks], decimal_mark, selection.codes)
    # Pages that are never written use no memory, so the arrays can be as large as the limit.
    capacity = min(compute_max_rows(width), schema.path.stat().st_size // len(played) + 1)
    points, labels, row_count = np.empty((capacity, width)), np.zeros(capacity), 0

    def get_numbers(batch: Any, column: int) -> Any:
        if column not in coded:
            return batch[str(column)]
        mark = parser.get_decimal_mark() if column in selection.undecided else "."
        return convert_from_numpy(decode_categories(batch[str(column)], column, selection, mark))

    try:
        for batch in (part for table in parser.parse_tables() for part in table.to_batches()):
            rows = slice(row_count, row_count := row_count + len(batch))
            check_row_count(row_count, width)
            block = convert_to_matrix([get_numbers(batch, column) for column in played])
            points[rows] = block[:, :width]
            if selection.label is not None:
                labels[rows] = block[:, width]
            for column, chunks in date_chunks.items():
                chunks.append(batch[str(column)])
    except pyarrow.ArrowInvalid as error:
        schema.check_row_widths()
        raise BadInput(str(error)[:200]) from None
    dates = {c: pyarrow.chunked_array(chunks, "string") for c, chunks in date_chunks.items()}
    return TableValues(points[:row_count], labels[:row_count], dates, parser.decimal_mark or ".")
