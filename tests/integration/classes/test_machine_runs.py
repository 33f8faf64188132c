"""Compares the counter machine with an interpreter that detects no cycles."""

from mistakebound.classes.computability.machine import decode_program, run_program


def run_reference_interpreter(lines, argument, budget):
    registers, counter = {0: argument}, 0
    for step in range(1, budget + 1):
        if counter >= len(lines):
            return registers.get(1, 0), step
        register, target = lines[counter]
        value = registers.get(register, 0)
        registers[register] = value + 1 if target is None else max(value - 1, 0)
        counter = target if target is not None and value else counter + 1
    return None, None


def test_runs_agree_with_a_reference_interpreter():
    for e in range(1024):
        for argument in (0, e):
            run, (output, steps) = (
                run_program(e, argument, 4000),
                run_reference_interpreter(decode_program(e), argument, 4000),
            )
            assert (run.output, run.steps if run.halted else None) == (output, steps)
