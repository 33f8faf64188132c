"""Parsing bot specs, and loading a bot in this process."""

import pytest
from helpers.support import make_arena, make_learner_source, play_game

from mistakebound import api
from mistakebound.bots import Learner
from mistakebound.bots.loading.specs import parse_bot_spec, split_spec
from mistakebound.common.errors import BadInput


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hedge:eta=0.3", ("hedge", "eta=0.3")),
        (r"C:\bots\mine.py", (r"C:\bots\mine.py", "")),
        (r"C:\bots\mine.py:Mine:eta=0.1", (r"C:\bots\mine.py", "Mine:eta=0.1")),
        ("d:/mine.py:Mine", ("d:/mine.py", "Mine")),
    ],
)
def test_options_follow_the_first_colon_after_a_drive(text, expected):
    assert split_spec(text) == expected


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("halvng", "did you mean 'halving'"),
        ("hedge:eta=-1", "eta should be greater than 0"),
        ("hedge:etta=1", "did you mean 'eta'"),
        ("random", "random is not the learner"),
        ("winnow", "winnow does not play .* it plays disjunctions"),
    ],
)
def test_a_wrong_bot_name_reports_the_cause(learner, message):
    with pytest.raises(BadInput, match=message):
        api.play(learner, "random", "thresholds:3")


def test_a_version_changes_with_any_file_of_a_directory(write, tmp_path):
    write("mine/bot.py", make_learner_source("return 0"))
    before = parse_bot_spec(tmp_path / "mine").version
    write("mine/data/weights.txt", "1")
    assert parse_bot_spec(tmp_path / "mine").version != before


def test_the_game_exposes_its_round_sample_and_version_space():
    observed = []

    class Observer(Learner):
        def predict(self, x):
            game = self.game
            observed.append(
                (game.round, [*game.sample], game.version_space.count(), game.tally.erm())
            )
            return 0

    play_game(Observer, "bisect", make_arena("thresholds:7", rounds=3))
    assert observed == [
        (1, [], 8, (0, 0)),
        (2, [(3, 1)], 4, (4, 0)),
        (3, [(3, 1), (5, 1)], 2, (6, 0)),
    ]
