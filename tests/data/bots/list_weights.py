from mistakebound.bots import Aggregator


class H(Aggregator):
    def weights(self):
        return [0.5**loss for loss in self.game.losses]
