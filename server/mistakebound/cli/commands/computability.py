"""The `computability` commands."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from mistakebound import api

from .. import options
from ..terminal import Terminal

app = Typer(help='Run the proofs of "On Computable Online Learning".', no_args_is_help=True)
Spec = Annotated[str, Argument(help="A class, such as h-halt:32,100.")]


@app.command()
def programs(
    count: Annotated[int, Argument(metavar="E", help="How many to list.")] = 32,
    steps: Annotated[int, Option(metavar="S", help="For each run.")] = 100,
    json: options.Json = False,
) -> None:
    """List the machine's first programs, and how each ends."""
    with Terminal(json) as terminal:
        programs = api.computability.programs(count, steps)
        rows = [
            (p["number"], "; ".join(p["lines"]), *map(_format_run, (p["on_zero"], p["on_itself"])))
            for p in programs
        ]
        headings = "e", "program", "on 0", "on e"
        terminal.print_result(
            {"programs": programs}, lambda *_: terminal.print_table(headings, rows)
        )


def _format_run(run: dict[str, Any]) -> str:
    if run["output"] is not None:
        return "{output} at step {steps}".format(**run)
    return "never halts" if run["endless"] else "still running"


@app.command()
def predict(
    spec: Spec,
    point: Annotated[str, Option(metavar="X", help="The point to predict.")],
    after: options.After = None,
    ldim: Annotated[int | None, Option(help="By default, the class's own.")] = None,
    steps: Annotated[int, Option(help="The search's budget.")] = 1_000_000,
    json: options.Json = False,
) -> None:
    """Theorem 26: find a forced prediction from an enumeration of the class."""
    with Terminal(json) as terminal:
        x, sample = options.parse_point(point), options.parse_sample(after)
        result = api.computability.predict(spec, x, after=sample, ldim=ldim, steps=steps)
        text = "It predicts {prediction}, after {steps:,} steps, given that Ldim is {ldim}."
        terminal.print_result(result, text.format(**result))


@app.command()
def refute(
    spec: Spec,
    points: Annotated[str, Option(metavar="3,1,4", help="The points to label.")],
    learner: Annotated[str | None, Option(help="By default soa, or hedge if agnostic.")] = None,
    agnostic: Annotated[bool, Option("--agnostic", help="Use an agnostic learner.")] = False,
    trust: options.Trust = False,
    json: options.Json = False,
) -> None:
    """Lemma 34: label some points in a way that the class cannot."""
    with Terminal(json) as terminal:
        from mistakebound.api.formatting import format_sample

        xs = options.parse_list(points, "3,1,4 or [0,1],[2,2]")
        result = api.computability.refute(spec, xs, learner=learner, agnostic=agnostic, trust=trust)
        labeling = format_sample(result["labeling"], max_examples=len(xs))
        terminal.print_result(result, f"No hypothesis of {result['class']} fits {labeling}")
