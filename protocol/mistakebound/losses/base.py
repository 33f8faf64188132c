"""The interface of a loss function."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mistakebound.common.errors import BadInput


class Loss(ABC):
    """A loss that is convex in the prediction.

    Numba compiles `evaluate` and `differentiate` for large datasets, so they use only arithmetic,
    NumPy's ufuncs, and the numbers that `__init__` stores.
    """

    max_value: float = 1
    """The largest loss if predictions and labels are in [0, 1]. It may be infinite."""
    lipschitz: float = 1
    """The largest magnitude of the derivative under the same condition. It may be infinite."""
    degree: float = 1
    """Scaling predictions and labels by c scales the loss by c to this power."""
    is_mistake_probability = False
    """Whether it is the probability of a mistake, for which the solver's values are exact."""
    is_linear_on_binary_labels = False
    """Whether it is linear in a prediction in [0, 1], if the label is 0 or 1."""
    is_linear = False
    """Whether it is linear in every prediction, so that no combination beats the best expert."""
    is_squared_error = False
    """Whether it is a multiple of (p - y)², so that least squares minimizes it."""
    is_piecewise_linear = False
    """Whether it is 0 at p = y and linear on each side, so that a linear program minimizes it."""
    exp_concavity: float = 0
    """The largest rate at which exponential weights has regret ln(N) / rate; 0 if there is none."""
    mixability: float = 0
    """The same rate for Vovk's aggregating algorithm."""
    domain = "a finite number"
    """The values that `accepts_labels` and `accepts_predictions` accept, for an error message."""

    @classmethod
    def parse(cls, family: str, parameter: str | None) -> Self:
        """Returns the loss `family` with the text `parameter`, if any. Raises BadInput."""
        if parameter is not None:
            raise BadInput(f"the {family} loss takes no parameter")
        return cls()

    def format_name(self, family: str) -> str:
        """Returns the one spelling of this loss, of the given `family`, that rules store."""
        return family

    @abstractmethod
    def evaluate(self, p: Any, y: Any) -> Any:
        """Returns the loss of prediction `p` on label `y`, which are numbers or float arrays."""

    @abstractmethod
    def differentiate(self, p: Any, y: Any) -> Any:
        """Returns the derivative in `p` on label `y`. At a minimum without one, it is 0."""

    def accepts_labels(self, labels: NDArray[Any]) -> Any:
        """Returns a mask of the finite `labels` on which the loss is defined, or True for all."""
        return True

    def accepts_predictions(self, predictions: NDArray[Any]) -> Any:
        """Returns the same mask for finite `predictions`."""
        return True

    @property
    def allows_any_prediction(self) -> bool:
        """Whether it is defined for predictions outside [0, 1]."""
        return bool(np.all(self.accepts_predictions(np.array([-1.0, 2.0]))))

    def compute_losses(self, predictions: ArrayLike, labels: ArrayLike) -> NDArray[Any]:
        """Returns the loss of each of `predictions` on `labels`, which are broadcast together."""
        p, y = np.asarray(predictions, dtype=float), np.asarray(labels, dtype=float)
        losses: NDArray[Any] = self.evaluate(p, y)
        return losses
