"""Measures a whole course through the CLI: roster, uploads, a deadline, final arenas and grades.

It runs with the best-response search off, and then on. Argument: the number of students.
"""

import csv
import os
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from helpers.support import (
    add_bot_imports,
    make_learner_source,
    make_zip,
    run_cli,
    run_cli_json,
    start_server,
)
from timing import create_temp_directory

from mistakebound.api.http_client import ApiClient
from mistakebound.api.submissions import submit_bot
from mistakebound.leaderboard.grading.grades import Grades
from mistakebound.leaderboard.ranking.searches import DEFAULT_SEARCH_STEPS
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.tournaments.participants import Participants
from mistakebound.leaderboard.tournaments.snapshot import load_snapshot
from mistakebound.leaderboard.tournaments.standings_cache import StandingsCache

ARENAS_TOML = """
[[arenas]]
class = "thresholds:1023"
[[arenas]]
class = "intervals:40"
[[arenas]]
class = "experts:4"
agnostic = true
predictions = "probability"
[[arenas]]
class = "rectangles:6,6"
final = true
[[arenas]]
class = "experts:8"
lies = 1
final = true
"""
PREDICT_BODIES = [
    "return max(self.game.legal_labels(x))",
    "return self.rng.choice(self.game.legal_labels(x))",
    "return self.game.sample[-1][1] if self.game.sample else 0",
    "return int(numpy.mean([y for _, y in self.game.sample] or [0]) > 0.5)",
]
BROKEN_SOURCES = [
    "def oops(:",
    make_learner_source("return 1 / 0"),
    make_learner_source("return 'one'"),
    make_learner_source("while True: pass"),
    make_learner_source("return len(bytearray(2**33))"),
    make_learner_source("os._exit(3)"),
]


def make_upload(index):
    """Returns the file name, content and expected grade status for the student at `index`."""
    if index % 20 == 19:
        return None, None, "absent"
    if index % 10 == 4:
        source = add_bot_imports(BROKEN_SOURCES[index // 10 % len(BROKEN_SOURCES)])
        return "mine.py", source.encode(), "rejected"
    predict = PREDICT_BODIES[index % len(PREDICT_BODIES)]
    text = make_learner_source(predict, preamble=f"import numpy  # {index}")
    if index % 7:
        return "mine.py", add_bot_imports(text).encode(), "graded"
    return "mine.zip", make_zip({"mine/bot.py": text, "mine/notes.txt": "week 2"}), "graded"


def read_rows(path):
    """Returns the rows of the CSV file `path` as dictionaries."""
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def has_unfinished_grades(directory):
    """Returns whether `export --finals` would report an unfinished grade, but writes no files."""
    with Store(directory / "mistakebound-data", "edit") as store:
        snapshot = load_snapshot(store)
        participants = Participants(store, snapshot)
        standings = StandingsCache(store, snapshot, participants.list_entries([]))
        grades = Grades(participants, standings, snapshot.arenas, [])
    return any(row["status"] == "unfinished" for row in grades.list_rows())


def run_course(student_count, search_steps):
    """Runs a course with a budget of `search_steps`, and returns the elapsed seconds."""
    start_time = time.perf_counter()

    def print_progress(text):
        print(f"{time.perf_counter() - start_time:6.0f} s  {text}", flush=True)

    with create_temp_directory() as directory:
        roster_rows = "".join(f"Student {n},s{n}@uni.example\n" for n in range(student_count))
        (directory / "roster.csv").write_text(f"Name,Email\n{roster_rows}")
        options = "--roster", "roster.csv", "--tokens", "tokens.csv"
        run_cli("accounts", "add", *options, cwd=directory)
        tokens = [row["token"] for row in read_rows(directory / "tokens.csv")]
        closes = datetime.now(UTC) + timedelta(seconds=10 + student_count / 2)
        settings = f'closes = {closes.isoformat()}\nopponents = "house"\nhouse_code = false'
        settings += f"\nbest_response_steps = {search_steps}"
        environment = os.environ | {"MISTAKEBOUND_CACHE": str(directory / "cache")}

        with start_server(directory, settings + ARENAS_TOML, env=environment) as server:

            def submit(index):
                file, content, _ = make_upload(index)
                if not file:
                    return "absent"
                (path := directory / f"s{index}" / file).parent.mkdir()
                path.write_bytes(content)
                client = ApiClient(server.url, tokens[index])
                return submit_bot(client, str(path))["status"]

            with ThreadPoolExecutor(student_count) as executor:
                statuses = Counter(executor.map(submit, range(student_count)))
            print_progress(f"trials finished: {dict(statuses)}")
            time.sleep(max(0, (closes - datetime.now(UTC)).total_seconds()))
            print_progress("closed")
            while has_unfinished_grades(directory):
                time.sleep(5)
            print_progress("final arenas finished")
            run_cli("release", cwd=directory)
            exported = run_cli_json("export", "marks", cwd=directory)
        grades = read_rows(directory / "marks" / "grades.csv")
        print_progress(f"exported {exported['games']:,} games: {exported['accounts']}")
        expected = {f"s{index}": make_upload(index)[2] for index in range(student_count)}
        assert {row["account"]: row["status"] for row in grades} == expected
        print("grades:", dict(Counter(round(float(row["learner_grade"]), -1) for row in grades)))
    return time.perf_counter() - start_time


def main(student_count):
    baseline_seconds = run_course(student_count, search_steps=0)
    ratio = run_course(student_count, DEFAULT_SEARCH_STEPS) / baseline_seconds
    verdict = "met" if ratio <= 3 else "MISSED"
    print(f"The search makes the course take {ratio:.2f} times as long. Target 3x {verdict}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 120)
