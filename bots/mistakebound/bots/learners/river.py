import inspect
import re
from importlib import import_module
from typing import Any

from mistakebound.classes import Point
from mistakebound.common.errors import BadInput, create_missing_extra_error, format_suggestion

from ..base import Learner
from ..game import Game


class River(Learner):
    """Any classifier of the River library, such as model=tree.HoeffdingTreeClassifier.

    Plays: games with binary labels that are not proper. It needs the extra `river`.
    Guarantee: none.
    """

    def __init__(self, model: Any) -> None:
        """`model` is a name within River, or a classifier or pipeline, which each game clones."""
        self.model = model.clone() if hasattr(model, "clone") else _create_model(str(model))

    @classmethod
    def supports(cls, game: Game) -> bool:
        return game.rules.labels == "binary" and super().supports(game)

    def predict(self, x: Point) -> float:
        try:
            probabilities = self.model.predict_proba_one(_get_features(x))
            p = min(probabilities.get(True, 0), 1) if any(probabilities.values()) else 0.5
        except NotImplementedError:
            p = {True: 1, False: 0}.get(self.model.predict_one(_get_features(x)), 0.5)
        return int(p >= 0.5) if self.game.rules.predictions == "label" else float(p)

    def update(self, x: Point, y: float) -> None:
        self.model.learn_one(_get_features(x), bool(y))


def _get_features(x: Point) -> dict[str, float]:
    values = x if isinstance(x, tuple) else [x]
    return {f"x{i}": value for i, value in enumerate(values) if value is not None}


def _create_model(name: str) -> Any:
    try:
        base_class = import_module("river.base").Classifier
    except ImportError:
        raise create_missing_extra_error("River", "river") from None
    if not (parts := re.fullmatch(r"(?:river\.)?([a-z]\w*)\.(\w+)", name)):
        raise BadInput(f"name a River classifier as in tree.HoeffdingTreeClassifier, not {name!r}")
    module_name, class_name = f"river.{parts[1]}", parts[2]
    try:
        members = vars(import_module(module_name))
    except ImportError as error:
        raise BadInput(f"{name}: {error}") from None
    names = [n for n, v in members.items() if inspect.isclass(v) and issubclass(v, base_class)]
    if class_name not in names:
        hint = format_suggestion(class_name, names)
        raise BadInput(f"{module_name} has no classifier {class_name!r}; {hint}")
    try:
        return members[class_name]()
    except TypeError as error:
        raise BadInput(f"{error}; build the model in Python, and pass that as the bot") from None
