"""The forms that only arrays and frames have: separate labels, indices, masks and column types."""

import math
from datetime import date
from decimal import Decimal

import numpy as np
import pandas
import polars
import pyarrow
import pytest
from numpy.testing import assert_array_equal

from mistakebound.common.errors import BadInput
from mistakebound.datasets.dataset import DatasetOptions
from mistakebound.datasets.loader import load_dataset, read_rows_in_memory

NAN = math.nan
ROWS = [[1.5, 2], [NAN, 4], [5, 6]]


def load(data, label, **options):
    defaults = dict.fromkeys(["spec", "experts", "range", "positive", "decimal", "keep_order"])
    return load_dataset(data, DatasetOptions.parse(label=label, **defaults | options))


@pytest.mark.parametrize(
    "data",
    [
        ROWS,
        [(Decimal("1.5"), 2), (None, 4), (5, np.int8(6))],
        [["1.5", "2"], ["NA", "4"], ["5", "6"]],
        [{0: 1.5, 1: 2}, {1: 4}, {0: 5, 1: 6}],
        np.array(ROWS, np.float32),
        np.array(ROWS, object),
        np.array(ROWS, ">f8", order="F"),
        np.ma.masked_equal([[1.5, 2], [-99, 4], [5, 6]], -99),
        np.array([tuple(row) for row in ROWS], [("0", float), ("1", int)]),
        pandas.DataFrame(ROWS),
        pandas.DataFrame([[1.5, 2], [pandas.NA, 4], [5, 6]], index=[7, 3, 5]),
        pandas.DataFrame(ROWS).convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_each_form_of_a_matrix_gives_the_same_points(data):
    dataset = load(data, [7, 8])
    assert_array_equal(dataset.points, ROWS)
    assert dataset.points.dtype == float and dataset.points.flags.c_contiguous
    assert (dataset.summary["columns"], dataset.summary["asleep"]) == (["0", "1"], {"0": 1})


@pytest.mark.parametrize(
    "labels",
    [
        [1, 0],
        (True, False, None),
        ["yes", "no"],
        np.array([1, 0, NAN]),
        np.array([[1], [0]]),
        np.ma.masked_equal([1, 0, 9], 9),
        pandas.Series([True, False, None], dtype="boolean"),
        pandas.Series(["up", "down", None], dtype="category"),
        pandas.Categorical([1, 0]),
        pandas.DataFrame({"y": [1, 0]}),
        polars.Series([True, False, None]),
        polars.Series(["yes", "no"], dtype=polars.Categorical),
        pyarrow.array([1, 0, None]),
    ],
)
def test_each_form_of_labels_gives_the_same_labels(labels):
    dataset = load(np.array(ROWS) / 8, labels)
    assert (dataset.labels.tolist(), dataset.summary["unlabeled"]) == ([1, 0], 1)


@pytest.mark.parametrize(
    ("labels", "positive"), [([True, False], False), ([4.0, 2.0], 2), (["dry", "Rain"], "rain")]
)
def test_positive_may_have_the_type_of_the_labels(labels, positive):
    assert load([[0.5], [0.25]], labels, positive=positive).labels.tolist() == [0, 1]


@pytest.mark.parametrize("label", ["2", 2, -1, np.int64(2)])
def test_a_label_may_be_an_index(label):
    dataset = load(np.array([[1, 2, 3], [4, 5, 6]]), label, experts=[1])
    assert (dataset.points.tolist(), dataset.labels.tolist()) == ([[2], [5]], [3, 6])


def test_an_integer_is_a_name_before_it_is_an_index():
    frame = pandas.DataFrame([[1.5, 2.5, 3.5]], columns=[2, 0, "a"])
    assert (load(frame, 0).labels.tolist(), load(frame, 1).labels.tolist()) == ([2.5], [2.5])


def test_no_column_of_an_array_is_taken_for_an_id():
    assert load(np.arange(1, 10)[:, None], [500] * 9).summary["columns"] == ["0"]


def test_an_array_is_neither_copied_nor_modified():
    points, labels = np.array(ROWS), np.array([1.0, 2, 3])
    points.flags.writeable = labels.flags.writeable = False
    assert np.shares_memory(load(points, labels).points, points)
    assert_array_equal(load(points, labels, range=(0, 8)).points, np.array(ROWS) / 8)


def test_missing_values_are_counted_across_blocks():
    rng = np.random.default_rng(0)
    points = np.where(rng.random((5000, 30)) < np.linspace(0, 0.9, 30), NAN, 2.5)
    expected = {str(c): sum(map(math.isnan, points[:, c].tolist())) for c in range(1, 30)}
    assert load(points, np.ones(5000)).summary["asleep"] == expected
    points[4321] = NAN
    with pytest.raises(BadInput, match=r"row 4322 \(index 4321\): every expert's"):
        load(points, np.ones(5000))


@pytest.mark.parametrize(
    ("index", "first_date"),
    [
        (pandas.date_range("2024-01-01", periods=3), "2024-01-01"),
        (pandas.date_range("2024-01-01", periods=3, freq="h"), "2024-01-01 00:00:00"),
        (pandas.date_range("2024-01-01", periods=3, tz="UTC"), "2024-01-01 00:00:00Z"),
        (pandas.period_range("2024Q1", periods=3, freq="Q"), "2024-01-01"),
        (pandas.Index([date(2024, 1, day) for day in (1, 2, 3)]), "2024-01-01"),
        (pandas.Index([2024, 2025, 2026], name="year"), "2024"),
    ],
)
def test_a_pandas_index_is_the_date(index, first_date):
    frame = pandas.DataFrame({"a": [1.5, 2.5, 3.5], "y": [1, 2, NAN]}, index)[::-1]
    original = frame.copy()
    dataset = load(frame, "y")
    assert (dataset.points.tolist(), dataset.labels.tolist()) == ([[1.5], [2.5], [3.5]], [1, 2])
    assert dataset.dates.column(0)[0].as_py() == first_date
    assert frame.equals(original)


def test_typed_dates_order_a_polars_frame():
    frame = polars.DataFrame({"when": [date(2024, 1, 2), date(2024, 1, 1)], "a": [True, False]})
    dataset = load(frame.with_columns(nested=polars.Series([[1], [2]])), [5, 7])
    assert (dataset.points.tolist(), dataset.labels.tolist()) == ([[0], [1]], [7, 5])
    assert dataset.summary["left_out"] == {"when": "a date", "nested": "text"}


def test_labels_taken_from_the_frame_are_not_an_expert():
    frame = pandas.DataFrame({"a": [1.5, 2.5, 3.5], "y": [1.0, 4, 2]})
    assert load(frame, frame["y"]).summary["columns"] == ["a"]
    assert load(frame, frame["y"].shift(-1)).summary["columns"] == ["a", "y"]


FRAME = pandas.DataFrame({"a": [1.5, 2.5], "b": [3.5, 4.5]})


@pytest.mark.parametrize(
    ("data", "label", "message"),
    [
        (ROWS, [1, 2, 3, 4], "label has 4 values, but data has only 3 rows"),
        (ROWS, np.ones((3, 2)), r"label has the shape \(3, 2\)"),
        (ROWS, {1, 2}, "label cannot be a set"),
        (ROWS, 2, "there is no column 2"),
        (ROWS, None, "--loss-matrix"),
        (ROWS, [1, NAN, 3], r"row 2 \(index 1\), column 'label': the label is missing"),
        ([[1, 2], [3, "x"], [5, 6]], [1, 2, 3], r"row 2 \(index 1\), column '1': 'x' is not"),
        ([[1, 2], [3]], 0, "row 2 .* has the length 1, but the first row has 2"),
        ([["1,250", 1], ["950", 2]], 1, "row 1 .* could mark decimals or thousands"),
        ([1, 2], 0, r"the shape \(2,\)"),
        (np.ones((0, 2)), 0, "data is empty"),
        (7, 0, "data cannot have the type int"),
        ({"a": [1, 2], "y": [1]}, "y", "equal length"),
        (polars.Series([1, 2]), 0, "data must be a two-dimensional array"),
        (FRAME, FRAME["b"][::-1], "order their index differently"),
        (FRAME.set_axis(["x", "Total"]), "b", "row 2 .* 'Total', is a summary row"),
        ("data.csv", [1, 2], "with a file, label is a column's name"),
    ],
)
def test_malformed_data_is_rejected(data, label, message):
    with pytest.raises(BadInput, match=message):
        load(data, label)


@pytest.mark.parametrize(
    "row",
    [
        [1.5, None],
        np.array([1.5, NAN]),
        np.ma.masked_equal([1.5, 9], 9),
        [[1.5, "NA"]],
        {"a": 1.5},
        {"b": pandas.NA, "date": "2024-01-01", "a": np.float32(1.5)},
        {"b": [None], "a": [1.5]},
        [{"b": None, "a": 1.5}],
        pandas.Series({"b": NAN, "a": 1.5}),
        pandas.Series([1.5, NAN]),
        polars.Series([1.5, None]),
        pandas.DataFrame({"b": [NAN], "a": [1.5], "note": ["x"]}),
        polars.DataFrame({"b": [None], "a": [1.5]}),
        pyarrow.table({"a": [1.5]}),
    ],
)
def test_new_rows_are_matched_to_known_columns(row):
    names, matrix = read_rows_in_memory(row, ["a", "b"])
    assert names == ["a", "b"]
    assert_array_equal(matrix, np.array([[1.5, NAN]]), strict=True)


def test_first_rows_give_the_columns_and_are_copied():
    assert read_rows_in_memory({"year": 2024, "id": 7}, None)[0] == ["year", "id"]
    names, matrix = read_rows_in_memory(array := np.array(ROWS), None)
    assert names == ["0", "1"] and not np.shares_memory(matrix, array)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([1, 2, 3], "3 values, but there are 2 experts"),
        ([], "data is empty"),
        ({"a": 1, "B": 2}, "lacks the column 'b', and has the unknown column 'B'"),
        ({"a": 1, "b": "high"}, "row 1 .* column 'b': 'high' is not a finite number"),
        (np.array([[1, 2], [math.inf, 4]]), "row 2 .* column 'a': 'inf' is not a finite number"),
        (pandas.Series([1, 2, 3], ["a", "b", "b"]), "2 columns are called 'b'"),
    ],
)
def test_invalid_new_rows_are_rejected(rows, message):
    with pytest.raises(BadInput, match=message):
        read_rows_in_memory(rows, ["a", "b"])
