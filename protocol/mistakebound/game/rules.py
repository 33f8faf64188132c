"""The rules of an arena and the clock of a tournament."""

import math
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from mistakebound.classes.points import MAX_MAGNITUDE
from mistakebound.common.formatting import pluralize
from mistakebound.common.settings import StableSettings
from mistakebound.losses import Loss, LossName, get_loss

Role = Literal["learner", "adversary"]
ROLES: tuple[Role, Role] = ("learner", "adversary")
BEST_RESPONSE = "best-response"
"""The name of the house opponent that is computed against each bot, in either role."""

MAX_ROUNDS = 1_000_000


class Rules(StableSettings):
    """The rules of an arena, which both bots know before a game."""

    RELEASED_KEYS = (
        "class", "rounds", "lies", "agnostic", "predictions", "announce", "labels", "loss"
    )  # fmt: skip

    spec: str = Field(alias="class")
    rounds: int = Field(default=32, ge=1, le=MAX_ROUNDS)
    lies: int = Field(default=0, ge=0, le=MAX_ROUNDS)
    agnostic: bool = False
    predictions: Literal["label", "probability", "hidden", "proper"] = "label"
    announce: Literal["none", "set", "sequence"] = "none"
    labels: Literal["binary", "real", "unbounded"] = "binary"
    loss: LossName = "absolute"
    dataset: bool = False
    """Whether the examples are the rows of a dataset, in which an expert may be asleep."""

    @model_validator(mode="before")
    @classmethod
    def _set_agnostic_default(cls, values: Any) -> Any:
        is_agnostic = isinstance(values, dict) and values.get("agnostic") is True
        return {"predictions": "probability"} | values if is_agnostic else values

    @field_validator("loss")
    @classmethod
    def _normalize_loss(cls, name: LossName) -> LossName:
        """Equal losses must give equal fingerprints."""
        return get_loss(name).format_name(name.partition(":")[0])

    @model_validator(mode="after")
    def _check_compatibility(self) -> Self:
        if self.agnostic and self.lies:
            raise ValueError("agnostic allows any label, so it takes no lies; choose one of them")
        for key, default in (("labels", "binary"), ("loss", "absolute")):
            if (value := getattr(self, key)) != default and not self.is_forecasting:
                requirement = "it needs agnostic, and predictions other than 'label'"
                raise ValueError(f"{key} = {value!r} is for forecasts: {requirement}")
        if math.isinf(self.max_loss) and not self.dataset:
            key = "labels" if self.labels == "unbounded" else "loss"
            reason = "an adversary could make the loss arbitrarily large"
            raise ValueError(f"{key} = {getattr(self, key)!r} is only for data, because {reason}")
        return self

    @property
    def loss_function(self) -> Loss:
        """The loss function that `loss` names."""
        return get_loss(self.loss)

    @property
    def max_loss(self) -> float:
        """The largest loss in one round. On a dataset it may be infinite."""
        return math.inf if self.labels == "unbounded" else self.loss_function.max_value

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and the highest legal prediction or label."""
        return (-MAX_MAGNITUDE, MAX_MAGNITUDE) if self.labels == "unbounded" else (0, 1)

    @property
    def realizable(self) -> bool:
        """Whether some hypothesis must fit every label."""
        return not (self.agnostic or self.lies)

    @property
    def is_classic(self) -> bool:
        """Whether this is Littlestone's game: realizable, with labels, and nothing announced."""
        return self.realizable and self.predictions == "label" and self.announce == "none"

    @property
    def is_forecasting(self) -> bool:
        """Whether the game is agnostic, with predictions that are not labels."""
        return self.agnostic and self.predictions != "label"

    @property
    def has_open_predictions(self) -> bool:
        """Whether the adversary sees the prediction before it labels."""
        return self.predictions in ("label", "probability")

    @property
    def score_name(self) -> str:
        return "regret" if self.agnostic else "mistakes"

    def get_forfeit_score(self, offender: Role) -> float:
        """Returns the score of a game that `offender` forfeits: the worst for that role."""
        if offender == "learner":
            return self.rounds * self.max_loss
        return -self.rounds * self.max_loss if self.agnostic else 0

    def omit_defaults(self) -> dict[str, Any]:
        """Returns the keys and values that a user must give to get these rules."""
        defaults = Rules.from_json({"class": "", "agnostic": self.agnostic}).as_json()
        defaults["agnostic"] = False
        return {key: rule for key, rule in self.as_json().items() if rule != defaults.get(key)}

    def format_summary(self) -> str:
        """Returns the rules as one line of text."""
        return ", ".join(self.list_descriptions())

    def list_descriptions(self) -> list[str]:
        """Returns a short phrase for the class and for each rule that applies."""
        setting = "agnostic" if self.agnostic else "realizable"
        is_unbounded_mean = self.labels == "unbounded" and self.predictions == "probability"
        parts = [
            self.spec,
            pluralize(self.rounds, "round"),
            pluralize(self.lies, "lie") if self.lies else setting,
            "" if is_unbounded_mean else f"{self.predictions} predictions",
            f"{self.announce} announced" if self.announce != "none" else "",
            f"{self.labels} labels" if self.labels != "binary" else "",
            f"{self.loss} loss" if self.loss != "absolute" else "",
        ]
        return list(filter(None, parts))


class Clock(StableSettings):
    """An entrant's time limits, in seconds. House bots and trusted bots have none."""

    RELEASED_KEYS = "startup", "move", "bank", "reconnect"

    startup: float = Field(default=20, gt=0, le=86_400, description="To launch and import a bot.")
    move: float = Field(default=1, gt=0, le=86_400, description="For each move.")
    bank: float = Field(default=5, ge=0, le=86_400, description="Per game, for slower moves.")
    reconnect: float = Field(default=10, ge=0, le=86_400, description="To reconnect.")
