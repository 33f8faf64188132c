"""Verifies a shattered tree. It uses no solver code, and only evaluates hypotheses."""

from typing import Any

from mistakebound.classes import HypothesisClass, Point
from mistakebound.common.errors import BadInput, IllegalMove
from mistakebound.common.formatting import format_value

_MAX_DEPTH = 64


def verify_tree(
    hypothesis_class: HypothesisClass, node: Any, path: tuple[tuple[Point, int], ...] = ()
) -> int:
    """Returns the depth of the tree `node`, which is reached by the examples in `path`.

    Raises BadInput unless each leaf is a hypothesis of `hypothesis_class` that fits its path.
    """
    labels = "".join(str(y) for _, y in path)
    location = f"after the labels {labels}" if path else "at the root"
    keys = set(node) if isinstance(node, dict) and len(path) <= _MAX_DEPTH else None
    try:
        if keys == {"hypothesis"}:
            h = hypothesis_class.read_hypothesis(node["hypothesis"])
            for x, y in path:
                if hypothesis_class.evaluate(h, x) != y:
                    example = f"{format_value(x)} with {y}"
                    raise IllegalMove(f"hypothesis {format_value(h)} does not label {example}")
            return 0
        if keys != {"point", "0", "1"}:
            raise BadInput(f'{location}: a node holds "hypothesis", or else "point", "0" and "1"')
        x = hypothesis_class.read_point(node["point"])
    except IllegalMove as error:
        raise BadInput(f"{location}: {error}") from None
    depths = [verify_tree(hypothesis_class, node[str(y)], (*path, (x, y))) for y in (0, 1)]
    if depths[0] != depths[1]:
        raise BadInput(f"{location}: one side has depth {depths[0]} and the other {depths[1]}")
    return 1 + depths[0]
