"""A counter machine, with every program numbered.

The input is in register 0 and the output in register 1. A program halts by leaving its last line.
"""

from functools import lru_cache
from math import isqrt
from typing import NamedTuple

from mistakebound.common.errors import require_int_in_range

MAX_PROGRAMS, MAX_STEPS = 1024, 100_000


class Instruction(NamedTuple):
    """An increment of `register`, or a conditional decrement that jumps to line `target`."""

    register: int
    target: int | None
    """None for an increment. A decrement does nothing if the register is 0."""

    def __str__(self) -> str:
        name = f"r{self.register}"
        return f"inc {name}" if self.target is None else f"dec {name} -> {self.target}"


class Run(NamedTuple):
    """The result of running a program for `steps` steps."""

    output: int | None
    """None if the program has not halted."""
    steps: int
    """Halting counts as a step."""
    endless: bool = False
    """Whether the run proved that the program never halts."""

    @property
    def halted(self) -> bool:
        return self.output is not None


def read_budget(programs: int, steps: int) -> tuple[int, int]:
    """Validates and returns the spec parameters E and S: `programs` and `steps`."""
    programs = require_int_in_range("E", programs, 1, MAX_PROGRAMS)
    return programs, require_int_in_range("S", steps, 1, MAX_STEPS)


def decode_program(number: int) -> list[Instruction]:
    """Decodes `number`: each 1 bit is a line, whose code is the count of 0 bits just below it."""
    zero_runs = f"{number:b}"[::-1].split("1")[:-1]
    return [_decode_instruction(len(zeros)) for zeros in zero_runs]


def _decode_instruction(code: int) -> Instruction:
    half, is_jump = divmod(code, 2)
    if not is_jump:
        return Instruction(half, None)
    diagonal = (isqrt(8 * half + 1) - 1) // 2  # The inverse of Cantor's pairing.
    target = half - diagonal * (diagonal + 1) // 2
    return Instruction(diagonal - target, target)


@lru_cache(maxsize=8 * MAX_PROGRAMS)
def run_program(number: int, argument: int, budget: int) -> Run:
    """Runs program `number` on `argument` for at most `budget` steps."""
    lines = decode_program(number)
    registers = [argument, 0, *[0] * max((line.register for line in lines), default=0)]
    counter, saved, saved_counter, zero_tests = 0, registers.copy(), 0, set()
    for step in range(1, budget + 1):
        if counter >= len(lines):
            return Run(registers[1], step)
        register, target = lines[counter]
        counter += 1
        if target is None:
            registers[register] += 1
        elif registers[register]:
            registers[register] -= 1
            counter = target
        else:
            zero_tests.add(register)
        if counter == saved_counter and _is_cycle(saved, registers, zero_tests):
            return Run(None, step, endless=True)
        if step & (step - 1) == 0:
            saved, saved_counter, zero_tests = registers.copy(), counter, set()
    return Run(None, budget)


def _is_cycle(before: list[int], after: list[int], zero_tests: set[int]) -> bool:
    """Returns whether a loop from `before` to `after` must repeat, given its `zero_tests`."""
    pairs = enumerate(zip(before, after, strict=True))
    return all(new == old if r in zero_tests else new >= old for r, (old, new) in pairs)
