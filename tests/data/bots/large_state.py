import numpy as np

from mistakebound.bots import Learner


class Table(Learner):
    """Keeps a 120 MB table for its game; the cap is 1024 MiB."""

    def start(self):
        self.table = np.zeros(15_000_000)

    def predict(self, x):
        a, b = self.game.version_space.split(x)
        return b.count() > a.count()
