from .blocks import Block, BlockClass
from .machine import run_program


class Halting(BlockClass):
    """Section 5.3: each of E programs has two points if it halts on itself in S steps, else one."""

    usage = "h-halting:E,S"
    tags = 0, 1
    shapes = (0,), (0, 1)

    def compute_block(self, e: int, steps: int) -> Block:
        return [(0, 1) if run_program(e, e, steps).halted else (0,)]
