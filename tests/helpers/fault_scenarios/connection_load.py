"""Many connected bots, half of each role, play each other and the house bots."""

import asyncio
import json
import resource
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from helpers.support import get_resident_mib, make_tournament_toml, start_server, wait_until
from helpers.wire import HELLO, make_reply

PAGES = "/", "/leaderboards/all", "/arenas/line", "/games", "/v1/standings", "/bots/soa", "/games/1"
MOVE_BY_REQUEST_TYPE = {
    "predict": lambda request: {"p": request["x"] % 2},
    "pick": lambda request: {"x": request["round"] * 5 % 7},
    "label": lambda request: {"y": request["legal"][-1]},
}


@dataclass
class LoadResult:
    """What the bots and a client of the pages observed."""

    game_count_by_bot: Counter = field(default_factory=Counter)
    errors: list = field(default_factory=list)
    forfeits: list = field(default_factory=list)
    disconnected_bots: set = field(default_factory=set)
    page_latencies: list = field(default_factory=list)
    """A (seconds, path) pair for each request."""
    stored_game_count: int = 0
    server_mib: float = 0


def run_connection_load(directory, bot_count, duration_seconds):
    """Connects `bot_count` bots, and requests pages for `duration_seconds` while they play."""
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard_limit, 2**16), hard_limit))
    tournament_toml = make_tournament_toml(repetitions=4, house='"soa", "optimal"')
    with start_server(directory, tournament_toml) as server:
        return asyncio.run(_run_clients(server, bot_count, duration_seconds))


async def _run_clients(server, bot_count, duration_seconds):
    def has_every_bot_played():
        return len(result.game_count_by_bot.keys() | result.disconnected_bots) == bot_count

    result = LoadResult()
    async with asyncio.TaskGroup() as group:
        bots = [group.create_task(_run_bot(server, index, result)) for index in range(bot_count)]
        await _request_pages(server, duration_seconds, result)
        await asyncio.to_thread(wait_until, has_every_bot_played)
        result.server_mib = get_resident_mib(server.process.pid)
        result.stored_game_count = server.get("/v1/games?limit=1")["games"][0]["id"]
        for bot in bots:
            bot.cancel()
    return result


async def _run_bot(server, index, result):
    name, role = f"bot{index}", ("learner", "adversary")[index % 2]
    options = {"proxy": None, "open_timeout": None, "ping_interval": None}
    with suppress(ConnectionClosed):
        async with connect(server.websocket, **options) as socket:
            await socket.send(json.dumps(HELLO | {"name": name, "role": role, "legal": True}))
            async for frame in socket:
                message = json.loads(frame)
                if message["type"] == "error":
                    result.errors.append(message)
                elif message["type"] == "end":
                    result.game_count_by_bot[name] += 1
                    if message["forfeit"] is not None:
                        result.forfeits.append(message)
                elif choose_move := MOVE_BY_REQUEST_TYPE.get(message["type"]):
                    await socket.send(json.dumps(make_reply(message, **choose_move(message))))
    result.disconnected_bots.add(name)


async def _request_pages(server, duration_seconds, result):
    def measure_latency(path):
        start_time = time.perf_counter()
        server.get(path)
        return time.perf_counter() - start_time

    deadline = time.monotonic() + duration_seconds
    await asyncio.to_thread(wait_until, server.list_games, 600)
    while time.monotonic() < deadline or not result.page_latencies:
        for path in PAGES:
            result.page_latencies.append((await asyncio.to_thread(measure_latency, path), path))
        await asyncio.sleep(min(1, duration_seconds / 10))
