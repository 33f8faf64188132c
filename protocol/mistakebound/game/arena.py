"""An arena: a hypothesis class and the rules under which it is played."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from mistakebound.classes import HypothesisClass
from mistakebound.classes.builtin.experts import Forecasters
from mistakebound.classes.dataset_forecasters import DatasetForecasters
from mistakebound.common.digests import compute_digest
from mistakebound.common.errors import BadInput

from .rules import ROLES, Role, Rules

MAX_NUMBERS_PLAYED = 2**27
MAX_NUMBERS_ANNOUNCED = 2**20


def list_entrant_roles(rules: Rules) -> tuple[Role, ...]:
    """Returns the roles that a bot can play under `rules`. A dataset is its arena's adversary."""
    return ("learner",) if rules.dataset else ROLES


@dataclass(frozen=True, eq=False)
class Arena:
    """A `hypothesis_class` and its `rules`, with a display `name`."""

    name: str
    rules: Rules
    hypothesis_class: HypothesisClass
    file: Path | None = None
    """The file that defines the class; None for a built-in family or a plug-in."""

    @classmethod
    def create(
        cls,
        hypothesis_class: HypothesisClass,
        rules: Rules,
        name: str = "",
        file: Path | None = None,
    ) -> Self:
        """Returns the arena `name` for `rules` and `hypothesis_class`, which `file` defines.

        Raises BadInput if the class is too large for the referee under these rules.
        """
        spec, width = hypothesis_class.spec, hypothesis_class.width or 1
        if hypothesis_class.erm_limit and not rules.realizable:
            raise BadInput(
                f"{spec} is too large for {'agnostic play' if rules.agnostic else 'lies'}, "
                f"which must find the best hypothesis; the limit is {hypothesis_class.erm_limit}"
            )
        max_numbers = MAX_NUMBERS_PLAYED if rules.announce == "none" else MAX_NUMBERS_ANNOUNCED
        if rules.rounds * width > max_numbers:
            raise BadInput(
                f"{rules.rounds} rounds of {spec} would hold more than {max_numbers} numbers; "
                f"play at most {max_numbers // width} rounds"
            )
        if rules.is_forecasting:
            hypothesis_class = hypothesis_class.get_forecasting_class()
        if rules.dataset and isinstance(hypothesis_class, Forecasters):
            hypothesis_class = DatasetForecasters(width, is_bounded=rules.labels != "unbounded")
        return cls(name or spec, rules.model_copy(update={"spec": spec}), hypothesis_class, file)

    @property
    def without_data(self) -> "Arena":
        """The arena as a bot may see it."""
        return self

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the rules and the class. Stored games count only for an equal fingerprint."""
        return self.source_fingerprint

    @property
    def source_fingerprint(self) -> str:
        """A hash of the rules and of the source text that defines the class."""
        identity = f"{self.rules.model_dump_json()}{self.hypothesis_class.digest}"
        return compute_digest(identity.encode())

    @property
    def max_move_size(self) -> int:
        """The number of scalars in the largest legal move."""
        rules, hypothesis_class = self.rules, self.hypothesis_class
        size = (hypothesis_class.width or 1) * (1 if rules.announce == "none" else rules.rounds)
        has_weights = rules.predictions == "proper" and hypothesis_class.accepts_weights
        return max(size, hypothesis_class.size or 1) if has_weights else size

    @property
    def is_fast(self) -> bool:
        """Whether the referee checks any move in microseconds."""
        rules = self.rules
        if rules.lies or rules.announce != "none" or rules.predictions == "proper":
            return False
        return (self.hypothesis_class.quick or rules.agnostic) and self.max_move_size <= 1024
