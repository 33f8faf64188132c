"""Combines forecasts as they arrive, and saves its state between runs."""

import json
import secrets
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mistakebound.bots import Game
from mistakebound.bots.kernels.bases import KernelAggregator
from mistakebound.bots.kernels.passes import run_kernel
from mistakebound.bots.kernels.serialization import deserialize_state, serialize_state
from mistakebound.bots.loading.factory import load_factory
from mistakebound.bots.loading.house import describe_house_bot, find_house_modules, load_house_bot
from mistakebound.bots.loading.specs import HouseSpec, parse_bot_spec
from mistakebound.classes import load_class
from mistakebound.common.errors import BadInput
from mistakebound.common.file_io import parse_user_path, read_text
from mistakebound.datasets.new_rows import read_forecasts, read_labels
from mistakebound.game.arena import MAX_NUMBERS_PLAYED, Arena
from mistakebound.game.rules import MAX_ROUNDS, Rules
from mistakebound.losses import get_loss

from .outputs import File

_FORMAT, _MAX_FILE_BYTES = "mistakebound forecaster 1", 2**28


class Forecaster:
    """An aggregator that predicts new rows, learns from their labels, and can be saved.

    Its predictions are those that `compare` reports for the same rows. `rows` is one row (a list,
    dict or Series) or many (an array or a frame). Named columns are matched to the experts by name.
    A forecast that is None or NaN marks an expert that is asleep.

    Args:
        experts: The names of the experts, or their number.
        learner: A house aggregator, such as "ml-poly" or "ridge:forgetting=0.01".
        loss: The loss function.

    Attributes:
        experts: The names of the experts.
        round_count: The number of rows that it has learned from.
    """

    def __init__(
        self, experts: Sequence[str] | int, learner: str = "auto", loss: str = "square"
    ) -> None:
        self.experts, self.round_count = _list_expert_names(experts), 0
        self._learner, self._rules = learner, _create_rules(len(self.experts), loss)
        self._kernel = _create_aggregator(learner, self._rules).kernel

    def predict(self, rows: Any) -> NDArray[np.float64]:
        """Returns a prediction for each of `rows`, and learns nothing. Raises BadInput."""
        forecasts = read_forecasts(rows, self.experts, self._rules)
        return run_kernel(self._kernel, self._rules, forecasts, np.empty(0))

    def update(self, rows: Any, labels: Any) -> NDArray[np.float64]:
        """Learns from `rows` and `labels` in order, and returns the prediction before each label.

        Raises BadInput, and then learns from none of the rows.
        """
        forecasts = read_forecasts(rows, self.experts, self._rules)
        labels = read_labels(labels, len(forecasts), self._rules)
        self.round_count += len(labels)
        return run_kernel(self._kernel, self._rules, forecasts, labels)

    def weights(self) -> dict[str, float]:
        """Returns each expert's weight in the next prediction, if all of them are awake."""
        weights = np.empty((1, len(self.experts)))
        run_kernel(self._kernel, self._rules, np.zeros_like(weights), np.empty(0), weights)
        return dict(zip(self.experts, weights[0].tolist(), strict=True))

    def save(self, file: File) -> None:
        """Replaces the JSON `file` with the current state, in one step. Raises BadInput."""
        content = {
            "format": _FORMAT,
            "experts": self.experts,
            "learner": self._learner,
            "loss": self._rules.loss,
            "round_count": self.round_count,
            "state": serialize_state(self._kernel),
        }
        path = parse_user_path(file).resolve()
        temporary = path.parent / f".{secrets.token_hex(8)}.tmp"
        try:
            temporary.write_text(json.dumps(content))
            temporary.replace(path)
        except OSError as error:
            temporary.unlink(missing_ok=True)
            raise BadInput(f"{file} cannot be written: {error.strerror}") from None

    @classmethod
    def load(cls, file: File) -> Self:
        """Returns the forecaster that was saved in `file`. Raises BadInput."""
        text = read_text(parse_user_path(file), _MAX_FILE_BYTES)
        try:
            content = json.loads(text)
            if content["format"] != _FORMAT:
                raise ValueError(f"its format is not {_FORMAT!r}")
            forecaster = cls(content["experts"], content["learner"], content["loss"])
            forecaster.round_count = int(content["round_count"])
            forecaster._kernel = deserialize_state(content["state"], forecaster._kernel)
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
            cause = f"it lacks the key {error}" if isinstance(error, KeyError) else error
            raise BadInput(f"{file} is not a saved forecaster: {cause}") from None
        return forecaster


def _list_expert_names(experts: Any) -> list[str]:
    if isinstance(experts, Integral):
        return list(map(str, load_class(f"experts:{experts}").listing))
    if isinstance(experts, str) or getattr(experts, "ndim", 1) != 1 or not np.iterable(experts):
        raise BadInput("experts must be a list of names, or a number")
    names = [str(name).strip() for name in experts]
    if len(set(names)) < len(names):
        raise BadInput(f"two experts are called {max(names, key=names.count)!r}")
    return names


def _create_rules(expert_count: int, loss: str) -> Rules:
    if (function := get_loss(str(loss))).is_linear:
        raise BadInput("loss cannot be 'linear', which ignores the labels; it is for a loss matrix")
    labels = "unbounded" if function.allows_any_prediction else "real"
    # An arena limits rounds times experts. A forecaster stores no rows, and may play more rounds.
    rounds = min(MAX_ROUNDS, MAX_NUMBERS_PLAYED // max(expert_count, 1))
    rules = {"class": f"experts:{expert_count}", "rounds": rounds, "agnostic": True}
    return Rules.from_json(rules | {"labels": labels, "loss": loss, "dataset": True})


def _create_aggregator(learner: str, rules: Rules) -> Any:
    names = [n for n in find_house_modules() if issubclass(load_house_bot(n), KernelAggregator)]
    is_known = isinstance(learner, str) and learner.partition(":")[0].strip().lower() in names
    if not (is_known and isinstance(spec := parse_bot_spec(learner), HouseSpec)):
        raise BadInput(f"learner cannot be {learner!r}; choose from {', '.join(names)}")
    factory, game = load_factory(spec), Game(Arena.create(load_class(rules.spec), rules))
    if not factory.bot_class.supports(game):
        raise BadInput(f"{spec.house} plays only {describe_house_bot(spec.house)['plays']}")
    return factory.create_bot(game, 0)
