"""Selects the house bots that join a comparison by default."""

from collections.abc import Sequence
from enum import Enum, auto

from mistakebound.bots import Game
from mistakebound.bots.loading.house import list_default_house_bots, load_house_bot
from mistakebound.bots.loading.specs import BotSpec, parse_bot_spec
from mistakebound.classes.builtin.experts import Forecasters
from mistakebound.game.arena import Arena
from mistakebound.game.rules import BEST_RESPONSE

# These predict labels, so an adversary that sees the prediction can always contradict it.
_LABEL_PREDICTORS = "weighted-majority", "perceptron", "winnow", "binomial-weights"
_AGNOSTIC_ADVERSARIES = "optimal", "anti-leader", "iid", "shifting"
_MISTAKE_BOUND_ADVERSARIES = "optimal", "lure", "random"


class SampleSource(Enum):
    """Where the examples come from. An adversary is adaptive, and a dataset is oblivious."""

    ADVERSARY = auto()
    DATASET = auto()


def list_default_learners(arenas: Sequence[Arena], source: SampleSource) -> list[BotSpec]:
    """Returns the house learners that support all `arenas` and are informative against `source`."""
    games = [Game(arena) for arena in arenas]
    names = [
        name
        for name in list_default_house_bots()
        if (bot := load_house_bot(name)).role == "learner" and all(map(bot.supports, games))
        if all(map(bot.is_default, games))
        if not any(_is_guarantee_void(name, arena, source) for arena in arenas)
        # Where it is heuristic, minimax duplicates another learner.
        if not (name == "minimax" and all(map(bot.is_heuristic, games)))
    ]
    forecasters = [name for name in names if name not in _LABEL_PREDICTORS]
    is_forecasting = len(forecasters) > 2 and all(arena.rules.is_forecasting for arena in arenas)
    return list(map(parse_bot_spec, forecasters if is_forecasting else names))


def _is_guarantee_void(name: str, arena: Arena, source: SampleSource) -> bool:
    """Whether `arena` or `source` breaks an assumption in the analysis of the learner `name`."""
    match name:
        case "ftpl" | "herm" | "herm-window" | "playout":  # An adversary sees what they sampled.
            return arena.rules.has_open_predictions and source is SampleSource.ADVERSARY
        case "minimax":
            return source is SampleSource.DATASET
        case "agnostic-soa":
            return isinstance(arena.hypothesis_class, Forecasters)
        case "perceptron" | "winnow":
            return not arena.rules.realizable
    return False


def list_default_adversaries(arenas: Sequence[Arena]) -> list[BotSpec]:
    """Returns best-response, and the default house adversaries that support all `arenas`."""
    is_agnostic = all(arena.rules.agnostic for arena in arenas)
    candidates = _AGNOSTIC_ADVERSARIES if is_agnostic else _MISTAKE_BOUND_ADVERSARIES
    games = [Game(arena) for arena in arenas]
    names = [name for name in candidates if all(map(load_house_bot(name).supports, games))]
    return list(map(parse_bot_spec, [BEST_RESPONSE, *names]))
