from .blocks import Block, BlockClass
from .machine import run_program


class Halt(BlockClass):
    """Theorem 23: each of E programs has one set, and two more if it halts on itself in S steps."""

    usage = "h-halt:E,S"
    tags = 0, 1, 2
    shapes = (0,), (0, 1), (0, 1, 2)

    def compute_block(self, e: int, steps: int) -> Block:
        return self.shapes if run_program(e, e, steps).halted else self.shapes[:1]


class DecidableHalt(BlockClass):
    """Theorem 39: as h-halt, for the programs that halt on 0. A tag is the paper's prime."""

    usage = "h-halt-dr:E,S"
    tags = 1, 3, 5, 7, 11
    shapes = (1, 3), (1, 5, 7), (1, 5, 11)

    def compute_block(self, e: int, steps: int) -> Block:
        if not run_program(e, 0, steps).halted:
            return ()
        return self.shapes if run_program(e, e, steps).halted else self.shapes[:1]
