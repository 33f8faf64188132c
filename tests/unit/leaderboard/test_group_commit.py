"""Writes that share a transaction."""

import asyncio
from functools import partial

from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.group_commit import GroupCommitter


async def test_a_write_is_committed_although_another_in_its_transaction_is_cancelled():
    with Store(None) as store:
        committer = GroupCommitter(store, 0.05, use_thread=False)
        first, second = (
            asyncio.create_task(committer.commit_write(partial(store.set_metadata, key, "1")))
            for key in "ab"
        )
        await asyncio.sleep(0)
        first.cancel()
        await second
        await committer.commit_write(partial(store.set_metadata, "c", "1"))
        assert store.get_metadata("b") == store.get_metadata("c") == "1"
