"""Trivial bots that keep their state in a module."""

from mistakebound.bots import Adversary, Learner

points = []


class Zero(Learner):
    def predict(self, x):
        points.append(x)
        return 0


class Same(Adversary):
    def pick(self):
        points.append(5)
        return 5

    def label(self, x, p):
        return 1
