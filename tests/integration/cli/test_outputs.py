"""No command replaces or deletes a file that it did not write, unless that is its named output."""

import pytest
from helpers.support import make_learner_source, make_tournament_toml, run_cli

from mistakebound import api
from mistakebound.leaderboard.export.store_export import export_store
from mistakebound.leaderboard.store import FILE_NAME, Store


@pytest.fixture
def write_report(write, tmp_path):
    def write_report(replays):
        file = write("t.toml", make_tournament_toml(3, '"soa", "random"'))
        api.tournament(file, report=tmp_path / "report", replays=replays, workers=1, seed=1)
        return {path.name for path in (tmp_path / "report").glob("game-*")}

    return write_report


def test_a_second_report_deletes_only_the_pages_of_the_first(write_report, write):
    assert len(write_report(3)) == 3
    names = "week-3.html", "game-99.html", "assets/logo.svg"
    users_files = [write(f"report/{name}", "mine") for name in names]
    assert len(write_report(0) - {"game-99.html"}) == 2
    assert [file.read_text() for file in users_files] == ["mine"] * 3


@pytest.mark.parametrize("name", ["index.html", "assets/style.css", "game-{}.html"])
def test_a_report_refuses_to_replace_a_users_file(write_report, write, name):
    pages = write_report(0)
    (free_id,) = [i for i in (1, 2, 3) if f"game-{i}.html" not in pages]
    users_file = write("report/" + name.format(free_id), "mine")
    with pytest.raises(api.BadInput, match="not written by a report"):
        write_report(3)
    assert users_file.read_text() == "mine"


def test_an_output_never_replaces_an_input(write):
    table, bot = write("table.csv", "0,1\n1,1\n"), write("mine.py", make_learner_source("return 0"))
    before = table.read_text(), bot.read_text()
    for call in (
        lambda: api.compare(spec=table, curves=table),
        lambda: api.compare(spec=table, bots=[f"{bot}:Mine"], curves=bot),
        lambda: api.audit(bot, table, witness=bot),
    ):
        with pytest.raises(api.BadInput, match="is an input of this command"):
            call()
    assert (table.read_text(), bot.read_text()) == before


def test_a_backup_and_an_export_keep_other_files(write, tmp_path):
    users_file = write(f"copy/{FILE_NAME}.partial", "mine")
    with Store(tmp_path / "data") as store:
        store.back_up(users_file.parent)
        with pytest.raises(api.BadInput, match="holds a store already"):
            store.back_up(users_file.parent)
        with pytest.raises(api.BadInput, match="is not empty"):
            export_store(store, users_file.parent)
        with pytest.raises(api.BadInput, match="holds a store already"):
            store.back_up(write(f"orphan/{FILE_NAME}-wal", "mine").parent)
    assert users_file.read_text() == "mine"
    assert {path.name for path in users_file.parent.iterdir()} == {FILE_NAME, users_file.name}


@pytest.mark.parametrize("command", [["new"], ["accounts", "add", "ada", "--tokens"]])
def test_new_and_tokens_replace_no_file(write, tmp_path, command):
    file = write("mine.py", "mine")
    assert "File exists" in run_cli(*command, file, status=2, cwd=tmp_path).stderr
    assert file.read_text() == "mine"
