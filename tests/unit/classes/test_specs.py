import pytest
from helpers.support import EXAMPLES

from mistakebound.classes import load_class
from mistakebound.common.errors import BadInput

ROWS = [[1, 0, 0, 1], [0, 1, 0, 0], [1, 1, 1, 0], [0, 0, 0, 0]]
CLEAN = "1,0,0,1\n0,1,0,0\n1,1,1,0\n0,0,0,0\n"
NAMED = "".join(f"h{i},{line}\n" for i, line in enumerate(CLEAN.split()))
NUMBERED = "".join(f"{i},{line}\n" for i, line in enumerate(CLEAN.split()))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("threshold:7", "did you mean 'thresholds'"),
        ("thresholds", "write it as thresholds:N"),
        ("sparse:5", "write it as sparse:N,K"),
        ("thresholds:seven", "with numbers"),
        ("thresholds:0", "N must be a whole number from 1 to"),
        ("thresholds:2.5", "N must be a whole number"),
        ("thresholds:nan", "N must be a whole number"),
        (f"thresholds:{2**52 + 1}", "N must be a whole number"),
        ("projective:6", "prime or a power of one"),
        ("disjunctions:500,5", "lower D or K"),
        ("random:17,4,0.5,0", "only 16 distinct rows"),
        ("random:1000,10,0.001,0", "too rare"),
        ("random:1000000,1000,0.5,0", "a table holds at most"),
        ("nowhere.csv", "no such file"),
    ],
)
def test_an_invalid_spec_is_reported_with_its_cause(spec, message):
    with pytest.raises(BadInput, match=message):
        load_class(spec)


def test_case_and_spaces_in_a_spec_do_not_matter():
    assert load_class(" Sparse: 5, 2").spec == "sparse:5,2"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN + CLEAN,
        CLEAN.replace(",", ""),
        CLEAN.replace(",", " ", 3),
        "00,01,10,11\n" + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace("1", "1,0"),
        CLEAN.replace("0", "FALSE").replace("1", "True"),
        CLEAN.replace("0", '"0"').replace("1", "1.0"),
        CLEAN.replace("\n", ",,\n,,,\n\n"),
        "a,b,c,d\n" + CLEAN,
        "0,1,2,3\n" + CLEAN,
        "My class\n\nname,a,b,c,d\n" + NAMED,
        "sep=;\n" + NAMED.replace(",", ";"),
        ",0,1,2,3\n" + NUMBERED,
        "id,1,2,3,4\n" + NUMBERED,
        "".join(f",{line}\n" for line in CLEAN.split()),
    ],
)
def test_every_supported_csv_format_loads_the_same_table(tmp_path, text):
    (path := tmp_path / "T.CSV").write_bytes(text.encode())
    assert load_class(str(path)).table().tolist() == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of 0 and 1"),
        ("a,b\nyes,no\n", "no rows of 0 and 1"),
        ("0,1,2\n1,0,0\n", "line 1, column 3: '2' is not 0 or 1"),
        ("O,1,0\n1,0,0\n0,0,0\n", "line 1, column 1: 'O' is not 0 or 1"),
        ("0,1,0\n1,,0\n", "line 2, column 2: '' is not 0 or 1"),
        (",1,0\n1,0,0\n", "line 1, column 1: '' is not 0 or 1"),
        ("a,b,c\n0,1,0\n\n1,0\n", "line 4 has 2 cells, but line 2 has 3"),
        ("0,1\n0.5,1\n", "line 2, column 1: '0.5'"),
    ],
)
def test_an_invalid_table_is_reported_with_its_location(write, text, message):
    with pytest.raises(BadInput, match=f"t.csv: .*{message}"):
        load_class(str(write("t.csv", text)))


def test_a_table_that_is_not_utf8_is_rejected(tmp_path):
    (path := tmp_path / "t.csv").write_bytes(CLEAN.encode("utf-16"))
    with pytest.raises(BadInput, match="save it as UTF-8"):
        load_class(str(path))


def test_a_class_file_supports_version_spaces_and_erm():
    unions = load_class(str(EXAMPLES / "unions.py"))
    assert (unions.size, unions.domain) == (330, 10)
    assert unions.version_space().restrict(0, 1).restrict(9, 1).count() == 36
    assert unions.erm((x, x % 2, 1) for x in range(10))[1] == 3
    assert not unions.is_point(10)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def evaluate(self, h, x): return 2", r"evaluate\(0, 0\) is 2"),
        ("def evaluate(self, h, x): return 1 / 0", r"ZeroDivisionError.*mine.py, line 5"),
        ("def evaluate(self, h, x) return 1", r"SyntaxError.*line 5"),
        ("pass", "abstract method '?evaluate"),
        ("evaluate = None; points = lambda self: iter(int, 1)", "a table holds at most"),
        ("evaluate = None; points = lambda self: 'ab'", "a point is an integer or a list"),
    ],
)
def test_an_invalid_class_file_is_reported_with_its_location(write, body, message):
    text = f"""\
    from mistakebound.classes import ListedClass
    class Mine(ListedClass):
        def points(self): return range(3)
        def hypotheses(self): return range(3)
        {body}
    """
    with pytest.raises(BadInput, match=message):
        load_class(str(write("mine.py", text)))


def test_quoted_names_before_a_comma_and_a_space_are_a_header(write):
    table = load_class(str(write("table.csv", ', "x 1", "x 2"\n1, 1, 1\n0, 0, 1\n0, 1, 0\n')))
    assert table.table().tolist() == [[1, 1], [0, 1], [1, 0]]
