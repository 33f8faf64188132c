from collections.abc import Iterable

from ..finite import ListedClass
from .machine import read_budget, run_program


class Init(ListedClass):
    """Proposition 40: hypothesis s ≤ S holds those of E programs that halt on themselves by s."""

    usage = "h-init:E,S"

    def __init__(self, programs: int, steps: int) -> None:
        self.programs, self.steps = read_budget(programs, steps)
        runs = (run_program(e, e, self.steps) for e in self.points())
        self.halting_times = {e: run.steps for e, run in enumerate(runs) if run.halted}
        self.initialize_label_table()

    def points(self) -> Iterable[int]:
        return range(self.programs)

    def hypotheses(self) -> Iterable[int]:
        return sorted({0, *self.halting_times.values()})

    def evaluate(self, h: int, x: int) -> int:
        return int(self.halting_times.get(x, h + 1) <= h)
