"""The wire form of an arena. A class from a file is sent as its table, never as code."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from pydantic_core import to_json

from mistakebound.classes import Hypothesis, HypothesisClass, ListedClass, Point, Table, load_class
from mistakebound.classes.specs import is_portable
from mistakebound.common.errors import BadInput
from mistakebound.game.arena import Arena, list_entrant_roles
from mistakebound.game.extensions import list_required_extensions
from mistakebound.game.rules import Rules

from .messages import ArenaInfo, Hello, TableInfo
from .table_serialization import serialize_table


def serialize_arena(arena: Arena, include_table: bool = False) -> ArenaInfo:
    """Returns the wire form of `arena`. `include_table` adds the table of a built-in class too."""
    hypothesis_class, digest = arena.hypothesis_class, arena.hypothesis_class.digest
    sends_table = hypothesis_class.has_table and (include_table or digest is not None)
    table = serialize_table(hypothesis_class) if sends_table else None
    return {"name": arena.name, "rules": arena.rules, "digest": digest, "table": table}


def find_withheld_arenas(arenas: Iterable[Arena], hello: Hello) -> dict[str, list[str]]:
    """Returns the extensions that `hello` lacks, by name, for each of `arenas` that needs any."""
    declared = set(hello.get("extensions", ()))
    return {
        arena.name: missing
        for arena in arenas
        if hello["role"] in list_entrant_roles(arena.rules)
        if (missing := [e for e in list_required_extensions(arena.rules) if e not in declared])
    }


def describe_withheld_arenas(withheld: Mapping[str, list[str]]) -> str:
    """Returns why a client was not sent the arenas in `withheld`, and what its owner can do."""
    needs = (f"arena {name!r} needs {', '.join(missing)}" for name, missing in withheld.items())
    advice = "upgrade mistakebound or, in a client of your own, list that in hello's extensions"
    return f"{'; '.join(needs)}; {advice}"


def deserialize_arena(info: dict[str, Any], local_classes: Iterable[HypothesisClass] = ()) -> Arena:
    """Returns the arena that `info` describes, using a match among `local_classes` if any."""
    rules = Rules.from_json(info["rules"])
    if is_portable(rules.spec):
        return Arena.create(load_class(rules.spec), rules, info["name"])
    hypothesis_class = next((local for local in local_classes if _is_same_class(local, info)), None)
    if hypothesis_class is None:
        if not info["table"]:
            raise BadInput(f"{rules.spec} is too large to send; name your copy of it with --class")
        hypothesis_class = _deserialize_table(info["table"])
    hypothesis_class.spec, hypothesis_class.digest = rules.spec, info["digest"]
    return Arena.create(hypothesis_class, rules, info["name"])


def _is_same_class(local: HypothesisClass, info: dict[str, Any]) -> bool:
    """Compares the tables too, because identical files can import different values."""
    if local.digest != info["digest"] or not info["table"]:
        return bool(local.digest == info["digest"])
    return local.has_table and to_json(serialize_table(local)) == to_json(info["table"])


def _deserialize_table(table: TableInfo) -> HypothesisClass:
    cells = np.frombuffer("".join(table["rows"]).encode(), dtype=np.uint8) - ord("0")
    matrix = cells.reshape(len(table["rows"]), -1)
    return Table(matrix) if table["weights"] else _DeserializedClass(table, matrix)


class _DeserializedClass(ListedClass):
    def __init__(self, table: TableInfo, matrix: Any) -> None:
        self._matrix = matrix
        self._row_indices, self._column_indices = (
            {tuple(item) if isinstance(item, list) else item: i for i, item in enumerate(items)}
            for items in (table["hypotheses"], table["points"])
        )

        self.initialize_label_table()

    def points(self) -> Iterable[Point]:
        return self._column_indices

    def hypotheses(self) -> Iterable[Hypothesis]:
        return self._row_indices

    def evaluate(self, h: Hypothesis, x: Point) -> int:
        return int(self._matrix[self._row_indices[h], self._column_indices[x]])
