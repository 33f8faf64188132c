"""The same workload in peer libraries: two trivial bots, with every move checked and recorded."""

import contextlib
import io
import multiprocessing
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from timing import create_temp_directory, measure_seconds


def measure_openspiel(round_count, game_count):
    """Returns the rounds per second of `evaluate_bots` on repeated matching pennies."""
    import pyspiel

    class Heads(pyspiel.Bot):
        def restart_at(self, state):
            pass

        def step(self, state):
            return 0

    game = pyspiel.load_game(f"repeated_game(stage_game=matrix_mp(),num_repetitions={round_count})")
    bots = [Heads(), Heads()]
    start_time = time.perf_counter()
    for _ in range(game_count):
        pyspiel.evaluate_bots(game.new_initial_state(), bots, 0)
    return round_count * game_count / (time.perf_counter() - start_time)


def measure_axelrod(player_count, round_count, repetitions, process_count, use_cache):
    """Returns the rounds per second of a Tournament that writes its games to a file.

    Unless `use_cache`, the players are marked stochastic, so that Axelrod plays every repetition.
    """
    sys.path.append(str(Path(__file__).with_name("without")))
    import axelrod

    players = [axelrod.Cooperator() for _ in range(player_count)]
    for player in players:
        player.classifier["stochastic"] = not use_cache
    with create_temp_directory() as directory:
        tournament = axelrod.Tournament(players, turns=round_count, repetitions=repetitions, seed=1)
        options = {"processes": process_count if process_count > 1 else None, "progress_bar": False}
        seconds = measure_seconds(tournament.play, filename=str(directory / "games.csv"), **options)
    return player_count * (player_count + 1) // 2 * repetitions * round_count / seconds


class _RockAgentHandler(BaseHTTPRequestHandler):
    """A minimal HTTP agent, so that the comparison favours the peer."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b'HTTP/1.0 200 OK\r\nContent-Length: 12\r\n\r\n{"action":0}')


def _measure_rock_paper_scissors(agents, round_count, game_count):
    with contextlib.redirect_stdout(io.StringIO()):  # The import prints warnings.
        import kaggle_environments

    environment = kaggle_environments.make("rps", {"episodeSteps": round_count + 1})
    environment.run(agents)  # Warms up its process pool.
    start_time = time.perf_counter()
    for _ in range(game_count):
        environment.reset()
        steps = environment.run(agents)
        assert len(steps) == round_count + 1
        assert [state.status for state in steps[-1]] == ["DONE", "DONE"]
    return round_count * game_count / (time.perf_counter() - start_time)


def measure_kaggle_in_process(round_count, game_count):
    """Returns the rounds per second of rock-paper-scissors between two functions."""
    agents = [lambda observation, configuration: 0] * 2
    return _measure_rock_paper_scissors(agents, round_count, game_count)


def measure_kaggle_over_http(round_count, game_count):
    """Returns the rounds per second of rock-paper-scissors between two HTTP agent processes."""
    servers = [HTTPServer(("127.0.0.1", 0), _RockAgentHandler) for _ in range(2)]
    context = multiprocessing.get_context("fork")
    agents = [context.Process(target=server.serve_forever, daemon=True) for server in servers]
    for agent in agents:
        agent.start()
    try:
        urls = [f"http://127.0.0.1:{server.server_port}" for server in servers]
        return _measure_rock_paper_scissors(urls, round_count, game_count)
    finally:
        for agent in agents:
            agent.kill()
