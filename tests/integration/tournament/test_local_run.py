"""Tournaments on one machine."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from helpers.support import (
    CLI_COMMAND,
    EXAMPLES,
    STUCK_BOT_SOURCE,
    has_stuck_bot,
    is_running,
    linux_only,
    list_descendants,
    make_learner_source,
    make_tournament_toml,
    run_cli_json,
    start_process,
    wait_until,
)

from mistakebound import api
from mistakebound.bots import Adversary, Learner
from mistakebound.bots.learners.halving import Halving

SMALL_TOML = """
repetitions = 4
max_batches = 3
best_response_steps = 0
house = ["soa", "ftl", "hedge", "random", "lure", "coin"]
[[arenas]]
class = "intervals:12"
rounds = 10
[[arenas]]
class = "experts:3"
agnostic = true
rounds = 10
"""
SLOW_BOT_SOURCE = """
class Slow(Learner):
    def predict(self, x):
        time.sleep(0.004)
        return self.rng.getrandbits(1)
"""


def read_stored_games(directory):
    query = """
        SELECT arenas.name, l.name, a.name, number, learner_seed, adversary_seed, moves, score
        FROM games JOIN arenas ON arenas.id = arena
        JOIN bots l ON l.id = learner JOIN bots a ON a.id = adversary"""
    try:
        with closing(sqlite3.connect(f"file:{directory}/games.sqlite3?mode=ro", uri=True)) as db:
            return sorted(db.execute(query))
    except sqlite3.OperationalError:
        return []


def test_one_worker_and_four_play_the_same_moves(write, tmp_path):
    bots, file = [EXAMPLES / "contrarian.py", EXAMPLES / "copycat.py"], write("t.toml", SMALL_TOML)
    serial = api.tournament(
        file, bots=bots, seed=1, workers=1, trust=True, data=tmp_path / "serial"
    )
    parallel = api.tournament(file, bots=bots, seed=1, workers=4, data=tmp_path / "parallel")
    assert serial.as_json() == parallel.as_json()
    assert read_stored_games(tmp_path / "serial") == read_stored_games(tmp_path / "parallel")
    games = read_stored_games(tmp_path / "serial")
    assert len(games) == serial.totals.game_count
    assert {number for _, _, _, number, *_ in games} == set(range(12))

    # Every learner meets the same adversary seeds, and no seed serves two bots.
    adversary_seeds = {(arena, a, number, seed) for arena, _, a, number, _, seed, *_ in games}
    assert len({key[:3] for key in adversary_seeds}) == len({key[3] for key in adversary_seeds})
    assert len(adversary_seeds) == len({key[3] for key in adversary_seeds})
    assert len({game[4] for game in games} - {key[3] for key in adversary_seeds}) == len(games)


@linux_only
def test_after_kills_and_restarts_every_game_counts_exactly_once(write, tmp_path):
    arguments = [
        "tournament",
        write("t.toml", SMALL_TOML),
        "--bot",
        write("slow.py", SLOW_BOT_SOURCE),
    ]
    for _ in range(3):
        game_count = len(read_stored_games(tmp_path / "data"))
        with start_process([*CLI_COMMAND, *arguments, "--data", tmp_path / "data"]) as process:
            wait_until(
                lambda game_count=game_count: len(read_stored_games(tmp_path / "data")) > game_count
            )
            descendants = list_descendants(process.pid)
        assert process.returncode == -signal.SIGKILL
        wait_until(lambda descendants=descendants: not any(map(is_running, descendants)))
    resumed = run_cli_json(*arguments, "--data", tmp_path / "data")
    uninterrupted = run_cli_json(
        *arguments, "--trust", "--data", tmp_path / "uninterrupted", "--seed", resumed["seed"]
    )
    assert resumed == uninterrupted
    assert read_stored_games(tmp_path / "data") == read_stored_games(tmp_path / "uninterrupted")


@linux_only
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_tournament(write, tmp_path, signal_number):
    bot = write("loops.py", STUCK_BOT_SOURCE)
    command = [
        *CLI_COMMAND,
        "tournament",
        write("t.toml", SMALL_TOML),
        "--bot",
        bot,
        "--workers",
        "2",
    ]
    with start_process(command, stderr=subprocess.PIPE) as process:
        wait_until(lambda: has_stuck_bot(process.pid))
        descendants = list_descendants(process.pid)
        process.send_signal(signal_number)
        assert "Traceback" not in process.communicate(timeout=20)[1]
    assert len(descendants) > 2
    wait_until(lambda: not any(map(is_running, descendants)), timeout_seconds=5)


@linux_only
def test_a_killed_workers_games_are_played_again(write, tmp_path):
    arguments = [
        "tournament",
        write("t.toml", SMALL_TOML),
        "--bot",
        write("slow.py", SLOW_BOT_SOURCE),
        "--trust",
    ]
    arguments += ["--seed", "1", "--workers", "2"]
    with start_process([*CLI_COMMAND, *arguments, "--data", tmp_path / "killed"]) as process:
        wait_until(lambda: read_stored_games(tmp_path / "killed"))
        os.kill(list_descendants(process.pid)[0], signal.SIGKILL)
        assert process.wait(60) == 0
    run_cli_json(*arguments, "--data", tmp_path / "uninterrupted")
    assert read_stored_games(tmp_path / "killed") == read_stored_games(tmp_path / "uninterrupted")


def test_a_house_bot_that_fails_voids_its_games_and_causes_no_forfeit(write, monkeypatch):
    attempts = []
    monkeypatch.setattr(Halving, "predict", lambda self, x: attempts.append(x) or 1 / 0)
    toml = 'repetitions = 2\nhouse = ["halving", "soa", "optimal"]\n[[arenas]]\nclass = "experts:4"'
    result = api.tournament(write("t.toml", "best_response_steps = 0\n" + toml), workers=1)
    (void,) = result.totals.void
    assert (void.learner, void.games, len(attempts)) == ("halving", 2, 6)
    assert "ZeroDivisionError" in void.reason
    assert [(row["games"], row["forfeits"]) for row in result.rows()] == [(2, 0), (0, 0), (2, 0)]


def test_twenty_colluding_adversaries_do_not_improve_a_score(write):
    class Mine(Learner):
        def predict(self, x):
            return 0

    class Colluder(Adversary):
        def pick(self):
            return self.game.random_point(self.rng)

        def label(self, x, p):
            return self.game.legal_labels(x)[0] if self.rng.random() < 0.99 else "I resign"

    def get_scores(*colluders):
        toml = SMALL_TOML.replace("max_batches = 3", "max_batches = 1")
        result = api.tournament(write("t.toml", toml), bots=[Mine, *colluders], seed=3, workers=1)
        gaps = {row["name"]: row["gap"] for row in result.as_json()["overall"]["learners"]}
        rows = [row for row in result.rows() if row["name"] == "Mine"]
        return [row[key] for row in rows for key in ("worst", "mean")], gaps["Mine"]

    alone, colluded = (
        get_scores(),
        get_scores(*(type(f"Colluder{n}", (Colluder,), {}) for n in range(20))),
    )
    assert all(new >= old for new, old in zip(colluded[0], alone[0], strict=True))
    assert colluded[1] >= alone[1]


def test_a_script_without_a_main_guard_runs_under_spawn_and_without_linux_modules(write):
    script = write("script.py", f"""
        import multiprocessing, sys
        multiprocessing.set_start_method("spawn")
        for name in ("resource", "pwd", "grp", "pty", "uvloop"):
            sys.modules[name] = None
        import mistakebound.cli
        from mistakebound import api
        class Mine(Learner):
            def predict(self, x): return 0
        result = api.tournament({str(write("t.toml", SMALL_TOML))!r}, bots=[Mine], workers=2)
        print(result.totals.void)
        """)  # fmt: skip
    assert subprocess.check_output([sys.executable, script], text=True, timeout=60) == "[]\n"


async def test_the_api_runs_inside_an_event_loop(write):
    assert api.play(EXAMPLES / "midpoint.py", "optimal", "thresholds:7").score == 3
    assert api.tournament(write("t.toml", SMALL_TOML), workers=2).rows()[0]["worst"] == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('bots = ["a/mine.py", "b/mine.py"]' + SMALL_TOML, "two bots are called 'mine'"),
        ('house = ["soa"]\n[[arenas]]\nclass = "experts:2"', "no adversary plays"),
    ],
)
def test_a_tournament_whose_bots_cannot_be_scheduled_is_rejected(write, text, message):
    for name in ("a/mine.py", "b/mine.py"):
        write(name, SLOW_BOT_SOURCE)
    with pytest.raises(api.BadInput, match=message):
        api.tournament(write("t.toml", text))


@pytest.mark.parametrize("trust", [True, False])
def test_a_crash_whose_text_is_not_unicode_is_a_forfeit_with_its_reason(write, trust):
    bot = write("mine.py", make_learner_source("raise ValueError('no ' + chr(0xDC80))"))
    result = api.tournament(
        write("t.toml", make_tournament_toml()), bots=[bot], workers=1, trust=trust
    )
    assert "ValueError: no \\udc80" in result.totals.forfeits[0].reason


def test_a_file_whose_name_is_not_unicode_is_rejected():
    with pytest.raises(api.BadInput, match="not UTF-8"):
        api.tournament(bots=["caf\udce9.py"])
