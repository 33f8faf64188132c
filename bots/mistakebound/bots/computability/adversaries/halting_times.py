from mistakebound.classes import Point

from ...base import Adversary
from ..bases import FamilyRestrictedBot


class HaltingTimes(FamilyRestrictedBot, Adversary):
    """Proposition 40: orders the programs by when they halt, and bisects them as thresholds.

    Plays: the paper's game on h-init.
    Guarantee: log2 of the number of hypotheses, rounded down, which is Ldim.
    """

    families = ("h-init",)

    def start(self) -> None:
        program_by_time = {steps: e for e, steps in self.hypothesis_class.halting_times.items()}
        self.remaining_programs = [e for _, e in sorted(program_by_time.items())]

    def guarantee(self) -> float | None:
        return int(min(self.hypothesis_class.size.bit_length() - 1, self.game.rules.rounds))

    def pick(self) -> Point:
        programs = self.remaining_programs
        return programs[len(programs) // 2] if programs else 0

    def label(self, x: Point, p: float | None) -> float:
        if not (programs := self.remaining_programs):
            return self.game.legal_labels(x)[0]
        middle = len(programs) // 2
        self.remaining_programs = programs[:middle] if p else programs[middle + 1 :]
        return not p
