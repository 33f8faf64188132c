from functools import partial

import pytest
from helpers.courses import Course

from mistakebound.leaderboard.store import Store
from mistakebound.leaderboard.store.accounts import Accounts


@pytest.fixture
def store(tmp_path):
    """A store with the accounts s1 and s2."""
    with Store(tmp_path / "mistakebound-data") as store:
        for name in ("s1", "s2"):
            Accounts(store).add(name)
        yield store


@pytest.fixture
def start_course(store, tmp_path):
    """Returns a function that creates a Course from the text of a tournament file."""
    return partial(Course, store, tmp_path)
