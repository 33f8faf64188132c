"""Setup and observations that several scenarios share."""

import sqlite3
import time
from contextlib import closing, suppress

from helpers.support import is_running, make_tournament_toml

DATA_DIRECTORY = "mistakebound-data"
_PAIRING_TOTALS_QUERY = """
    SELECT arena, learner, adversary,
        count(*), max(number) + 1, sums ->> 0, total(forfeit_by IS NOT NULL)
    FROM games LEFT JOIN pairings USING (arena, learner, adversary)
    GROUP BY arena, learner, adversary"""


def make_large_tournament_toml(min_game_count):
    """Returns a tournament of house bots that has somewhat more than `min_game_count` games."""
    bots_per_role = int((min_game_count / 100) ** 0.5) + 2
    prefixes = "hedge:eta=1.", "noisy:noise=0."
    specs = [f'"{prefix}{index:03}"' for index in range(bots_per_role) for prefix in prefixes]
    return make_tournament_toml(repetitions=100, house=", ".join(specs)) + "agnostic = true"


def get_last_game_id(data_directory):
    """Returns the highest game id in the store, or 0 if it has no games or cannot be read yet."""
    uri = f"file:{data_directory}/games.sqlite3?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(uri, uri=True)) as database:
        return database.execute("SELECT max(id) FROM games").fetchone()[0] or 0
    return 0


def count_stored_games(data_directory):
    """Returns the number of games in the store in `data_directory`."""
    with closing(sqlite3.connect(data_directory / "games.sqlite3")) as database:
        return database.execute("SELECT count(*) FROM games").fetchone()[0]


def find_store_problems(data_directory):
    """Describes each problem of the store in `data_directory`.

    A problem is a failed SQLite check, a gap or duplicate in a pairing's game numbers, a pairing
    total that disagrees with its games, or a forfeit.
    """
    with closing(sqlite3.connect(data_directory / "games.sqlite3")) as database:
        problems = [text for (text,) in database.execute("PRAGMA integrity_check") if text != "ok"]
        problems += [f"foreign key: {row}" for row in database.execute("PRAGMA foreign_key_check")]
        totals = database.execute(_PAIRING_TOTALS_QUERY).fetchall()
    for *pairing, game_count, next_number, summed_count, forfeit_count in totals:
        if (next_number, summed_count, forfeit_count) != (game_count, game_count, 0):
            problems.append(
                f"{pairing}: {game_count=} {next_number=} {summed_count=} {forfeit_count=}"
            )
    return problems


def wait_for_exit(pids, timeout_seconds=5):
    """Waits until the processes `pids` exit. Returns those that still run at the timeout."""
    deadline = time.monotonic() + timeout_seconds
    while (running_pids := list(filter(is_running, pids))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return running_pids
