from mistakebound.bots import Learner

from .labels import get_label


class Halving(Learner):
    def start(self):
        self.alive = list(range(16))

    def predict(self, x):
        return int(2 * sum(x < k for k in self.alive) > len(self.alive))

    def update(self, x, y):
        self.alive = [k for k in self.alive if get_label(k, x) == y]
