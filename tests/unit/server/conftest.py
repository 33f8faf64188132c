"""A server's state with no server: no socket, no process and no scheduler."""

import asyncio
import json
from contextlib import ExitStack

import pytest
from helpers.support import make_tournament_toml
from helpers.wire import HELLO

from mistakebound.engine.executors import InlineExecutor
from mistakebound.engine.transports.channels import Channel, ChannelClosedError
from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.accounts import Accounts
from mistakebound.server.access.authentication import ConnectionSecurity
from mistakebound.server.assignments import prepare_snapshot
from mistakebound.server.tournament_state import TournamentState
from mistakebound.tournament.config_file import read_tournament
from mistakebound.tournament.configured_bots import load_configured_bots


class MemoryChannel(Channel):
    """A connection made of two queues. The test acts as the bot."""

    def __init__(self, arenas):
        super().__init__(arenas)
        self._to_server, self._to_bot = asyncio.Queue(), asyncio.Queue()

    async def send_frame(self, frame):
        messages = json.loads(frame)
        for message in messages if isinstance(messages, list) else [messages]:
            self._to_bot.put_nowait(message)

    async def receive_frame(self):
        if (frame := await self._to_server.get()) is None:
            raise ChannelClosedError("disconnected")
        return frame

    def send_as_bot(self, message):
        self._to_server.put_nowait(json.dumps(message))

    async def receive_as_bot(self):
        return await asyncio.wait_for(self._to_bot.get(), 10)

    async def disconnect(self):
        """Closes the bot's end, and waits until the server has finished with the connection."""
        self._to_server.put_nowait(None)
        await asyncio.wait_for(self.server_task, 10)


@pytest.fixture
def create_state(write, tmp_path):
    """Creates a TournamentState. `options` go to make_tournament_toml."""

    async def create_state(no_uploads_reason=None, allows_guests=True, **options):
        tournament = read_tournament(write("t.toml", make_tournament_toml(**options)))
        store = stack.enter_context(Store(tmp_path / "data"))
        bots = await load_configured_bots(tournament)
        snapshot = prepare_snapshot(tournament, store, [bot.entry for bot in bots], allows_guests)
        executor = InlineExecutor()
        return TournamentState(tournament, bots, snapshot, store, executor, no_uploads_reason)

    with ExitStack() as stack:
        yield create_state


@pytest.fixture
def add_account():
    """Adds an account to a state, and returns the account and its token."""

    async def add_account(state, name, **options):
        token = Accounts(state.store).add(name, **options)
        await state.reload_participants()
        return state.participants.accounts[name], token

    return add_account


@pytest.fixture
async def connect():
    """Opens a connection to a state. Returns its channel, and the server's answer to `hello`."""
    tasks = []

    async def connect(state, send_hello=True, **hello):
        channel, security = MemoryChannel(state.tournament.arenas), ConnectionSecurity(True, True)
        task = asyncio.create_task(state.session_manager.serve_connection(channel, security))
        channel.server_task = task
        tasks.append(task)
        if send_hello:
            channel.send_as_bot(HELLO | hello)
        answer = await channel.receive_as_bot()
        if answer["type"] == "welcome":
            bots = state.session_manager.bots.values()
            async with asyncio.timeout(10):
                while not any(bot.endpoint.channel is channel for bot in bots):
                    await asyncio.sleep(0.002)
            await asyncio.sleep(0.01)  # The endpoint's reader starts in a later iteration.
        return channel, answer

    yield connect
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
