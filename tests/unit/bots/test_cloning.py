"""A clone plays like its source game, and does not affect that game."""

from itertools import count
from random import Random

import pytest
from helpers.support import make_arena, make_factory

from mistakebound.bots import Learner
from mistakebound.bots.client.dispatcher import MessageDispatcher


class MessageSender:
    """Sends protocol messages to a learner."""

    def __init__(self, bot, arena):
        factory = make_factory(bot)
        self.dispatcher = MessageDispatcher(lambda _: factory, {arena.name: arena})
        self.arena_name, self.game_ids = arena.name, count(1)

    def open_game(self, **message):
        game_id = next(self.game_ids)
        self.dispatcher.dispatch_messages([message | {"game": game_id}])
        return game_id

    def start_game(self):
        return self.open_game(type="start", arena=self.arena_name, bot="mine", seed="7")

    def clone_game(self, source):
        return self.open_game(type="clone", source=source)

    def request(self, request_type, game_id, round_number, **fields):
        request = {"type": request_type, "game": game_id, "round": round_number, **fields}
        return self.dispatcher.dispatch_messages([request])[0]


@pytest.mark.parametrize(
    ("bot", "spec", "rules"),
    [
        ("soa", "intervals:30", {}),
        ("weighted-majority", "thresholds:9", {"lies": 1}),
        ("minimax", "thresholds:3", {"agnostic": True}),
        ("ftl", "intervals:100000", {"agnostic": True}),
        ("squint", "thresholds:9", {"agnostic": True}),
        ("ftpl", "thresholds:9", {"agnostic": True}),
    ],
)
def test_a_chain_of_clones_with_side_branches_equals_one_ordinary_game(bot, spec, rules):
    arena, rng = make_arena(spec, rounds=8, **rules), Random(0)
    sender, hypothesis_class = MessageSender(bot, arena), arena.hypothesis_class
    target = hypothesis_class.random_hypothesis(rng)
    ordinary, source, last_round = sender.start_game(), sender.start_game(), {}
    for number in range(1, 9):
        assert sender.request("state", source, number, **last_round)["state"]
        x, other = (hypothesis_class.random_point(rng) for _ in range(2))
        branch = sender.clone_game(source)
        sender.request("predict", branch, number, x=other)
        sender.request("state", branch, number + 1, last_y=hypothesis_class.evaluate(target, other))
        source = sender.clone_game(source)
        expected = sender.request("predict", ordinary, number, x=x, **last_round)["p"]
        assert sender.request("predict", source, number, x=x)["p"] == expected
        last_round = {"last_y": hypothesis_class.evaluate(target, x)}


def test_a_bot_that_refers_to_itself_or_has_slots_is_copied_whole():
    class Slotted(Learner):
        __slots__ = ("last_label",)

        def start(self):
            self.last_label, self.get_label = 1, self.get_last_label

        def get_last_label(self):
            return self.last_label

        def predict(self, x):
            return self.get_label()

        def update(self, x, y):
            self.last_label = y

    sender = MessageSender(Slotted, make_arena("thresholds:3"))
    sender.request("state", root := sender.start_game(), 1)
    sender.request("predict", child := sender.clone_game(root), 1, x=0)
    sender.request("state", child, 2, last_y=0)
    assert sender.request("predict", sender.clone_game(child), 2, x=0)["p"] == 0
    assert sender.request("predict", sender.clone_game(root), 1, x=0)["p"] == 1


def test_a_bot_with_a_closure_reports_that_it_cannot_be_cloned():
    class WithClosure(Learner):
        def start(self):
            self.get_self = lambda: self

        def predict(self, x):
            return 0

    sender = MessageSender(WithClosure, make_arena("thresholds:3"))
    assert sender.request("state", sender.start_game(), 1)["state"] is None
