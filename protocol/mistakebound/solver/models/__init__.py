"""Models of a game as states and moves. Each exploits the symmetry of certain classes."""

from mistakebound.classes import HypothesisClass
from mistakebound.classes.builtin.experts import Experts
from mistakebound.classes.builtin.sparse import Singletons
from mistakebound.classes.builtin.thresholds import Thresholds

from ..budget import OutOfReach
from .base import Model, Points, State
from .bitset import BitsetModel, SequenceModel
from .run_length import RunLengthModel
from .symmetric import ExpertModel, SingletonModel
from .uniform import UniformModel

__all__ = ["Model", "State", "create_model"]


def create_model(
    hypothesis_class: HypothesisClass, lies: int | None, rounds: int, sequence: Points | None
) -> Model:
    """Returns the best model of `rounds` rounds on `hypothesis_class`, or raises OutOfReach.

    `lies` is None if the game is agnostic. `sequence` is the announced sequence, if any.
    """
    if sequence:
        return SequenceModel(hypothesis_class, lies, sequence)
    if lies == 0 and hypothesis_class.uniform:
        return UniformModel(hypothesis_class)
    if lies and isinstance(hypothesis_class, Thresholds):
        return RunLengthModel(hypothesis_class.domain, lies)
    if isinstance(hypothesis_class, Experts):
        return ExpertModel(hypothesis_class.width, lies)
    if isinstance(hypothesis_class, Singletons) and hypothesis_class.is_listed:
        return SingletonModel(hypothesis_class.domain, lies)
    if hypothesis_class.has_table:
        return BitsetModel(hypothesis_class, lies, rounds)
    raise OutOfReach
