"""The driver, and the two evaluations on a fixed sample that use it."""

import numpy as np
from helpers.support import make_arena, make_factory

from mistakebound.bots import Game, Learner
from mistakebound.bots.data.batch_predictor import average_predictions
from mistakebound.bots.data.prequential import run_prequential
from mistakebound.bots.driver import BotDriver

ARENA = make_arena("thresholds:7", rounds=3, agnostic=True)
SAMPLE = [1, 5, 2], [1, 0, 1]


def test_a_round_is_in_the_sample_before_update_is_called():
    calls = []

    class Recorder(Learner):
        def predict(self, x):
            calls.append(("predict", x, self.game.round))
            return True

        def update(self, x, y):
            calls.append(("update", *self.game.sample[-1]))

    game = Game(ARENA, SAMPLE[0], [])
    driver = BotDriver(game, make_factory(Recorder).create_bot(game, 0))
    assert [driver.predict(x) for x in driver.iterate_sample(SAMPLE[1])] == [1, 1, 1]
    assert calls[::2] == [("predict", 1, 1), ("predict", 5, 2), ("predict", 2, 3)]
    assert calls[1::2] == [("update", 1, 1), ("update", 5, 0), ("update", 2, 1)]


def test_a_query_to_the_batch_predictor_does_not_mutate_the_learner():
    class CallCounter(Learner):
        call_count = 0

        def predict(self, x):
            self.call_count += 1
            return self.call_count / 4

    result = average_predictions(make_factory(CallCounter), ARENA, SAMPLE, [0, 3, 6], seed=0)
    assert result == ([0.5] * 3, 3)


def test_a_forfeit_on_a_dataset_reports_its_round_and_reason():
    class Overshooter(Learner):
        def predict(self, x):
            return self.game.round

    arena, points = make_arena("experts:2", rounds=3, agnostic=True), np.zeros((3, 2))
    result = run_prequential(make_factory(Overshooter), arena, points, np.zeros(3), 0, len)
    assert result.forfeit == "round 2: the prediction is 2; it must be a number from 0 to 1"
