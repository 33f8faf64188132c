"""A hypothesis class as a table: its wire form, and the fingerprint of a class file."""

from functools import lru_cache

import numpy as np
from pydantic_core import to_json

from mistakebound.classes import HypothesisClass
from mistakebound.common.digests import compute_digest
from mistakebound.game.rules import Rules

from .messages import TableInfo


@lru_cache(maxsize=64)
def serialize_table(hypothesis_class: HypothesisClass) -> TableInfo:
    """Returns the wire form of the table of `hypothesis_class`."""
    digits = np.ascontiguousarray(hypothesis_class.table() + ord("0"))
    return {
        "points": list(hypothesis_class.point_listing),
        "hypotheses": list(hypothesis_class.listing),
        "rows": [row.tobytes().decode() for row in digits],
        "weights": hypothesis_class.accepts_weights,
    }


def compute_table_fingerprint(rules: Rules, table: TableInfo) -> str:
    """Returns a hash of `rules` and `table` that ignores the class file's name and formatting."""
    return compute_digest(to_json([rules.model_dump(exclude={"spec"}), table]))
