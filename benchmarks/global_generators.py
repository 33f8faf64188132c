"""Trivial bots that keep their state in a module, and draw from the global generators."""

import random

import numpy as np

from mistakebound.bots import Adversary, Learner

draws = []


class Zero(Learner):
    def predict(self, x):
        draws.append(np.random.rand())
        return 0


class Same(Adversary):
    def pick(self):
        draws.append(random.random())
        return 5

    def label(self, x, p):
        return 1
