"""Which batches the matchmaker starts, and in what order. No batch is really played."""

import asyncio

import pytest
from helpers.support import play_game

from mistakebound.leaderboard.store import PackedGame
from mistakebound.leaderboard.store.accounts import GUEST
from mistakebound.leaderboard.store.submissions import Source, Submissions
from mistakebound.server.scheduling.job_queue import FairShareQueue
from mistakebound.server.scheduling.matchmaker import BatchQueues, Matchmaker


class Harness:
    """Runs scheduling passes over `state`. A batch lasts until `finish_batches` is called."""

    def __init__(self, state):
        self.state, self.started, self._release = state, [], asyncio.Event()
        self.queues = BatchQueues(*(FairShareQueue(lambda: None, 8, 8) for _ in range(4)))
        self._record = play_game("soa", "optimal", state.tournament.arenas[0])

    async def _run_batch(self, arena, due, uploads, endpoints):
        self.started.append((due.pair[0].name, due.pair[1].name))
        await self._release.wait()
        games = [PackedGame.from_record(number, self._record) for number in due.game_numbers]
        await self.state.add_games(arena, due.pair, games)

    async def schedule_batches(self):
        """Returns the pairs of names whose batches this pass starts."""
        self.started.clear()
        Matchmaker(self.state, self.queues, self._run_batch).schedule_batches()
        await asyncio.sleep(0.01)
        return sorted(self.started)

    async def finish_batches(self):
        self._release.set()
        await asyncio.sleep(0.01)
        self._release.clear()


@pytest.fixture
async def create_harness(create_state):
    harnesses = []

    async def create_harness(**options):
        harnesses.append(Harness(await create_state(**options)))
        return harnesses[-1]

    yield create_harness
    for queue in (queue for harness in harnesses for queue in harness.queues):
        await queue.close()


async def add_upload(state, name, role):
    """Stores an upload of the guest that has passed its trial and enters every arena."""
    submissions = Submissions(state.store)
    upload = submissions.add(1, GUEST.name, name, Source("bot.py", "", b""))
    submissions.set_trial_result(upload.id, {"passed": True, "version": name, "role": role})
    arenas = state.participants.snapshot.arenas
    submissions.set_arena_support(upload.id, {arena.id: True for arena in arenas})
    await state.reload_participants()


@pytest.mark.parametrize(
    ("opponents", "expected_rivals"), [("all", [("guest/a", "guest/b")]), ("house", [])]
)
async def test_uploads_play_the_house_before_any_rival(create_harness, opponents, expected_rivals):
    harness = await create_harness(
        house='"soa", "optimal"', top_level_keys=f'opponents = "{opponents}"'
    )
    await add_upload(harness.state, "a", "learner")
    await add_upload(harness.state, "b", "adversary")
    house_pairs = [("guest/a", "optimal"), ("soa", "guest/b"), ("soa", "optimal")]
    assert await harness.schedule_batches() == house_pairs
    assert await harness.schedule_batches() == []  # A running batch is not started again.
    await harness.finish_batches()
    assert await harness.schedule_batches() == expected_rivals
    await harness.finish_batches()
    assert await harness.schedule_batches() == []


async def test_an_entrants_search_waits_for_its_house_games(create_harness):
    harness = await create_harness(search_steps=100)
    await add_upload(harness.state, "a", "learner")
    assert await harness.schedule_batches() == [
        ("best-response", "optimal"),
        ("guest/a", "optimal"),
    ]
    assert harness.queues.worker_searches.slot_count == 4  # Half, while house games are pending.
    await harness.finish_batches()
    assert ("guest/a", "best-response") in await harness.schedule_batches()
    assert harness.queues.worker_searches.slot_count == 8


async def test_stored_uploads_do_not_play_without_a_sandbox(create_harness):
    harness = await create_harness(no_uploads_reason="no Landlock", house='"soa", "optimal"')
    await add_upload(harness.state, "a", "learner")
    assert await harness.schedule_batches() == [("soa", "optimal")]


@pytest.mark.parametrize(("max_games", "expected_count"), [(1, 1), (3, 1), (4, 2)])
async def test_a_connected_bot_gets_no_more_games_than_it_asked_for(
    create_harness, connect, max_games, expected_count
):
    harness = await create_harness(repetitions=2, house='"optimal", "random"')
    await connect(harness.state, games=max_games)
    bot = harness.state.session_manager.bots["guest/raw"]
    assert len(await harness.schedule_batches()) == expected_count
    assert 0 < bot.active_game_count <= max_games
    await harness.finish_batches()
    assert bot.active_game_count == 0
    assert len(await harness.schedule_batches()) == 2 - expected_count


async def test_a_bot_that_is_leaving_or_away_gets_no_new_batch(create_harness, connect):
    harness = await create_harness()
    leaving_channel, _ = await connect(harness.state, name="leaving")
    away_channel, _ = await connect(harness.state, name="away")
    leaving_channel.send_as_bot({"type": "leave"})
    await away_channel.disconnect()
    assert await harness.schedule_batches() == []
    assert (await leaving_channel.receive_as_bot())["type"] == "goodbye"
