from random import Random

import numpy as np

from mistakebound.common.errors import BadInput, require_int_in_range

from ..finite import MAX_ROWS, Table, check_table_size

_MAX_CELLS_DRAWN = 2**28


class RandomTable(Table):
    """H distinct rows of N cells, each 1 with probability DENSITY. A hypothesis is a row."""

    usage = "random:H,N,DENSITY,SEED"

    def __init__(self, hypotheses: int, points: int, density: float, seed: int) -> None:
        size = require_int_in_range("H", hypotheses, 1, MAX_ROWS)
        points = require_int_in_range("N", points, 1, 2**16)
        check_table_size(size, points)
        if not 0 < density < 1:
            raise BadInput(f"DENSITY must be between 0 and 1, not {density}")
        if size > 2**points:
            raise BadInput(f"{points} points have only {2**points} distinct rows")

        # The same stream as random.Random(seed).random(), drawn many at a time.
        *state, position = Random(require_int_in_range("SEED", seed, 0, 2**64)).getstate()[1]
        stream = np.random.RandomState()
        stream.set_state(("MT19937", np.array(state, dtype=np.uint32), position, 0, 0.0))
        rows: set[bytes] = set()
        block = max(1, min(max(size, 1024), 2**20 // points))
        for _ in range(min(_MAX_CELLS_DRAWN // (block * points), 64 + 32 * size // block)):
            cells = stream.random_sample((block, points)) < density
            # With the last point first, the bytes sort as the rows' binary numbers do.
            for row in np.packbits(cells[:, ::-1], axis=1):
                rows.add(row.tobytes())
                if len(rows) == size:
                    packed = np.frombuffer(b"".join(sorted(rows)), dtype=np.uint8)
                    bits = np.unpackbits(packed.reshape(size, -1), axis=1, count=points)
                    super().__init__(bits[:, ::-1])
                    return
        raise BadInput(f"at this density {size} distinct rows are too rare; lower H or raise N")
