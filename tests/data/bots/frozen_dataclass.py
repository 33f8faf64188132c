from __future__ import annotations

from dataclasses import dataclass, field

from mistakebound.bots import Learner


@dataclass(frozen=True)
class Halving(Learner):
    alive: list[int] = field(default_factory=lambda: list(range(16)))

    def predict(self, x):
        return int(2 * sum(x < k for k in self.alive) > len(self.alive))

    def update(self, x, y):
        self.alive[:] = [k for k in self.alive if int(x < k) == y]
