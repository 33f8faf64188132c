import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from helpers.support import ROOT, make_arena, play_game

from mistakebound.common.errors import BadInput
from mistakebound.leaderboard.ranking.entries import Entry
from mistakebound.leaderboard.store import FILE_NAME, PackedGame, Store

PAIR = Entry("learner", "1", "learner"), Entry("adversary", "1", "adversary")
ARENA = make_arena("experts:3", agnostic=True, predictions="proper", announce="set", rounds=5)


def test_a_record_is_unchanged_after_reopening(tmp_path):
    record = play_game("hedge", "coin", ARENA)
    with Store(tmp_path) as store:
        store.add_games(store.register_arena("s", ARENA), PAIR, [PackedGame.from_record(0, record)])
    with Store(tmp_path) as store:
        assert store.find_record(1, [1]).as_json() == json.loads(json.dumps(record.as_json()))
        assert store.find_record(2, [1]) is store.find_record(1, [2]) is None


def test_a_batch_is_stored_atomically(tmp_path):
    packed = [
        PackedGame.from_record(number, play_game("ftl", "coin", ARENA)) for number in (0, 1, 0)
    ]
    with Store(tmp_path) as store:
        arena_id = store.register_arena("s", ARENA)
        with pytest.raises(BadInput, match="cannot use the store"):
            store.add_games(arena_id, PAIR, packed)
        assert store.list_games([arena_id]) == []
        store.add_games(arena_id, PAIR, packed[:2])
        assert [game.learner for game in store.list_games([arena_id])] == ["learner"] * 2


def test_a_store_that_is_in_use_newer_or_damaged_is_refused_untouched(tmp_path):
    with Store(tmp_path), pytest.raises(BadInput, match="another server or tournament"):
        Store(tmp_path)
    db = sqlite3.connect(tmp_path / FILE_NAME)
    db.execute("PRAGMA user_version = 999")
    db.close()
    with pytest.raises(BadInput, match="newer mistakebound"):
        Store(tmp_path)
    (tmp_path / FILE_NAME).write_text("my notes" * 100)
    with pytest.raises(BadInput, match="cannot open the store"):
        Store(tmp_path)
    assert (tmp_path / FILE_NAME).read_text() == "my notes" * 100


def test_a_store_is_not_migrated_under_a_running_server(tmp_path):
    shutil.copy(ROOT / "tests/data/stores/0.1.0/store" / FILE_NAME, tmp_path)
    with closing(sqlite3.connect(tmp_path / "lock")) as server_lock:
        server_lock.execute("BEGIN EXCLUSIVE")
        with pytest.raises(BadInput, match="another server or tournament"):
            Store(tmp_path, "edit")
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    with Store(tmp_path, "edit") as store:
        assert store.list_games([1])
