"""Files as Excel and Notepad save them."""

import pytest

from mistakebound import api
from mistakebound.classes import load_class
from mistakebound.leaderboard.rosters.roster import read_roster
from mistakebound.tournament.config_file import read_tournament


def encode_like_excel(text, separator, encoding):
    """With Windows' line ends, and the empty cells that a sheet keeps beside and below a table."""
    rows = [f"{row},," for row in text.splitlines()] + [",,,,"] * 2
    content = "".join(f"{row.replace(',', separator)}\r\n" for row in rows)
    return (content.replace("0.", "0,") if separator == ";" else content).encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
def test_tables_and_data_give_the_clean_result(tmp_path, separator, encoding):
    table, data = tmp_path / "Table.CSV", tmp_path / "Data.CSV"
    table.write_bytes(
        encode_like_excel("name,café,b\nZoë,FALSE,TRUE\nRené,TRUE,TRUE", separator, encoding)
    )
    assert load_class(str(table)).table().tolist() == [[0, 1], [1, 1]]
    data.write_bytes(encode_like_excel("Müller,b,y\n0.5,0.25,1\n0.25,0.75,0", separator, encoding))
    assert api.compare(data, label="y", bots=["ftl"]).best_loss == 0.75


@pytest.mark.parametrize("separator", ",;\t")
def test_a_roster_keeps_its_names_or_is_refused(tmp_path, separator):
    file, text = tmp_path / "roster.csv", "Name,Email\nZoë,zoe@x.example"
    file.write_bytes(encode_like_excel(text, separator, "utf-8-sig"))
    assert read_roster(file) == {"zoe": {"Name": "Zoë", "Email": "zoe@x.example"}}
    file.write_bytes(encode_like_excel(text, separator, "cp1252"))
    with pytest.raises(api.BadInput, match="save it as UTF-8"):
        read_roster(file)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_note_with_accents_below_the_data_is_named_and_nothing_else_is_printed(tmp_path):
    (file := tmp_path / "data.csv").write_text("a,b,y\n0.5,0.25,1\nvérifié\n", "cp1252")
    with pytest.raises(api.BadInput, match="line 3"):
        api.compare(file, label="y")


def test_labels_that_differ_only_in_an_accent_stay_apart_in_a_plain_csv(tmp_path):
    (file := tmp_path / "data.csv").write_text("a,y\n1,é\n2,è\n3,é\n", "cp1252")
    assert api.compare(file, label="y", spec="stumps", bots=["ftl"]).best_loss == 1


def test_data_in_utf_16_gets_an_error_that_names_the_encoding(tmp_path):
    (file := tmp_path / "data.csv").write_text("a\ty\n0.5\t1\n0.5\t0\n", "utf-16")
    with pytest.raises(api.BadInput, match="save it as UTF-8"):
        api.compare(file, label="y")


def test_a_tournament_from_notepad_is_the_same(tmp_path):
    text = 'name = "Übung"\r\n\r\n[[arenas]]\r\nclass = "thresholds:7"\r\n'
    (file := tmp_path / "t.toml").write_bytes(text.encode("utf-8-sig"))
    config = read_tournament(file)
    assert (config.name, [arena.name for arena in config.arenas]) == ("Übung", ["thresholds:7"])
