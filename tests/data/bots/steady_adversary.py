import time

from mistakebound.bots import Adversary


class Steady(Adversary):
    """Each move takes 0.8 s, under the 1 s a move."""

    def pick(self):
        time.sleep(0.8)
        return self.game.random_point(self.rng)

    def label(self, x, p):
        time.sleep(0.8)
        return max(self.game.legal_labels(x), key=lambda y: abs(y - (p or 0)))
