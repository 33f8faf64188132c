"""The keys of an `[[arenas]]` table in a tournament file."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from mistakebound.arenas.user_rules import parse_user_rules
from mistakebound.common.errors import BadInput
from mistakebound.common.settings import Settings
from mistakebound.game.rules import MAX_ROUNDS, Rules


class _SharedOptions(Settings):
    name: str = Field(default="", max_length=64)
    house: list[str] | None = None
    final: bool = False


class ClassArenaOptions(Rules, _SharedOptions):
    """An arena in which adversaries choose the examples."""

    def create_rules(self) -> Rules:
        """Returns the keys that are rules. Raises BadInput."""
        return parse_user_rules(self.model_dump(exclude=set(_SharedOptions.model_fields)))


class DataArenaOptions(_SharedOptions):
    """An arena that plays the file `data`. `api.compare` documents the other keys."""

    data: str
    label: str | None = None
    experts: list[str] | None = None
    range: list[float] | None = None
    positive: str | None = None
    decimal: str | None = None
    keep_order: bool = False
    loss_matrix: bool = False
    spec: str | None = Field(default=None, alias="class")
    rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)
    predictions: Literal["label", "probability", "hidden", "proper"] | None = None
    loss: str | None = None

    @model_validator(mode="after")
    def _check_compatibility(self) -> Self:
        keys = self.model_fields_set
        if not self.loss_matrix and self.label is None:
            raise ValueError("data needs label, the name of the column to predict, or loss_matrix")
        if self.loss_matrix and (extra := keys & {"label", "positive", "loss", "predictions"}):
            raise ValueError(f"{min(extra)} cannot be combined with loss_matrix")
        if self.loss == "linear":
            raise ValueError("the linear loss is only for a loss matrix; set loss_matrix instead")
        return self


def parse_arena_options(table: Mapping[str, Any]) -> ClassArenaOptions | DataArenaOptions:
    """Returns the options in `table`. Raises BadInput, also for a key of another kind of arena."""
    class_keys, data_keys = ClassArenaOptions.model_fields, DataArenaOptions.model_fields
    if "data" not in table:
        if stray := table.keys() & data_keys.keys() - class_keys.keys():
            raise BadInput(f"{min(stray)} is only for an arena with data, the path of a CSV file")
        return ClassArenaOptions.from_json(table)
    if stray := table.keys() & class_keys.keys() - data_keys.keys():
        raise BadInput(f"{min(stray)} cannot be combined with data, which determines it")
    return DataArenaOptions.from_json(table)
