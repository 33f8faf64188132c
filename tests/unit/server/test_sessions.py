"""Sessions of connected bots, over in-memory channels."""

import asyncio

import pytest

from mistakebound.engine.transports.endpoint import TimeBankUsage
from mistakebound.game.failures import FailureKind
from mistakebound.leaderboard.store.accounts import Accounts

REQUEST = {"type": "predict", "game": 1, "round": 1}


def start_request(bot):
    """Gives `bot` a game, as the matchmaker would, and returns the task that awaits its move."""
    bot.active_game_count += 1
    return asyncio.create_task(bot.endpoint.send_requests([], [REQUEST], TimeBankUsage()))


def end_ineligible_sessions(state):
    state.session_manager.end_ineligible_sessions(state.participants, Accounts(state.store))


async def test_a_bot_is_stored_on_connecting_and_away_after_disconnecting(create_state, connect):
    state = await create_state()
    channel, welcome = await connect(state)
    assert welcome["name"] == "guest/raw"
    assert [entry.name for entry in state.store.list_connected(1)] == ["guest/raw"]
    assert state.needs_scheduling.is_set()
    await channel.disconnect()
    await asyncio.sleep(0.01)
    assert not state.session_manager.bots
    assert state.session_manager.entries["guest/raw"].away


async def test_a_connection_that_sends_no_hello_times_out(create_state, connect):
    _, error = await connect(await create_state(clock="startup = 0.05"), send_hello=False)
    assert (error["code"], "0.05 s" in error["message"]) == ("protocol", True)


async def test_a_resumed_session_is_sent_its_unanswered_request(create_state, connect):
    state = await create_state(clock="move = 60")
    channel, welcome = await connect(state)
    replies = start_request(state.session_manager.bots["guest/raw"])
    assert await channel.receive_as_bot() == REQUEST
    await channel.disconnect()
    channel, new_welcome = await connect(state, session=welcome["session"])
    assert new_welcome["session"] == welcome["session"]
    assert await channel.receive_as_bot() == REQUEST
    channel.send_as_bot(REQUEST | {"p": 1})
    assert (await replies)[0]["p"] == 1


async def test_a_bot_that_does_not_reconnect_in_time_forfeits(create_state, connect):
    state = await create_state(clock="move = 60\nreconnect = 0.05")
    channel, _ = await connect(state)
    replies = start_request(state.session_manager.bots["guest/raw"])
    await channel.disconnect()
    (reply,) = await replies
    assert (reply["kind"], reply["limits"]) == (FailureKind.DISCONNECTION, {"reconnect": 0.05})
    assert not state.session_manager.bots


async def test_a_session_id_is_useless_to_another_account(create_state, connect, add_account):
    state = await create_state()
    (_, ada_token), (_, eve_token) = [await add_account(state, name) for name in ("ada", "eve")]
    _, welcome = await connect(state, token=ada_token)
    _, other_welcome = await connect(state, token=eve_token, session=welcome["session"])
    assert other_welcome["name"] == "eve/raw"
    assert other_welcome["session"] != welcome["session"]
    assert (await connect(state, session=welcome["session"]))[1]["code"] == "token"


@pytest.mark.parametrize(
    ("version", "expected_kind"), [("1", FailureKind.RESTART), ("2", FailureKind.DISCONNECTION)]
)
async def test_a_newer_process_takes_over_the_name(create_state, connect, version, expected_kind):
    state = await create_state(clock="move = 60")
    old_channel, old_welcome = await connect(state)
    replies = start_request(state.session_manager.bots["guest/raw"])
    await old_channel.receive_as_bot()
    await connect(state, version=version)
    assert "taken over" in (await old_channel.receive_as_bot())["message"]
    assert (await replies)[0]["kind"] == expected_kind
    assert state.session_manager.entries["guest/raw"].version == version
    # The old process must not take the name back when it reconnects.
    assert "taken over" in (await connect(state, session=old_welcome["session"]))[1]["message"]


async def test_the_connection_limit_allows_a_replacement(create_state, connect, add_account):
    state = await create_state(limits="connections = 1")
    _, token = await add_account(state, "ada")
    await connect(state, token=token)
    assert (await connect(state, token=token, name="second"))[1]["code"] == "limit"
    assert (await connect(state, token=token))[1]["type"] == "welcome"


async def test_the_visitor_limit_applies_to_games_by_hand(create_state, connect):
    _, error = await connect(await create_state(limits="visitors = 0"), by_hand=True)
    assert error["message"] == "the limit is 0 connections for visitors"


@pytest.mark.parametrize("field", ["active_game_count", "needs_rematch"])
async def test_goodbye_waits_until_no_game_is_due(create_state, connect, field):
    state = await create_state()
    channel, _ = await connect(state)
    bot = state.session_manager.bots["guest/raw"]
    setattr(bot, field, 1)
    state.needs_scheduling.clear()
    channel.send_as_bot({"type": "leave"})
    await asyncio.wait_for(state.needs_scheduling.wait(), 10)
    state.session_manager.send_goodbyes()
    assert not bot.is_goodbye_sent
    setattr(bot, field, 0)
    state.session_manager.send_goodbyes()
    assert await channel.receive_as_bot() == {"type": "goodbye", "games": 0, "forfeits": 0}


async def test_a_reset_token_ends_only_the_sessions_that_used_it(
    create_state, connect, add_account
):
    state = await create_state()
    _, old_token = await add_account(state, "ada")
    await connect(state, token=old_token, name="old")
    await connect(state, token=Accounts(state.store).reset_token("ada"), name="new")
    end_ineligible_sessions(state)  # The participants do not have the new token yet.
    assert "ada/new" in state.session_manager.bots
    await state.reload_participants()
    end_ineligible_sessions(state)
    assert list(state.session_manager.bots) == ["ada/new"]
