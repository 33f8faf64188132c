"""Stored games count for the class that they were played on, however its file spells it."""

import json
import sys

import pytest
from helpers.courses import format_arena, format_course
from helpers.support import make_arena
from pydantic_core import to_json

from mistakebound.protocol.arena_serialization import deserialize_arena, serialize_arena

LISTED = """
from mistakebound.classes import ListedClass
from class_size import SIZE
class Steps(ListedClass):
    def points(self): return range(SIZE)
    def hypotheses(self): return range(SIZE + 1)
    def evaluate(self, h, x): return int(x < h)
"""
UNLISTED = """
from mistakebound.classes.builtin.thresholds import Thresholds
from class_size import SIZE
class Steps(Thresholds):
    def __init__(self): super().__init__(10**9 + SIZE)
"""


@pytest.fixture
def write_class(write, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write_class(text, size, name="steps.py"):
        write("class_size.py", f"SIZE = {size}")
        sys.modules.pop("class_size", None)  # As in a new process.
        return str(write(name, text))

    return write_class


def test_games_follow_the_table_and_not_the_text(start_course, store, write_class):
    def start_with(*arguments):
        return start_course(format_course(format_arena(spec=write_class(*arguments))))

    def count_games(*arguments):
        return len(store.list_games([start_with(*arguments).snapshot.arenas[0].id]))

    start_with(LISTED, 3).play_due_games()
    assert count_games(LISTED + "# A comment.\n", 3) == 2
    assert count_games(LISTED, 3, "renamed.py") == 2
    assert count_games(LISTED, 7) == 0
    assert count_games(LISTED, 3) == 2


def test_a_class_with_no_table_follows_the_modules_that_it_imports(write_class):
    fingerprints = [make_arena(write_class(UNLISTED, size)).fingerprint for size in (3, 7, 3)]
    assert fingerprints[0] == fingerprints[2] != fingerprints[1]


def test_a_bots_copy_of_a_class_is_not_used_when_its_table_differs(write_class):
    copies = [make_arena(write_class(LISTED, size)) for size in (3, 7)]
    info = json.loads(to_json(serialize_arena(copies[1])))
    rebuilt = deserialize_arena(info, [copy.hypothesis_class for copy in copies])
    assert rebuilt.hypothesis_class is copies[1].hypothesis_class


def test_an_arena_stored_under_the_hash_of_its_file_keeps_its_id(store, write_class):
    stored = make_arena(write_class(LISTED, 3))
    arena_id = store.register_arena("local", stored)
    store.set_fingerprint(arena_id, stored.source_fingerprint)
    assert store.register_arena("local", stored) == arena_id
    assert store.register_arena("local", make_arena(write_class(LISTED, 7))) != arena_id
