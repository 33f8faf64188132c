"""Repeatedly kills a busy server with SIGKILL, and restarts it on the same store."""

import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from random import Random

from helpers.support import (
    EXAMPLES,
    add_bot_imports,
    list_descendants,
    make_learner_source,
    make_tournament_toml,
    start_server,
)

from .common import DATA_DIRECTORY, find_store_problems, wait_for_exit

_HOUSE = '"soa", "halving", "optimal", "random", "bisect"'
_FINITE_TOML = make_tournament_toml(repetitions=5, house=_HOUSE, clock="reconnect = 60")
_BUSY_TOML = _FINITE_TOML.replace("max_batches = 1", "max_batches = 1000")
_UPLOAD = add_bot_imports(make_learner_source("return self.rng.getrandbits(1)")).encode()


@dataclass
class KillResult:
    """What the killed servers reported, and what a server finds in the store afterwards."""

    reported_games: dict = field(default_factory=dict)
    """By id: the games that the JSON API listed before a kill."""
    stored_games: dict = field(default_factory=dict)
    reported_upload_names: dict = field(default_factory=dict)
    """By id: the uploads that a server acknowledged before a kill."""
    stored_upload_names: dict = field(default_factory=dict)
    orphan_pids: list = field(default_factory=list)
    store_problems: list = field(default_factory=list)

    @property
    def lost_game_ids(self):
        """The reported games that are missing from the store, or differ there."""
        games = self.reported_games.items()
        return [game_id for game_id, game in games if self.stored_games.get(game_id) != game]


def kill_server_repeatedly(directory, kill_count, seed=0):
    """Kills a server `kill_count` times, each after a random delay that `seed` determines."""
    rng, result, port = Random(seed), KillResult(), 0
    with ExitStack() as clients:
        for index in range(kill_count):
            with start_server(directory, _BUSY_TOML, port) as server:  # Killed on exit.
                if index == 0:
                    port = server.port
                    for bot in ("copycat.py", "contrarian.py"):
                        clients.enter_context(server.connect(EXAMPLES / bot)).stdout.readline()
                upload = server.get(f"/v1/submissions?file=v{index}.py", body=_UPLOAD)
                result.reported_upload_names[upload["id"]] = f"v{index}"
                descendant_pids = _poll_games(server, rng.uniform(0, 2.5), result.reported_games)
            result.orphan_pids += wait_for_exit(descendant_pids)
            result.store_problems += find_store_problems(directory / DATA_DIRECTORY)
    with start_server(directory, _FINITE_TOML, port) as server:
        while _fetch_new_games(server, result.stored_games):
            pass
        for upload_id in result.reported_upload_names:
            upload = server.get(f"/v1/submissions/{upload_id}")
            result.stored_upload_names[upload_id] = upload["name"]
    return result


def _poll_games(server, duration_seconds, games_by_id):
    """Adds new games to `games_by_id`. Returns the pids of the server's latest descendants."""
    deadline, descendant_pids = time.monotonic() + duration_seconds, []
    while time.monotonic() < deadline:
        with suppress(OSError):
            descendant_pids = list_descendants(server.process.pid)
        _fetch_new_games(server, games_by_id)
        time.sleep(0.01)
    return descendant_pids


def _fetch_new_games(server, games_by_id):
    """Adds the next page of games to `games_by_id`. Returns whether there were any."""
    games = server.list_games(f"after={max(games_by_id, default=0)}")
    games_by_id.update((game["id"], game) for game in games)
    return bool(games)
