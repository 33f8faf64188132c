import numpy as np

from mistakebound.bots import Aggregator


class MyHedge(Aggregator):
    def start(self):
        self.weights = np.ones(self.size)

    def learn(self, losses):
        self.weights *= np.exp(-0.3 * losses)
