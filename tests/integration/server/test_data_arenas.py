"""Data arenas with sandboxed bots, and on a server."""

import csv
import json
import os
import re
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from helpers.data_arenas import (
    MEAN_BOT_SOURCE,
    compute_mean_regret,
    format_data_arena,
    make_rows,
    write_rows,
)
from helpers.support import add_accounts, linux_only, start_server, wait_until
from helpers.wire import connect_raw_client

from mistakebound import api
from mistakebound.leaderboard.store.games import FINAL_ID_OFFSET

pytestmark = linux_only
OPEN_ROWS, SECRET_ROWS = make_rows(sleep_probability=0.2), make_rows(seed=1)
MEMORIZING_BOT_SOURCE = """
class Memorizer(Learner):
    def start(self):
        self.shares_process = "HAS_PLAYED" in os.environ
        os.environ["HAS_PLAYED"] = "1"
    def predict(self, x):
        try:
            return float(open(FILE).readlines()[self.game.round].split(",")[-1])
        except PermissionError:
            return x[0] + self.shares_process
"""
PRINTING_BOT_SOURCE = """
class Printer(Learner):
    def predict(self, x):
        print(x, flush=True)
        return str(x[0]) if self.game.arena.name == "secret" and self.game.round == 2 else x[0]
"""
ADVERSARY_SOURCE = """
class Constant(Adversary):
    def pick(self):
        return 1
    def label(self, x, p):
        return self.game.legal_labels(x)[0]
"""
COURSE_TOML = f"""
closes = 2020-01-01T00:00:00Z
house = ["ml-poly"]
{format_data_arena()}
{format_data_arena("secret", file="secret.csv")}final = true
"""


def test_a_bot_can_neither_read_the_file_nor_share_a_process_between_games(tmp_path, write):
    rows = make_rows()
    file = write_rows(tmp_path / "rows.csv", rows)
    write("memorizer.py", MEMORIZING_BOT_SOURCE.replace("FILE", repr(str(file))))
    settings = write("cup.toml", f'house = []\nbots = ["memorizer.py"]\n{format_data_arena()}')
    (row,) = api.tournament(settings, workers=2).rows()
    losses = [sum((row[index] - row[3]) ** 2 for row in rows) for index in range(3)]
    assert (row["worst"], row["games"]) == (pytest.approx(losses[0] - min(losses)), 2)


def test_data_inside_a_bots_directory_is_refused(tmp_path, write):
    write("mine/bot.py", MEAN_BOT_SOURCE)
    write_rows(tmp_path / "mine" / "rows.csv", OPEN_ROWS)
    settings = write("cup.toml", f'bots = ["mine"]\n{format_data_arena(file="mine/rows.csv")}')
    with pytest.raises(api.BadInput, match="mine could read the data in"):
        api.tournament(settings)


def fetch_public_text(server, token):
    """Returns what an entrant with `token` can read from every route, past the response cache."""
    paths = ["/", "/games", "/leaderboards/all", "/v1/tournament", "/v1/standings", "/v1/live"]
    paths += ["/v1/games", "/v1/games?arena=secret", "/v1/pairings?arena=secret"]
    paths += [f"/{section}/secret" for section in ("arenas", "head-to-head", "v1/arenas")]
    for number in range(FINAL_ID_OFFSET + 1, FINAL_ID_OFFSET + 7):
        paths += [f"/games/{number}", f"/v1/games/{number}", f"/v1/games/{number}/replay"]
    paths += [f"/{v}bots/{name}" for v in ("", "v1/") for name in ("ada/mine", "bob/mine")]
    texts = []
    for path in [*paths, "/v1/submissions/1", "/v1/submissions/2"]:
        try:
            texts.append(json.dumps(server.get(f"{path}{'?&'['?' in path]}n={uuid4()}", token)))
        except OSError as error:
            assert error.code == 404
    return "".join(texts)


def count_secret_values(text):
    """Only values with all three decimals are distinctive enough to search for."""
    values = {str(value) for row in SECRET_ROWS for value in row if round(value, 2) != value}
    values -= {str(value) for row in OPEN_ROWS for value in row}
    return len(values.intersection(re.findall(r"\d+\.\d+", text)))


def read_files(directory):
    return "".join(file.read_text() for file in directory.rglob("*") if file.is_file())


def test_a_served_final_releases_its_standings_and_not_its_rows(tmp_path, write, invoke_cli):
    write_rows(tmp_path / "rows.csv", OPEN_ROWS)
    write_rows(tmp_path / "secret.csv", SECRET_ROWS)
    ada, bob = add_accounts(tmp_path, "ada", "bob")
    open_regret, secret_regret = map(compute_mean_regret, (OPEN_ROWS, SECRET_ROWS))
    for account in ("ada", "bob"):
        invoke_cli("accounts", "extend", account, "2100-01-01T00:00Z")

    with start_server(tmp_path, COURSE_TOML) as server:
        (trial_game,) = server.submit(MEAN_BOT_SOURCE, ada)["trial"]["games"]
        assert trial_game["score"] == pytest.approx(open_regret)
        server.submit(PRINTING_BOT_SOURCE, bob)
        bot = write("remote.py", MEAN_BOT_SOURCE)
        with server.connect(bot, env=os.environ | {"MISTAKEBOUND_TOKEN": ada}):
            for name in ("ada/mine", "ada/remote"):
                score = wait_until(lambda name=name: server.get_standings_row(name).get("worst"))
                assert score == pytest.approx(open_regret)
        assert api.checks.check_bot(str(bot), server.url)["games"] == [trial_game]
        replay = server.get(f"/v1/games/{server.list_games()[0]['id']}/replay")
        assert [[*x, y] for x, y in zip(replay["x"], replay["y"], strict=True)] == OPEN_ROWS

        for account in ("ada", "bob"):
            invoke_cli("accounts", "extend", account, datetime.now(UTC).isoformat())
        assert "secret" not in fetch_public_text(server, bob).replace('"secret": false', "")
        invoke_cli("release")
        wait_until(lambda: len(server.get(f"/v1/standings?n={uuid4()}")["arenas"]) == 2)
        for name in ("ml-poly", "ada/mine", "bob/mine"):
            wait_until(lambda name=name: server.get_standings_row(name, 1).get("games") == 2)
        assert server.get_standings_row("ada/mine", 1)["worst"] == pytest.approx(secret_regret)
        assert server.get_standings_row("bob/mine", 1)["forfeits"] == 2
        assert count_secret_values(fetch_public_text(server, bob)) == 0
        assert server.list_games("arena=secret") == []

    for file in tmp_path.glob("*.csv"):
        file.unlink()
    invoke_cli("export", "default")
    invoke_cli("export", "complete", "--finals")
    assert count_secret_values(read_files(tmp_path / "default")) == 0
    assert count_secret_values(read_files(tmp_path / "complete" / "report")) == 0
    assert count_secret_values((tmp_path / "complete" / "games.jsonl").read_text()) > 90
    with (tmp_path / "default" / "grades.csv").open(encoding="utf-8-sig") as file:
        grades = {row["account"]: float(row["learner_grade"]) for row in csv.DictReader(file)}
    assert grades["bob"] == 0 < grades["ada"]


def test_the_grades_have_no_adversary_column_for_a_data_arena(tmp_path, invoke_cli):
    write_rows(tmp_path / "rows.csv", OPEN_ROWS)
    (ada,) = add_accounts(tmp_path, "ada")
    line_arena = '[[arenas]]\nname = "line"\nclass = "thresholds:3"\nrounds = 2\n'
    settings = f'house = ["ftl", "optimal"]\nbest_response_steps = 0\n{line_arena}'
    with start_server(tmp_path, settings + format_data_arena()) as server:
        assert server.submit(ADVERSARY_SOURCE, ada)["trial"]["skipped"] == []
    invoke_cli("export", "marks")
    with (tmp_path / "marks" / "grades.csv").open(encoding="utf-8-sig") as file:
        columns = [column for column in next(csv.reader(file)) if " in " in column]
    assert columns == ["adversary in line", "adversary search in line"]


def test_a_server_with_only_data_arenas_explains_what_it_lacks(tmp_path):
    write_rows(tmp_path / "rows.csv", OPEN_ROWS)
    with start_server(tmp_path, f'house = ["ftl"]\n{format_data_arena()}') as server:
        (failure,) = server.submit(ADVERSARY_SOURCE)["trial"]["failures"]
        assert "every arena is on data, which only learners play" in failure["reason"]
        assert "/play" not in server.get("/")
        with connect_raw_client(server, practice="ftl") as bot:
            assert "has no practice" in bot.receive("error")["message"]
