from itertools import product

from mistakebound.classes.computability.machine import Instruction, decode_program, run_program


def encode_program(lines):
    digits = ""
    for register, target in lines:
        pair = None if target is None else (register + target) * (register + target + 1) // 2
        digits += "0" * (2 * register if target is None else 2 * (pair + target) + 1) + "1"
    return int(digits[::-1] or "0", 2)


def test_the_numbering_is_one_to_one_and_reaches_every_program():
    assert all(encode_program(decode_program(e)) == e for e in range(4096))
    instructions = [Instruction(*pair) for pair in product(range(3), [None, 0, 1, 2])]
    assert all(
        decode_program(encode_program(lines)) == list(lines)
        for lines in product(instructions, repeat=3)
    )


def test_programs_halt_early_late_and_never():
    runs = [run_program(e, e, 100) for e in range(32)]
    for output in (0, 1):
        assert {run.steps > 10 for run in runs if run.output == output} == {False, True}
    assert any(run.endless for run in runs)
    assert run_program(18, 18, 20) == (None, 20, False)


def test_a_longer_program_multiplies():
    inc, dec = (lambda r: (r, None)), (lambda r, line: (r, line))
    # Adds 2 to the output x times. Register 2 implements the unconditional jumps.
    lines = [dec(0, 3), inc(2), dec(2, 7), inc(1), inc(1), inc(2), dec(2, 0)]
    assert [run_program(encode_program(lines), x, 1000).output for x in (0, 1, 21)] == [0, 2, 42]
