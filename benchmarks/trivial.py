"""Bots that play constant moves, so that a benchmark measures only the engine."""

from mistakebound.bots import Adversary, Learner


class Zero(Learner):
    def predict(self, x):
        return 0


class Same(Adversary):
    def pick(self):
        return 5

    def label(self, x, p):
        return 1
