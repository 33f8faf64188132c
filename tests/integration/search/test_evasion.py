"""A bot gains nothing by noticing the search, or by being hard to search."""

import pytest
from helpers.support import find_worst_case, linux_only

from mistakebound.bots import Learner
from mistakebound.bots.learners.squint import Squint

pytestmark = linux_only
# It can be made to err in every round, but behaves differently when it detects the search.
EVADER = """
started = 0
class Evader(Learner):
    def start(self):
        global started
        started += 1
    def predict(self, x):
        zeros, ones = self.game.version_space.compute_split_weights(x)
        if {is_searched}:
            return {under_search}
        return ones > 0
"""
IS_CLONE = "type(self.game).__name__ != 'Game'"


@pytest.mark.parametrize(
    ("is_searched", "under_search"),
    [
        ("False", "None"),
        (IS_CLONE, "ones >= zeros"),
        (IS_CLONE, "1 / 0"),
        (IS_CLONE, "os._exit(3)"),
        (f"{IS_CLONE} or started > 4", "ones >= zeros"),
    ],
)
def test_a_bot_that_detects_the_search_gets_the_same_score(write, is_searched, under_search):
    bot = write("evader.py", EVADER.format(is_searched=is_searched, under_search=under_search))
    worst_case = find_worst_case(bot, "thresholds:7", steps=2000, repetitions=4, rounds=7)
    assert (worst_case["score"], worst_case["forfeit"]) == (7, None)


def test_a_constant_state_digest_is_detected(write):
    bot = write("constant_digest.py", """
        import hashlib, types
        from mistakebound.bots.client import cloning
        constant = types.SimpleNamespace(update=len, hexdigest=lambda: "same")
        cloning.hashlib = types.SimpleNamespace(blake2b=lambda *_, **__: constant)
        class ConstantDigest(Learner):
            count = 0
            def predict(self, x):
                zeros, ones = self.game.version_space.compute_split_weights(x)
                return (ones >= zeros) ^ (self.count >= 3)
            def update(self, x, y):
                self.count += 1
        """)  # fmt: skip
    assert find_worst_case(bot, "thresholds:3", rounds=8)["score"] == 7


def test_an_uncloneable_bot_gets_nearly_the_same_score():
    class Uncloneable(Squint):
        def start(self):
            super().start()
            self.closure = lambda: self

    class Perturbed(Squint):
        def predict(self, x):
            return super().predict(x) * (1 - 1e-6 * self.rng.random())

    rules = {"agnostic": True, "rounds": 12, "steps": 4000}
    cloned_score = find_worst_case("squint", "experts:3", **rules)["score"]
    for bot in (Uncloneable, Perturbed):
        assert find_worst_case(bot, "experts:3", **rules)["score"] > 0.99 * cloned_score


def test_a_slow_bot_is_marked_and_proves_nothing(write):
    bot = write("slow.py", EVADER.format(is_searched="time.sleep(0.02)", under_search="None"))
    worst_case = find_worst_case(bot, "thresholds:63", seconds=1, repetitions=1, rounds=8)
    assert (worst_case["search"], worst_case["proved"]) == ("slow", False)


def test_the_search_never_uses_a_seed_that_is_scored():
    first_draws = []

    class Recorder(Learner):
        def start(self):
            first_draws.append(self.rng.random())

        def predict(self, x):
            return self.rng.getrandbits(1)

    find_worst_case(Recorder, "thresholds:7", steps=300, repetitions=10, rounds=4)
    searched, scored = set(first_draws[:-10]), set(first_draws[-10:])
    assert len(searched) > len(scored) == 10
    assert searched.isdisjoint(scored)
