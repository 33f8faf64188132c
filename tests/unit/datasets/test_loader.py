"""A file, and every kind of table in memory, gives the same dataset or the same error."""

import csv
import math
from random import Random

import pandas
import polars
import pyarrow
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mistakebound.common.errors import BadInput
from mistakebound.datasets.dataset import DatasetOptions, InputKind
from mistakebound.datasets.loader import load_dataset

NAN = math.nan


def write_csv(columns, path):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def unify_types(columns):
    """Arrow and Polars hold a column that mixes text and numbers as text."""
    return {
        name: [None if cell is None else str(cell) for cell in cells]
        if any(isinstance(cell, str) for cell in cells)
        else [None if cell is None else float(cell) for cell in cells]
        for name, cells in columns.items()
    }


CONVERTERS = {
    "file": write_csv,
    "dict": lambda columns, _: columns,
    "pandas": lambda columns, _: pandas.DataFrame(columns),
    "nullable": lambda columns, _: pandas.DataFrame(columns).convert_dtypes(),
    "polars": lambda columns, _: polars.DataFrame(unify_types(columns)),
    "arrow": lambda columns, _: pyarrow.table(unify_types(columns)),
}


@pytest.fixture(params=CONVERTERS)
def load(request, tmp_path):
    def load(columns, label="y", **options):
        data = CONVERTERS[request.param](columns, tmp_path / "data.csv")
        return load_dataset(data, DatasetOptions(label, **options))

    return load


@pytest.mark.parametrize(
    ("forecasts", "labels", "expected_range"),
    [([0, 0.5], [1, 0.25], (0, 1)), ([-3.5, 7e9], [1, 0], None), ([0, 0.5], [0, -0.25], None)],
)
def test_values_keep_their_units_without_a_range(load, forecasts, labels, expected_range):
    data = load({"a": forecasts, "y": labels})
    assert (data.points[:, 0].tolist(), data.labels.tolist()) == (forecasts, labels)
    assert data.summary["range"] == expected_range


def test_a_range_rescales_labels_and_forecasts(load):
    data = load({"a": [10, None, 30], "b": [15, 20, 25], "y": [30, 15, None]}, range=(10, 30))
    assert_array_equal(data.points, [[0, 0.25], [NAN, 0.5], [1, 0.75]])
    assert (data.labels.tolist(), data.summary["range"]) == ([1, 0.25], (10, 30))


def test_sleeping_experts_and_unlabeled_rows_are_counted(load):
    data = load(
        {
            "date": ["2024-01-05", "2024-01-04", "2024-01-03", "2024-01-02", "2024-01-01"],
            "a": [None, 4.5, None, 2.5, None],
            "b": [None, None, 3.5, -2, 1.5],
            "c": [None, 4, 3, 2, 1.25],
            "note": ["v", "w", "x", "y", "z"],
            "y": [None, None, 30, 20, 10],
        }
    )
    assert_array_equal(data.points, [[NAN, 1.5, 1.25], [2.5, -2, 2], [NAN, 3.5, 3], [4.5, NAN, 4]])
    assert data.labels.tolist() == [10, 20, 30]
    assert data.dates.to_pydict() == {"date": [f"2024-01-0{day}" for day in (1, 2, 3, 4)]}
    assert data.summary | {"file": ""} == {
        "file": "",
        "rows": 3,
        "label": "y",
        "columns": ["a", "b", "c"],
        "left_out": {"date": "a date", "note": "text"},
        "words": {},
        "range": None,
        "sorted_by": "date",
        "held_out": 0,
        "asleep": {"a": 2, "b": 1},
        "unlabeled": 1,
    }


def test_dates_are_kept_with_the_order_of_the_source(load):
    columns = {"year": [2021, 2020, 2019], "a": [0.5, 0.25, 1], "y": [1, 0, 0]}
    assert load(columns).dates.to_pydict() == {"year": ["2019", "2020", "2021"]}
    assert load(columns, keep_order=True).dates.to_pydict() == {"year": ["2021", "2020", "2019"]}


def test_an_expert_may_sleep_through_the_first_thousands_of_rows(load):
    gap = [None] * 3000
    columns = {"a": [0.5] * 3001, "late": [*gap, 7.5], "never": [*gap, None], "note": [*gap, "x"]}
    data = load(columns | {"y": [1] * 3001})
    assert (data.summary["columns"], data.summary["asleep"]) == (["a", "late"], {"late": 3000})
    assert data.summary["left_out"] == {"never": "empty", "note": "text"}
    assert data.points[-1].tolist() == [0.5, 7.5]


@pytest.mark.parametrize("marker", ["NA", "n/a", "#N/A", "NaN", "nUll", " NA ", "-", "<NA>", "."])
def test_a_marker_is_a_missing_value(load, marker):
    data = load({"a": [marker, 2.5, 3], "b": [1, 2, 4], "y": [1, 2, marker]})
    assert_array_equal(data.points, [[NAN, 1], [2.5, 2], [3, 4]])
    assert data.labels.tolist() == [1, 2]


def test_categories_may_be_missing(load):
    gap = [None] * 1000
    data = load(
        {
            "a": ["yes"] * 1000 + [None, "No"],
            "late": [*gap, "no", "yes"],
            "probability": [*gap, 0.25, None],
            "y": ["no"] * 1000 + ["yes", "NA"],
        }
    )
    assert_array_equal(data.points[-3:], [[1, NAN, NAN], [NAN, 0, 0.25], [0, 1, NAN]])
    assert data.labels.tolist() == [0] * 1000 + [1]


def test_a_minus_sign_is_a_category_beside_only_one_other(load):
    assert load({"a": [0, 1, 1], "y": ["-", "+", "-"]}, positive="+").labels.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("column", "cell", "options", "message"),
    [
        ("y", None, {}, "the label is missing, but a later row has one"),
        ("y", "high", {}, "'high' is not a plain number"),
        ("b", "O.5", {}, "'O.5' is not a plain number"),
        ("b", math.inf, {}, "'inf' is not a finite number"),
        ("y", -math.inf, {}, "'-inf' is not a finite number"),
        ("b", -1e60, {}, "exceeds the largest magnitude"),
        ("b", 2.5, {"range": (0, 2)}, "2.5 is outside the range 0 to 2"),
        ("b", 2.5, {"range": (0, 2)}, "; widen the range, or choose the experts' columns$"),
        ("y", 2.5, {"range": (0, 2)}, "2.5 is outside the range 0 to 2; widen the range$"),
        ("b", 1.5, {"loss": "log"}, "1.5 is outside the domain of the log loss"),
        ("y", -0.5, {"loss": "log"}, "must be a probability"),
        ("y", 0, {"loss": "percentage"}, "must be a number other than 0"),
        ("b", None, {"input_kind": InputKind.FEATURES}, "the value is missing"),
        ("y", 1.5, {"input_kind": InputKind.FEATURES}, "outside the range 0 to 1"),
    ],
)
@pytest.mark.parametrize("days", [(1, 2, 3, 4, 5), (5, 4, 3, 2, 1)])
def test_an_error_names_the_row_and_the_column(load, days, column, cell, options, message):
    columns = {"date": [f"2024-01-0{day}" for day in days], "a": [0.5] * 5}
    columns |= {"b": [0.25] * 5, "y": [0.75] * 5}
    columns[column][1] = cell
    with pytest.raises(BadInput, match=rf"row 2 .*, column '{column}': .*{message}"):
        load(columns, **options)


def test_the_log_loss_applies_to_rescaled_values(load):
    data = load({"a": [20, 90], "y": [0, 100]}, loss="log", range=(0, 100))
    assert data.points.tolist() == [[0.2], [0.9]]


def test_a_labeled_row_needs_an_expert_that_is_awake(load):
    with pytest.raises(BadInput, match=r"row 2 .*: every expert's forecast is missing"):
        load({"a": [1, None, 3], "b": [1, None, None], "y": [1, 2, 3]})


def test_columns_with_the_same_name_are_counted_apart(tmp_path):
    (path := tmp_path / "data.csv").write_text("a,a,y\n,1,1\n0,,0\n1,,1\n")
    asleep = load_dataset(path, DatasetOptions("y")).summary["asleep"]
    assert asleep == {"a (column 1)": 1, "a (column 2)": 2}


def test_some_row_needs_a_label(load):
    with pytest.raises(BadInput, match="column 'y' has no label in any row"):
        load({"a": [1, 2], "y": [None, None]})


def test_a_loss_matrix_has_labels_of_zero(load):
    columns = {"round": [1, 2, 3], "a": [-1.5, None, 2], "b": [0, 30, 1]}
    data = load(columns, None, loss_matrix=True)
    assert_array_equal(data.points, [[-1.5, 0], [NAN, 30], [2, 1]])
    assert (data.labels.tolist(), data.summary["label"]) == ([0, 0, 0], None)
    assert (data.summary["asleep"], data.summary["range"]) == ({"a": 1}, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": None}, "--label, or give --loss-matrix"),
        ({"loss_matrix": True}, "takes no label"),
        ({"label": None, "loss_matrix": True, "spec": "stumps"}, "cannot be stumps"),
        ({"label": None, "loss_matrix": True, "range": (-1, 1)}, "starts at -1"),
        ({"loss": "percentage", "range": (5, 9)}, "percentage loss cannot take a range"),
        ({"loss": "sqare"}, "did you mean 'square'"),
    ],
)
def test_contradictory_options_are_rejected(options, message):
    defaults = dict.fromkeys(["spec", "experts", "range", "positive", "decimal", "keep_order"])
    with pytest.raises(BadInput, match=message):
        DatasetOptions.parse(**defaults | {"label": "y"} | options)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1.8, 32), (0.001, 0), (1000, 273_150)])
@pytest.mark.parametrize("trend", [0, 1])
def test_the_selected_columns_do_not_depend_on_the_units(load, scale, offset, trend):
    rng, rows = Random(1), range(40)
    labels = [12 + trend * row + rng.randint(-6, 6) for row in rows]
    # In Celsius these are integers, and their names or their steps resemble dates and ids.
    temperatures = {
        name: [label + rng.randint(-2, 2) for label in labels]
        for name in ("V1", "week", "last_year", "one_step", "t", "station")
    }
    temperatures |= {"drift": [12 + trend * row for row in rows], "zero": [0] * 40}
    temperatures |= {"biased": [label + 300 for label in labels], "y": labels}
    others = {
        "id": [rng.randrange(99) for _ in rows],
        "year": [2020 + row // 30 for row in rows],
        "annee": [2020] * 40,
        "userid": [rng.randrange(10**8, 10**9) for _ in rows],
        "hour": [row % 24 for row in rows],
        "zip_code": [75_001] * 40,
        "stamp": [1_700_000_000 + 3600 * row for row in rows],
        "row": [row + 1 for row in rows],
    }
    converted = {name: [scale * t + offset for t in cells] for name, cells in temperatures.items()}
    data = load(converted | others)
    assert data.summary["columns"] == list(temperatures)[:-1]
    assert_allclose(data.labels, converted["y"])
