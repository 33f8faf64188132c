"""Each variant of a CSV file gives the result of the clean file, or an error with its line."""

import bz2
import gzip
import lzma
from datetime import datetime, timedelta

import numpy as np
import pytest
from helpers.support import ROOT

from mistakebound import api
from mistakebound.classes import load_class
from mistakebound.common.errors import BadInput
from mistakebound.datasets.csv_parser import read_slices
from mistakebound.datasets.dataset import DatasetOptions, InputKind, read_dataset
from mistakebound.leaderboard.rosters.roster import read_roster

CSV_DIRECTORY = ROOT / "tests" / "data" / "csv"
CLEAN_CSV = "a,b,y\n0.25,1,1\n0.5,0,0\n1,0.75,1\n"
TABLE_CSV = "name,a,b,c\nh1,1,0,0\nh2,0,1,0\nh3,0,0,1\n"


@pytest.fixture
def write_file(tmp_path):
    def write_file(text, name="data.csv"):
        (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file


def compute_regrets(path, **options):
    result = api.compare(path, **{"label": "y", "bots": ["hedge", "ftl"]} | options)
    return [result.best_loss, *(row["regret"] for row in result.rows())]


def read_features(path, **options):
    return read_dataset(path, DatasetOptions("y", input_kind=InputKind.FEATURES, **options))


def create_dated_text(dates):
    """Column a counts the rows in steps of 0.5."""
    return "date;a;y\n" + "".join(f"{date};{index / 2};1\n" for index, date in enumerate(dates))


def read_row_indices(path):
    return (2 * read_features(path).points[:, 0]).tolist()


def test_an_unclosed_quote_is_an_error_that_names_its_line():
    with pytest.raises(BadInput, match=r"line 10: the quote in '\"storm warning'.* remove it"):
        api.compare(CSV_DIRECTORY / "unclosed-quote.csv", label="y")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "notes",
    [
        {110: '"', 1000: '"'},
        {500: '"', 501: '"'},
        {2: '"storm'},
        {1000: '"storm'},
        {500: '"storm', 600: '"calm"'},
        {500: '"storm', 300: '5" of snow', 600: '12"'},
    ],
)
def test_stray_quotes_never_merge_rows(write_file, notes, line_end):
    rows = [f"0.2\t0.7\t1\t{notes.get(line_number, 'ok')}" for line_number in range(2, 1002)]
    path = write_file(line_end.join(["a\tb\ty\tnote", *rows, ""]))
    line_number = next(iter(notes))
    with pytest.raises(BadInput, match=f"line {line_number}: the quote"):
        read_features(path)


def test_an_unclosed_quote_in_the_last_row_loses_nothing(write_file):
    assert read_features(write_file('a,y,note\n1,0,ok\n2,1,"storm\n')).labels.tolist() == [0, 1]


def test_an_unclosed_quote_in_the_header_is_reported(write_file):
    with pytest.raises(BadInput, match="line 1: the quote in '\"a,b,y'"):
        read_features(write_file('"a,b,y\n1,2,0\n3,4,1\n'))


@pytest.mark.parametrize(
    "note", ['"two\nlines"', '"a, b\n\nc, d, e, f"', '5" of snow', '"say ""hi""\n"', '"a" b']
)
def test_quotes_and_line_breaks_within_a_cell_keep_every_row(write_file, note):
    path = write_file(f'"first\nforecast",y,note\n0.5,1,ok\n0.25,0,{note}\n0.75,1,ok\n')
    assert read_features(path).points.tolist() == [[0.5], [0.25], [0.75]]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("last_note", ["ok", '"'])
def test_a_stray_quote_in_a_roster_or_a_table_is_an_error(write_file, delimiter, last_note):
    roster = f'username,note\nann,"\nbob,ok\ncy,{last_note}\n'
    with pytest.raises(BadInput, match="line 2: the quote"):
        read_roster(write_file(roster.replace(",", delimiter)))
    table = f'h1,1,0\n",0,1\nh3,1,1\n{last_note},0,0\n'
    with pytest.raises(BadInput, match="line 2: the quote"):
        load_class(str(write_file(table.replace(",", delimiter))))


@pytest.mark.parametrize("row_count", [1, 300])
@pytest.mark.parametrize(
    ("delimiter", "cell"), [(";", "1.250"), (";", "1,250"), ("\t", "1.250"), (",", '"1,250"')]
)
def test_an_ambiguous_separator_needs_the_decimal_mark(write_file, delimiter, cell, row_count):
    path = write_file(
        f"a{delimiter}y\n" + f"950{delimiter}1\n" * row_count + f"{cell}{delimiter}0\n"
    )
    with pytest.raises(BadInput, match=f"line {row_count + 2}: .* 1.250 could .* --decimal"):
        read_features(path)
    values = {mark: read_features(path, decimal_mark=mark).points[-1, 0] for mark in ".,"}
    assert values == {mark: 1.25 if mark in cell else 1250 for mark in ".,"}


@pytest.mark.parametrize(
    ("delimiter", "cells", "expected"),
    [
        (";", ["1.250", "0,5"], [1250, 0.5]),
        (";", ["1.250", "0.5"], [1.25, 0.5]),
        (";", ["1.250"] * 300 + ["0,5"], [1250] * 300 + [0.5]),
        (";", ["7"] * 300 + ["0,5"], [7] * 300 + [0.5]),
        (";", ["1.250.000", "2.500.000", "950"], [1_250_000, 2_500_000, 950]),
        (";", ["1\xa0250,5", "−7"], [1250.5, -7]),
        (",", ['"1,250.5"', "950"], [1250.5, 950]),
        (",", ["1.250", "950"], [1.25, 950]),
        ("\t", ["43.760", "44.125"], [43.76, 44.125]),
    ],
)
def test_unambiguous_numbers_are_parsed(write_file, delimiter, cells, expected):
    path = write_file(
        "".join(f"{cell}{delimiter}1\n" for cell in cells).join([f"a{delimiter}y\n", ""])
    )
    assert read_features(path).points[:, 0].tolist() == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("summary", ["Average,0.5,0.5", "Total:,1,1\n,,", "Avg,0.5,0.5\nMax,1,1"])
def test_a_summary_row_is_rejected(write_file, summary, line_end):
    text = f"day,a,y\nmon,1,1\ntue,0,0\n{summary}\n"
    with pytest.raises(BadInput, match=r"line 4, .* is a summary row; remove it"):
        read_features(write_file(text.replace("\n", line_end)))


def test_a_word_among_dates_is_rejected(write_file):
    with pytest.raises(BadInput, match=r"line 4 .* column 'date': 'Moyenne' is not a date"):
        read_features(write_file(create_dated_text(["2024-01-01", "2024-01-02", "Moyenne"])))


@pytest.mark.parametrize("name", ["r-row-numbers.csv", "r-write-table.csv"])
@pytest.mark.parametrize("delimiter", ", ")
def test_row_names_from_r_are_not_an_expert(write_file, name, delimiter):
    path = write_file((CSV_DIRECTORY / name).read_text().replace(",", delimiter))
    data = read_dataset(path, DatasetOptions("target", range=(0, 100_000)))
    expected = np.loadtxt(CSV_DIRECTORY / name, delimiter=",", skiprows=1, usecols=(1, 2, 3, 4))
    assert (data.summary["columns"], list(data.summary["left_out"].values())) == (
        ["gam", "ar", "gbm"],
        ["an id"],
    )
    assert np.c_[data.labels, data.points] * 100_000 == pytest.approx(expected)


def test_shuffled_row_numbers_are_excluded_and_rising_forecasts_are_not(write_file):
    shuffled = write_file("X,a,y\n7,500,510\n2,520,505\n9,490,495\n")
    assert read_dataset(shuffled, DatasetOptions("y", range=(0, 1000))).summary["columns"] == ["a"]
    rising = write_file("a,y\n" + "".join(f"{index**2},{index**2 + 1}\n" for index in range(9)))
    assert read_dataset(rising, DatasetOptions("y", range=(0, 1000))).summary["columns"] == ["a"]


def test_a_header_that_lacks_its_last_name_does_not_shift_the_columns(write_file):
    assert read_features(write_file("a,y\n0.5,1,\n0.25,0,\n")).labels.tolist() == [1, 0]
    with pytest.raises(BadInput, match=r"line 2 .* has 4 cells, but the header has 3"):
        read_features(write_file("day,a,y\n1,0.5,1,0\n2,0.5,0,1\n3,0.5,1,0\n"))


def test_a_column_is_excluded_as_empty_only_if_it_is_empty_throughout(write_file):
    data = read_dataset(CSV_DIRECTORY / "empty-column.csv", DatasetOptions("rain"))
    assert data.summary["columns"] == ["alice", "bob", "carol"]
    assert (len(data.labels), data.summary["left_out"]) == (5, {"date": "a date", "city": "empty"})
    head = "a,b,y\n" + "0.5,,1\n" * 300
    assert read_features(write_file(head + "0.5,storm,1\n")).summary["left_out"] == {"b": "text"}
    with pytest.raises(BadInput, match=r"line 2 .* column 'b': the value is missing"):
        read_features(write_file(head + "0.5,0.5,1\n"))


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_a_compressed_file_gives_the_plain_result(write_file, suffix, module):
    content = module.compress(b"a,y\n0.5,1\n0.25,0\n")
    data = read_features(write_file(content, f"data.csv{suffix}"))
    assert (data.summary["file"], data.points.tolist()) == (f"data.csv{suffix}", [[0.5], [0.25]])
    table_path = write_file(module.compress(TABLE_CSV.encode()), f"table.csv{suffix}")
    assert load_class(str(table_path)).table().tolist() == np.eye(3).tolist()
    with pytest.raises(BadInput, match=f"data.csv{suffix}: it cannot be decompressed"):
        read_features(write_file(content[:-12], f"data.csv{suffix}"))


def test_the_size_limit_applies_after_decompression(write_file, monkeypatch):
    monkeypatch.setattr("mistakebound.datasets.dataset._MAX_FILE_BYTES", 1000)
    with pytest.raises(BadInput, match="larger than the limit of 1000 bytes"):
        read_features(write_file(gzip.compress(b"a,y\n" + b"0,1\n" * 1000), "data.csv.gz"))


def test_a_file_that_is_newest_first_is_played_oldest_first(write_file):
    path = CSV_DIRECTORY / "newest-first.csv"
    header, *rows = path.read_text().splitlines(keepends=True)
    oldest_first = write_file("".join([header, *reversed(rows)]))
    undated = write_file("".join(line.partition(",")[2] for line in [header, *rows]), "undated.csv")

    def compute_losses(path, **options):
        (row,) = api.compare(path, label="y", bots=["hedge"], holdout=0.2, **options).rows()
        return row["loss"], row["test_loss"]

    assert compute_losses(path) == compute_losses(oldest_first) != compute_losses(undated)
    assert compute_losses(path, keep_order=True) == compute_losses(undated)


@pytest.mark.parametrize(
    "date_format",
    [
        "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.5Z", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d-%b-%y",
        "%b %d, %Y", "%m/%d/%Y %I:%M %p", " %Y/%m/%d %H:%M", "%Y%m%d",
    ],
)  # fmt: skip
def test_dates_in_common_formats_give_the_order(write_file, date_format):
    dates = [f"{datetime(2023, 12, 20) + timedelta(9 * n):{date_format}}" for n in range(6)]
    assert read_features(write_file(create_dated_text(dates))).summary["sorted_by"] is None
    assert read_row_indices(write_file(create_dated_text(dates[::-1]))) == [5, 4, 3, 2, 1, 0]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["2024-01-02", "2024-01-02", "2024-01-01"], [2, 1, 0]),
        (["2024-01-01", "2024-01-02", "2024-01-01", "2024-01-02"], [0, 2, 1, 3]),
        (["02/01/2024", "01/02/2024", "02/02/2024", "01/03/2024"], [0, 1, 2, 3]),
        (["2024-01-01", "", "2024-01-03"], [0, 1, 2]),
        (["23:00", "00:00", "01:00"], [0, 1, 2]),
        (["03:00", "02:00", "01:00"], [2, 1, 0]),
    ],
)
def test_ties_gaps_and_times_of_day_are_ordered(write_file, dates, expected):
    assert read_row_indices(write_file(create_dated_text(dates))) == expected


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/02/2024", "02/01/2024"], "line 2 .* column 'date': '01/02/2024' could be ordered"),
        (["2024-01-03", "", "2024-01-01"], "line 3 .* column 'date': '' is not a date"),
    ],
)
def test_dates_with_an_ambiguous_order_are_an_error(write_file, dates, message):
    with pytest.raises(BadInput, match=f"{message}.*--keep-order"):
        read_features(write_file(create_dated_text(dates)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE_CSV + "Total,1,1,1\n", "line 5, 'Total', is a summary row"),
        (TABLE_CSV.replace("1,0,0", "NA,NA,NA"), "line 2: 'h1 NA NA NA' is not a row"),
        (TABLE_CSV.replace("1,0,0", ",,"), "line 2: 'h1' is not a row"),
        ("01O1\n0110\n1111\n", "line 1: '01O1' is not a row"),
        (",0,1\n0,1,1\n1,1,1\n1,0,0\n", "line 1, column 1: '' is not 0 or 1"),
    ],
)
def test_malformed_table_rows_are_rejected(write_file, text, message):
    with pytest.raises(BadInput, match=message):
        load_class(str(write_file(text)))


@pytest.mark.parametrize(
    "text",
    ['"a" "b"\n"1" 0 1\n"2" 1 1\n', ",0,1\n0,0,1\n1,1,1\n", "id,a,b\n0,0,1\n1,1,1\n"],
)
def test_a_tables_row_numbers_are_not_a_point(write_file, text):
    assert load_class(str(write_file(text))).table().tolist() == [[0, 1], [1, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy forecasts\r\n\r\nA;B;Y\r\n0,25;1;1\r\n;;\r\n0,5;0;0\r\n1;0,75;1\r\n;;\r\n",
        "a\tb\ty\n 0.25\t1\tYes\n0.5 \t0\tno\n\n1\t0.75\tYES ",
        ',date,a,note,b,y,\n0,2024-01-01,.25,"x,\ny",1,true,\n1,2024-01-02,.5,z,0,false,\n2,2024-01-03,1,,.75,true,\n',
        'user_id,year,a,b,y\n7,2020,"0,25",1,1\n3,2020,"0,5",0,0\n9,2021,1,"0,75",1\n',
    ],
)
def test_csv_variants_give_the_result_of_the_clean_file(text, write, tmp_path):
    (tmp_path / "saved.csv").write_bytes(text.encode())
    assert compute_regrets(tmp_path / "saved.csv") == compute_regrets(write("clean.csv", CLEAN_CSV))


def test_slices_end_only_between_rows(write):
    path = write("notes.csv", 'a,"b\nc\nd",e\n' * 9)
    for size in range(1, 30):
        slices = list(read_slices(path, size, 0))
        assert b"".join(slices) == path.read_bytes()
        assert all(chunk.endswith(b",e\n") for chunk in slices)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            CLEAN_CSV + "0.5,,1\n",
            {"spec": "stumps"},
            r"line 5 \(row 4 of the data\), column 'b': the value is missing",
        ),
        (
            CLEAN_CSV + "0,0,0\n" * 500 + "0.5,1.5,1\n",
            {"range": (0, 1)},
            "line 505 .* column 'b': 1.5 is outside",
        ),
        (CLEAN_CSV + "nan,0,1\n", {"spec": "stumps"}, "column 'a': 'nan' is not a finite number"),
        (CLEAN_CSV + "O.5,0,1\n", {}, "column 'a': 'O.5' is not a plain number"),
        (CLEAN_CSV + "0,0,1,1\n", {}, "has 4 cells, but the header has 3"),
        ("a,y\n45%,1\n50%,0\n", {}, "'45%' is not a plain number"),
        ("day,a,y\nmon,1,1\ntue,,\nwed,0,0\n", {}, "line 3 .* is missing"),
        ("day,a,y\nmon,1,1\ntue,0,0\nAverage,0.5,0.5\n", {}, "line 4, 'Average', is a summary row"),
        ("a,y\n1,yes\n0,no\n1,maybe\n", {}, "line 4 .* 'maybe' is not 'no' or 'yes'"),
        ("a,y\n1,rain\n0,dry\n", {}, "name the one that means 1"),
        ("a;y\n1,234;1\n2,345;0\n", {"spec": "stumps"}, "decimals or thousands"),
        (CLEAN_CSV, {"label": "yy"}, "no column 'yy'; did you mean 'y'"),
        (CLEAN_CSV, {"experts": ["a", "y"]}, "is the label"),
        (CLEAN_CSV, {"range": (1, 0)}, "the lower one first"),
        (CLEAN_CSV, {"holdout": 3}, "from 1 to 2"),
        (CLEAN_CSV, {"rounds": 4}, "rows for 3 rounds"),
        (CLEAN_CSV, {"sweep": {"etta": [1]}}, "cannot sweep 'etta'"),
        (CLEAN_CSV, {"plot": "figure.jpg"}, "must end in .png"),
    ],
)
def test_invalid_data_raises_an_error_with_its_location(text, options, message, write):
    with pytest.raises(api.BadInput, match=message):
        compute_regrets(write("data.csv", text), **options)


@pytest.mark.parametrize(
    ("no", "yes", "positive"), [(-1, 1, None), (-1, "+1", None), (1, 2, None), (4, 2, "2")]
)
def test_two_numbers_as_labels_give_the_result_of_0_and_1(write, no, yes, positive):
    def compute_results(*codes, **options):
        rows = "".join(f"{n % 3},{n * 7 % 5},{codes[n * n % 7 > 1]}\n" for n in range(40))
        path = write("d.csv", f"a,b,y\n{rows}")
        return compute_regrets(path, spec="stumps", bots=["ftl"], seed=1, **options)

    assert compute_results(no, yes, positive=positive) == compute_results(0, 1)
