"""The SDK for bots. A bot is a subclass of Learner or Adversary."""

from .aggregators import Aggregator, ByLosses
from .base import Adversary, Learner
from .game import Game

__all__ = ["Adversary", "Aggregator", "ByLosses", "Game", "Learner"]
