"""Isolation between the jobs of a real server."""

from helpers.support import (
    add_accounts,
    add_bot_imports,
    linux_only,
    make_arena,
    make_learner_source,
    make_tournament_toml,
    start_server,
    wait_until,
)

from mistakebound.engine.processes import count_cores
from mistakebound.server.sessions.house_processes import HouseProcessPool


@linux_only
def test_a_fast_upload_is_ranked_during_the_trials_of_sleeping_bots(tmp_path):
    slow_names = [f"slow{index}" for index in range(count_cores())]
    token, *slow_tokens = add_accounts(tmp_path, "fast", *slow_names)
    with start_server(tmp_path, make_tournament_toml(clock="move = 600")) as server:
        slow_source = add_bot_imports(make_learner_source("time.sleep(500); return 0")).encode()
        for slow_token in slow_tokens:
            server.get("/v1/submissions?file=slow.py", slow_token, slow_source)
        assert server.submit(make_learner_source("return 0"), token)["status"] == "accepted"
        wait_until(lambda: server.get_standings_row("fast/mine").get("rank"))
        assert server.get("/v1/submissions/1", slow_tokens[0])["status"] == "pending"


async def test_concurrent_arenas_have_separate_house_processes():
    large_arena, small_arena = make_arena("halfplanes:4,4"), make_arena("thresholds:7")
    pool = HouseProcessPool([large_arena, small_arena])
    try:
        async with (
            pool.lease_endpoint("adversary", large_arena) as first,
            pool.lease_endpoint("adversary", large_arena) as same,
        ):
            async with pool.lease_endpoint("adversary", small_arena) as other:
                assert first is same is not other
            async with pool.lease_endpoint("adversary", small_arena) as reused:
                assert reused is other
    finally:
        await pool.close()
