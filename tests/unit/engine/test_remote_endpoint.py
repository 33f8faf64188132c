"""Request matching, resending and timeouts, over an in-memory channel."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from helpers.support import make_arena

from mistakebound.common.errors import InternalError
from mistakebound.engine.transports.channels import Channel
from mistakebound.engine.transports.endpoint import TimeBankUsage
from mistakebound.engine.transports.remote_endpoint import RemoteEndpoint
from mistakebound.game.rules import Clock

HELLO = {"role": "learner", "games": 8}
SHORT_CLOCK = Clock(move=0.02, bank=0.0)


class MemoryChannel(Channel):
    def __init__(self):
        super().__init__([make_arena("thresholds:3")])
        self.to_bot, self.from_bot = asyncio.Queue(), asyncio.Queue()

    async def send_frame(self, frame):
        self.to_bot.put_nowait(json.loads(frame))

    async def receive_frame(self):
        return json.dumps(await self.from_bot.get())


@asynccontextmanager
async def connect_channel(endpoint):
    task = asyncio.create_task(endpoint.serve_channel(channel := MemoryChannel()))
    await asyncio.sleep(0)
    yield channel
    task.cancel()
    await asyncio.wait([task])


def make_request(game_id):
    return {"type": "predict", "game": game_id, "round": 1}


def make_reply(game_id):
    return make_request(game_id) | {"p": 1}


def start_requests(endpoint, count):
    requests = [make_request(next(endpoint.game_ids)) for _ in range(count)]
    return asyncio.create_task(endpoint.send_requests([], requests, TimeBankUsage()))


async def test_replies_are_matched_in_any_order_and_a_duplicate_gets_an_error():
    async with connect_channel(endpoint := RemoteEndpoint(HELLO, Clock())) as channel:
        replies = start_requests(endpoint, 2)
        await channel.to_bot.get()
        channel.from_bot.put_nowait([make_reply(2), make_reply(2), make_reply(1)])
        assert await replies == [make_reply(1), make_reply(2)]
        (error,) = await channel.to_bot.get()
        assert error["message"] == "no predict message is due for game 2, round 1"
        assert endpoint.is_idle


async def test_a_new_channel_receives_only_the_unanswered_requests():
    async with connect_channel(endpoint := RemoteEndpoint(HELLO, Clock())) as channel:
        replies = start_requests(endpoint, 2)
        await channel.to_bot.get()
        channel.from_bot.put_nowait(make_reply(1))
        await asyncio.sleep(0)
    async with connect_channel(endpoint) as channel:
        assert await channel.to_bot.get() == [make_request(2)]
        channel.from_bot.put_nowait(make_reply(2))
        assert await replies == [make_reply(1), make_reply(2)]


@pytest.mark.parametrize("is_prompt", [False, True])
@pytest.mark.parametrize("fail_on_timeout", [False, True])
async def test_a_missing_reply_is_a_timeout(is_prompt, fail_on_timeout):
    endpoint = RemoteEndpoint(HELLO | {"prompt": is_prompt}, SHORT_CLOCK, fail_on_timeout)
    async with connect_channel(endpoint):
        (reply,) = await start_requests(endpoint, 1)
    assert (reply["kind"], reply["limits"]) == ("timeout", {"move": 0.02, "bank": 0})
    assert bool(endpoint.failure) == fail_on_timeout


async def test_a_restart_fails_the_games_in_progress():
    async with connect_channel(endpoint := RemoteEndpoint(HELLO, Clock())) as channel:
        replies = start_requests(endpoint, 1)
        await channel.to_bot.get()
        endpoint.handle_restart(HELLO)
        later_replies = await endpoint.send_requests([], [make_request(1)], TimeBankUsage())
        assert [reply["kind"] for reply in await replies + later_replies] == ["restart"] * 2


async def test_aborted_games_raise_and_do_not_forfeit():
    async with connect_channel(endpoint := RemoteEndpoint(HELLO, None)) as channel:
        replies = start_requests(endpoint, 1)
        await channel.to_bot.get()
        endpoint.abort_games(InternalError("killed"))
        with pytest.raises(InternalError, match="killed"):
            await replies
