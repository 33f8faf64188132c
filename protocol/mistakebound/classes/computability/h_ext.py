from .blocks import Block, BlockClass
from .machine import run_program


class Ext(BlockClass):
    """Theorem 29: a program's sets depend on whether it returns 0 or 1 on itself in S steps."""

    usage = "h-ext:E,S"
    tags = 1, 3, 5, 7, 11, 13
    shapes = (1, 3), (1, 5, 7), (1, 5, 11), (1, 5, 13), (1, 3, 13)

    def compute_block(self, e: int, steps: int) -> Block:
        if not run_program(e, 0, steps).halted:
            return ()
        match run_program(e, e, steps).output:
            case 1:
                return (1, 3), (1, 5, 7), (1, 5, 11)
            case 0:
                return (1, 3), (1, 5, 13), (1, 3, 13)
        return ((1, 3),)
