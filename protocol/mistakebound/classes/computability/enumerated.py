"""Classes that are defined by a generator, which may be infinite."""

from abc import abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property, partial
from itertools import count, islice
from typing import Any, NamedTuple, Self

from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import format_value

from ..base import HypothesisClass
from ..finite import ListedClass, check_table_size
from ..points import Point

Function = Callable[[Point], Any]
Yielded = Function | Container[int] | None
"""A hypothesis, as a function or as the set of its ones; or None for "nothing yet"."""

_MAX_YIELDS = 2**20


def _to_function(yielded: Yielded) -> Function | None:
    if yielded is None or callable(yielded):
        return yielded
    if not isinstance(yielded, Container):
        form = "a function or a set of points"
        raise BadInput(f"it yielded {format_value(yielded)}; a hypothesis is {form}")
    return yielded.__contains__


class Enumerated(ListedClass):
    """A class defined by `generate`. Games use its first `rows` hypotheses and `columns` points."""

    ldim: int | None = None
    """The Littlestone dimension of the whole class, which the predictor cannot compute."""
    rows = 64
    columns = 64

    @abstractmethod
    def generate(self) -> Iterable[Yielded]:
        """Yields hypotheses over the natural numbers, or None while there is no new one."""

    @cached_property
    def _enumerated_functions(self) -> list[Function]:
        check_table_size(self.rows, self.columns)
        functions = map(_to_function, islice(self.generate(), _MAX_YIELDS))
        return list(islice(filter(None, functions), self.rows))

    def points(self) -> Iterable[int]:
        return range(self.columns)

    def hypotheses(self) -> Iterable[int]:
        return range(len(self._enumerated_functions))

    def evaluate(self, h: int, x: int) -> Any:
        return self._enumerated_functions[h](x)


class Enumeration(NamedTuple):
    """A class as the predictor of Theorem 26 sees it. `generate` and `points` restart each call."""

    generate: Callable[[], Iterable[Yielded]]
    points: Callable[[], Iterable[Point]] = count

    @classmethod
    def from_class(cls, hypothesis_class: HypothesisClass) -> Self:
        """Returns the enumeration of `hypothesis_class`."""
        if isinstance(hypothesis_class, Enumerated):
            return cls(hypothesis_class.generate)
        evaluate, hypotheses = hypothesis_class.evaluate, hypothesis_class.hypotheses
        return cls(lambda: (partial(evaluate, h) for h in hypotheses()), hypothesis_class.points)

    def iterate_functions(self) -> Iterator[Function | None]:
        """Yields each hypothesis as a function, or None while there is no new one."""
        return map(_to_function, self.generate())
