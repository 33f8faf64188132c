import io

import pytest

from mistakebound.common.csv_reader import Dialect, detect_dialect, split_at_header
from mistakebound.common.errors import BadInput


def detect_widest_dialect(text, **options):
    def rank_sample(delimiter, rows):
        return (max((len(cells) - 1 for _, cells in rows), default=0),)

    return detect_dialect(lambda: io.StringIO(text), rank_sample, **options)


def rank_by_width(index, cells, next_cells):
    return (len(cells),) if len(cells) > 1 else ()


@pytest.mark.parametrize("delimiter", ",;\t| ")
def test_dialect_with_the_highest_rank_is_selected(delimiter):
    dialect, rows = detect_widest_dialect('a,b\n\n"1\n2",3\n'.replace(",", delimiter))
    assert dialect == Dialect(delimiter, skipinitialspace=delimiter != "\t")
    assert rows == [(1, ["a", "b"]), (4, ["1\n2", "3"])]


@pytest.mark.parametrize("delimiters", [",;", ";,"])
def test_first_delimiter_wins_a_tie(delimiters):
    dialect, _ = detect_widest_dialect("a,b;c\n", delimiters=delimiters)
    assert dialect.delimiter == delimiters[0]


def test_syntax_error_is_raised_if_no_dialect_is_plausible():
    with pytest.raises(BadInput, match="line 1: the quote"):
        detect_widest_dialect('"a,b\n1,2\n')


def test_rows_are_split_at_the_first_row_with_the_highest_rank():
    rows = [(1, ["title"]), *((line_number, ["a", "b"]) for line_number in range(2, 40))]
    split = split_at_header(rows, rank_by_width)
    assert (split.title_rows, split.header, list(split.data_rows)) == (rows[:1], rows[1], rows[2:])


@pytest.mark.parametrize(("title_count", "expected_header"), [(19, ["a", "b"]), (20, [])])
def test_header_is_among_the_first_20_rows(title_count, expected_header):
    rows = list(enumerate([["title"]] * title_count + [["a", "b"]], 1))
    assert split_at_header(rows, rank_by_width).header[1] == expected_header


def test_every_row_is_data_if_no_row_is_a_candidate():
    rows = [(1, ["0", "1"]), (2, ["1", "1"])]
    split = split_at_header(rows, rank_by_width, lambda index, cells: False)
    assert (split.rank, split.title_rows, list(split.data_rows)) == ((), [], rows)
