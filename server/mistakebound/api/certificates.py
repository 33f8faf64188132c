"""Shattered trees as files."""

import json
from pathlib import Path
from typing import Any

from mistakebound.classes import HypothesisClass, load_class
from mistakebound.classes.specs import is_portable
from mistakebound.common.errors import BadInput
from mistakebound.common.file_io import parse_user_path, read_text
from mistakebound.leaderboard.export.tree_svg import draw_tree
from mistakebound.solver import Budget
from mistakebound.solver.certificate_verifier import verify_tree
from mistakebound.solver.trees import build_deepest_tree

from .outputs import File, write_file

MAX_DEPTHS = {".json": 16, ".svg": 10}
MAX_FILE_BYTES = 2**28
_MAX_TREE_NUMBERS = 2**24


def write_tree(hypothesis_class: HypothesisClass, depth: int, file: File, budget: Budget) -> int:
    """Writes a verified tree that `hypothesis_class` shatters to `file`, and returns its depth.

    That is `depth`, or the greatest depth that is reached within `budget`.
    """
    suffix = Path(file).suffix.lower()
    max_leaves = _MAX_TREE_NUMBERS // (hypothesis_class.width or 1)
    max_depth = min(MAX_DEPTHS[suffix], max_leaves.bit_length() - 1)
    if depth > max_depth:
        raise BadInput(
            f"a tree of depth {depth} has 2^{depth} leaves, and a {suffix} file holds "
            f"2^{max_depth}; for a shallower one, give at most {max_depth} rounds"
        )
    tree, depth = build_deepest_tree(hypothesis_class, depth, budget)
    assert verify_tree(hypothesis_class, tree) == depth
    certificate = {"class": hypothesis_class.spec, "depth": depth, "tree": tree}
    title = f"{hypothesis_class.spec}: a shattered tree of depth {depth}"
    write_file(file, draw_tree(tree, title) if suffix == ".svg" else json.dumps(certificate) + "\n")
    return depth


def verify(file: File, spec: File | None = None) -> dict[str, Any]:
    """Checks a shattered tree without the solver, and returns its `class` and `depth`.

    Args:
        file: A JSON file that `solve` wrote as its `tree`.
        spec: The class to check against; by default, the built-in one that the file names.

    Raises:
        BadInput: The class does not shatter the tree.
    """
    text = read_text(parse_user_path(file), MAX_FILE_BYTES)
    try:
        certificate = json.loads(text)
        tree_spec, claimed_depth, tree = (certificate[key] for key in ("class", "depth", "tree"))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise BadInput(f"{file} must be JSON with a class, a depth and a tree") from None
    # A certificate must not choose code to run.
    if spec is None and not is_portable(str(tree_spec)):
        raise BadInput(
            f"{file} is about {tree_spec!r}, which is not built in; give your copy as the class"
        )
    hypothesis_class = load_class(str(tree_spec if spec is None else spec))
    try:
        if (depth := verify_tree(hypothesis_class, tree)) != claimed_depth:
            raise BadInput(f"its depth is {depth}, not {claimed_depth!r}")
    except BadInput as error:
        raise BadInput(f"{file} is no certificate for {hypothesis_class.spec}: {error}") from None
    return {"class": hypothesis_class.spec, "depth": depth}
