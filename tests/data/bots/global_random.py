import numpy as np

from mistakebound.bots import Learner


class RWM(Learner):
    def start(self):
        self.w = None

    def predict(self, x):
        if self.w is None:
            self.w = [1.0] * len(x)
        return x[np.random.choice(len(x), p=np.array(self.w) / sum(self.w))]

    def update(self, x, y):
        self.w = [w * (1 - 0.1 * abs(a - y)) for w, a in zip(self.w, x, strict=True)]
