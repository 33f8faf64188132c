"""What `solve` and `list` print."""

import math
import textwrap
from typing import Any

from mistakebound.api.formatting import (
    ANSWER_LABELS,
    BEST_RESPONSE,
    format_bounds,
    format_point,
    format_sample,
)
from mistakebound.api.solutions import Solution

from ..terminal import Terminal


def print_solution(terminal: Terminal, solution: Solution) -> None:
    """Prints the dimensions and the value in `solution`."""
    hypothesis_class = solution.hypothesis_class
    lines = {
        "Hypotheses": _format_count(solution.hypotheses),
        "Points": _format_count(hypothesis_class.domain),
        "Littlestone dimension": format_bounds(solution.ldim_bounds),
        "VC dimension": solution.vc_bounds and format_bounds(solution.vc_bounds),
        "Value": solution.bounds and format_bounds(solution.bounds, 6),
        "Tree": solution.tree_depth is not None and f"depth {solution.tree_depth}, checked",
    }
    if significance := solution.significance:
        unforced = {None: "not known", False: "none"}
        lines |= {
            "Labels 0 and 1 leave": " and ".join(map(format_bounds, solution.sides)),
            "Significant": f"for optimal learners: {ANSWER_LABELS[significance.optimal]}; "
            f"for anytime optimal ones: {ANSWER_LABELS[significance.anytime]}",
            "Forced prediction": unforced.get(significance.anytime, str(significance.forced)),
        }
    title = solution.rules.format_summary() if solution.rules else hypothesis_class.spec
    title += f", after {format_sample(solution.after)}" if solution.after else ""
    terminal.print_line(title + (f", at {format_point(solution.point)}" if significance else ""))
    terminal.print_line(*(f"  {name:<23}{text}" for name, text in lines.items() if text))
    all_bounds = solution.ldim_bounds, solution.vc_bounds, solution.bounds
    if any(bounds and bounds.value is None for bounds in all_bounds):
        notice = "Bounds are proven. An exact answer is beyond this budget, or the solver's reach."
        terminal.print_line(notice)


def _format_count(count: int | None) -> str:
    if count is None:
        return "not counted"
    return f"{count:,}" if count < 10**24 else f"about 2^{math.log2(count):.1f}"


def print_catalogue(terminal: Terminal, catalogue: dict[str, list[dict[str, Any]]]) -> None:
    """Prints the classes and the house bots in `catalogue`."""
    terminal.console.print("Classes", style="bold")
    for entry in catalogue["classes"]:
        _print_entry(terminal, entry["spec"], entry["summary"])
    _print_entry(terminal, "FILE.csv", "A table of 0 and 1, with a row for each hypothesis.")
    _print_entry(terminal, "FILE.py", "A subclass of mistakebound.classes.ListedClass.")
    for group in ("learners", "adversaries"):
        terminal.console.print(f"\nHouse {group}", style="bold")
        for bot in catalogue[group]:
            name = bot["name"] + "".join(
                f":{key}=" if default == "required" else f"[:{key}=]"
                for key, default in bot["parameters"].items()
            )
            details = f"Plays: {bot['plays']}", f"Guarantee: {bot['guarantee']}"
            _print_entry(terminal, name, bot["summary"], *details)
    terminal.console.print("\nIn either role", style="bold")
    _print_entry(
        terminal,
        BEST_RESPONSE,
        "Searches its opponent's moves, and plays the worst case that it finds.",
        "Plays: every game. In a tournament every bot meets it.",
    )


def _print_entry(terminal: Terminal, name: str, *paragraphs: str) -> None:
    terminal.console.print(f"  {name}", style="cyan")
    for text in paragraphs:
        terminal.print_line(textwrap.indent(textwrap.fill(text, 74), " " * 6))
