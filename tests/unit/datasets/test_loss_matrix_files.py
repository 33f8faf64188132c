"""A file of losses keeps every row, whether or not it has a header."""

import math

import numpy as np
import pandas
import pytest
from numpy.testing import assert_array_equal

from mistakebound.common.errors import BadInput
from mistakebound.datasets.dataset import DatasetOptions, read_dataset

NAN = math.nan
LOSSES = np.array([[0.5, NAN, NAN], [-1.25, 2, 0], [3, NAN, 1], [0, 1, 2.5]])


@pytest.fixture
def read_losses(tmp_path):
    def read_losses(text):
        (tmp_path / "losses.csv").write_bytes(text.encode())
        return read_dataset(tmp_path / "losses.csv", DatasetOptions(loss_matrix=True))

    return read_losses


@pytest.mark.parametrize("delimiter", " ,\t;")
@pytest.mark.parametrize("names", ["", "abc"])
def test_a_file_from_numpy_keeps_its_first_row(tmp_path, delimiter, names):
    np.savetxt(
        path := tmp_path / "m.txt", LOSSES, delimiter=delimiter, header=delimiter.join(names)
    )
    data = read_dataset(path, DatasetOptions(loss_matrix=True))
    assert_array_equal(data.points, LOSSES)
    assert data.summary["columns"] == list(names or "012")


@pytest.mark.parametrize("label", [2, "2"])
def test_the_label_of_a_file_without_a_header_is_an_index(tmp_path, label):
    np.savetxt(
        path := tmp_path / "m.txt", rows := [[0.5, 1.5, 2.5], [3.5, 2, 5.5], [1, 0, 2]], "%g"
    )
    data = read_dataset(path, DatasetOptions(label))
    assert np.c_[data.points, data.labels].tolist() == rows


@pytest.mark.parametrize(
    "options",
    [{}, {"index": False}, {"index": False, "header": False}, {"header": ["0.1", "0.5", "0.9"]}],
)
@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}])
def test_a_file_from_pandas_gives_the_matrix(read_losses, options, dialect):
    text = pandas.DataFrame(LOSSES).to_csv(**options, **dialect)
    assert_array_equal(read_losses(text).points, LOSSES)


@pytest.mark.parametrize(
    "text",
    [
        "0,1\n1,0\n1,1\n",
        "\ufeff0,1\r\n\r\n1,0\r\n,\r\n1,1",
        "My losses\n0,1\n1,0\n1,1\n",
        "2024-01-03,1,1\n2024-01-02,1,0\n2024-01-01,0,1\n",
        "mon,0,1\ntue,1,0\nwed,1,1\n",
        "round,0.1,0.5\n1,0,1\n2,1,0\n3,1,1\n",
        '"a" "b"\n"1" 0 1\n"2" 1 0\n"3" 1 1\n',
    ],
)
def test_a_first_row_is_data_only_if_it_resembles_the_others(read_losses, text):
    assert read_losses(text).points.tolist() == [[0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n,\nnan,nan\n3,4\n", r"line 3 \(row 2 of the data\): every expert's loss is missing"),
        ("0.5,O.5,1\n1,2,3\n4,5,6\n", "line 1 .* column '1': 'O.5' is not a plain number"),
        ("#DIV/0!,0.5\n2.5,3\n4,5\n", "line 1 .* column '0': '#DIV/0!' is not a plain number"),
        ("1,2,3\n4,5,6\n7,8\n", "line 3 .* has 2 cells, but the first row has 3"),
        ("a,b,c\n1,2\n4,5,6\n7,8,9\n", "line 2 .* has 2 cells, but the header has 3"),
        ("a,b\n1,2,3,4\n4,5\n7,8\n", "line 2 .* has 4 cells, but the header has 2"),
    ],
)
def test_an_invalid_row_of_losses_is_an_error(read_losses, text, message):
    with pytest.raises(BadInput, match=message):
        read_losses(text)
