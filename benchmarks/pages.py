"""Measures the pages under load: with a large store, a long replay, and many spectators."""

import asyncio
import multiprocessing
import shutil
import socket
import statistics
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import count, cycle

from helpers.support import start_server, wait_until
from playwright.sync_api import sync_playwright
from timing import compare_rates, create_temp_directory, measure_seconds, print_header

from mistakebound.leaderboard.store import PackedGame, Store
from mistakebound.leaderboard.tournaments.snapshot import load_snapshot

HOUSE_TOML = """
house = ["soa", "halving", "consistent", "optimal", "random"]
repetitions = 100
best_response_steps = 0
max_batches = 1
[[arenas]]
name = "line"
class = "thresholds:1023"
"""
LONG_GAME_TOML = """
house = ["hedge", "coin"]
repetitions = 1
max_batches = 1
[[arenas]]
class = "experts:8"
agnostic = true
predictions = "probability"
rounds = 100000
"""
BUSY_TOML = """
house = [%s]
repetitions = 500
best_response_steps = 0
max_batches = 1
[[arenas]]
name = "line"
class = "thresholds:1023"
rounds = 200
"""
SCRUB_SCRIPT = """async () => {
  const slider = document.querySelector("input[type=range]"), times = [];
  for (let step = 0; step < 200; step++) {
    const startTime = await new Promise(requestAnimationFrame);
    slider.value = step * 7919 % 100000;
    slider.dispatchEvent(new Event("input"));
    times.push(await new Promise(requestAnimationFrame) - startTime);
  }
  return times;
}"""
PATHS = "/", "/leaderboards/all", "/arenas/line", "/v1/standings", "/games", "/bots/soa"
SPECTATOR_PATHS = "/", "/leaderboards/all", "/arenas/line", "/games"
_unique_queries = count()


def wait_for_games(server, game_count):
    """Waits until `server` has stored `game_count` games."""
    while not server.get(f"/v1/games?after={game_count - 1}")["games"]:
        time.sleep(0.1)


@contextmanager
def start_server_with_games(game_count):
    """Yields a server whose store has `game_count` games: copies of one, by old bot versions."""
    with create_temp_directory() as directory:
        with start_server(directory, HOUSE_TOML) as server:
            wait_for_games(server, 600)
        with Store(directory / "mistakebound-data") as store:
            (arena,) = load_snapshot(store).arenas
            game = PackedGame.from_record(0, store.find_record(1, [arena.id]))
            batch = [game._replace(number=number) for number in range(100)]
            pairs = cycle(store.load_pairings(arena.id))
            versions = range(game_count // 100 - 6)
            for version, (learner, adversary) in zip(versions, pairs, strict=False):
                store.add_games(arena.id, (replace(learner, version=version), adversary), batch)
        with start_server(directory, HOUSE_TOML) as server:
            yield server


def measure_request_rate(server, path):
    """Returns the requests per second for `path`. A unique query string bypasses the cache."""
    paths = [f"{path}?{next(_unique_queries)}" for _ in range(20)]
    return len(paths) / sum(measure_seconds(server.get, unique_path) for unique_path in paths)


def compare_store_sizes():
    """Compares each page on a store of a million games with one of a thousand."""
    print_header("requests per second with a million games", "thousand")
    with start_server_with_games(1_000_000) as large, start_server_with_games(1000) as small:
        for path in PATHS:
            rates = (partial(measure_request_rate, server, path) for server in (large, small))
            compare_rates(path, *rates, target_ratio=0.5)


def measure_long_replay():
    """Measures loading and scrubbing the replay of a game of 100,000 rounds in Chromium."""
    with (
        create_temp_directory() as directory,
        start_server(directory, LONG_GAME_TOML) as server,
        sync_playwright() as playwright,
    ):
        wait_until(server.list_games)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        load_seconds = measure_seconds(lambda: page.goto(f"{server.url}/games/1"))
        reload_seconds = measure_seconds(page.reload)
        frame_times = page.evaluate(SCRUB_SCRIPT)
    print(f"\nA replay of 100,000 rounds opens in {load_seconds:.1f} s.")
    print(f"It reloads in {reload_seconds:.1f} s.")
    median_ms, max_ms = statistics.median(frame_times), max(frame_times)
    print(f"A frame of scrubbing takes {median_ms:.0f} ms, and {max_ms:.0f} ms at worst.")


async def run_spectators(port, spectator_count):
    """Polls as browsers do, 2 s after each response. One of the spectators never reads."""

    def format_request(path):
        headers = f"Host: 127.0.0.1:{port}\r\nAccept-Encoding: gzip"
        return f"GET {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode()

    async def poll_page(number):
        await asyncio.sleep(2 * number / spectator_count)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while True:
            writer.write(format_request(SPECTATOR_PATHS[number % len(SPECTATOR_PATHS)]))
            response_head = await reader.readuntil(b"\r\n\r\n")
            assert response_head.startswith(b"HTTP/1.1 200"), response_head
            body_size = int(response_head.partition(b"content-length: ")[2].split()[0])
            await reader.readexactly(body_size)
            await asyncio.sleep(2)

    with socket.create_connection(("127.0.0.1", port)) as unread_socket:
        unread_socket.sendall(format_request("/arenas/line") * 1000)
        await asyncio.gather(*map(poll_page, range(spectator_count - 1)))


def measure_game_rate(spectator_count):
    """Returns the games per second of a server that `spectator_count` clients poll."""
    bots = ["soa", "halving", "consistent", "ftl", "optimal", "bisect", "random"]
    text, game_count = BUSY_TOML % ", ".join(map(repr, bots)), 4 * 3 * 500
    with (
        create_temp_directory() as directory,
        start_server(directory, text) as server,
        ExitStack() as stack,
    ):
        spectators = multiprocessing.get_context("fork").Process(
            target=lambda: asyncio.run(run_spectators(int(server.port), spectator_count))
        )
        if spectator_count:
            spectators.start()
            stack.callback(spectators.kill)
        seconds = measure_seconds(wait_for_games, server, game_count)
        assert not spectator_count or spectators.is_alive()
        return game_count / seconds


if __name__ == "__main__":
    compare_store_sizes()
    measure_long_replay()
    print_header("games per second", "unpolled")
    rates = (partial(measure_game_rate, spectator_count) for spectator_count in (200, 0))
    compare_rates("200 spectators", *rates, target_ratio=0.8)
