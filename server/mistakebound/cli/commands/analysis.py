"""The commands that analyse a class or a bot: `solve`, `verify`, `audit` and `list`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from mistakebound import api

from .. import options
from ..terminal import Terminal

app = Typer()


@app.command()
def solve(
    context: Context,
    spec: Annotated[str, Argument(help="A class, such as intervals:64 or table.csv.")],
    vc: Annotated[bool, Option("--vc", help="Also find the VC dimension.")] = False,
    tree: Annotated[
        Path | None, Option(help="Write a shattered tree to a .json or .svg file.")
    ] = None,
    budget: options.Budget = 60,
    sequence: Annotated[str | None, Option(metavar="3,1,4", help="The announced points.")] = None,
    after: options.After = None,
    point: Annotated[
        str | None, Option(metavar="X", help="Say whether this input is significant.")
    ] = None,
    rounds: options.Rounds = None,
    lies: options.Lies = None,
    agnostic: options.Agnostic = None,
    predictions: options.Predictions = None,
    announce: options.Announce = None,
    labels: options.Labels = None,
    loss: options.Loss = None,
    json: options.Json = False,
) -> None:
    """Find a class's Littlestone dimension; with --rounds, a game's value."""
    with Terminal(json) as terminal:
        from ..output.solutions import print_solution

        rules = options.extract_rules(context.params)
        points = options.parse_list(sequence, "3,1,4 or [0,1],[2,2]")
        with terminal.show_progress("Solving") as progress:
            result = api.solve(
                spec,
                vc=vc,
                sequence=points,
                after=options.parse_sample(after),
                point=options.parse_point(point),
                budget=budget,
                tree=tree,
                progress=progress,
                **rules,
            )
        terminal.print_result(result, print_solution)


@app.command()
def verify(
    file: Annotated[Path, Argument(help="A tree from solve --tree, as JSON.")],
    spec: Annotated[
        str | None, Option("--class", metavar="SPEC", help="By default, the tree's.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Check a shattered tree, without the solver."""
    with Terminal(json) as terminal:
        text = "{class} shatters the tree, so its Littlestone dimension is at least {depth}."
        result = api.verify(file, spec)
        terminal.print_result(result, text.format(**result))


@app.command()
def audit(
    context: Context,
    bot: Annotated[str, Argument(help=f"A learner or an adversary. {options.BOT_HELP}")],
    spec: options.Class,
    budget: options.Budget = 60,
    bound: Annotated[
        float | None, Option(metavar="SCORE", help="A bound to refute; by default the bot's own.")
    ] = None,
    witness: Annotated[Path | None, Option(help="Save the result, to replay it.")] = None,
    rounds: options.AuditRounds = None,
    lies: options.Lies = None,
    agnostic: options.Agnostic = None,
    predictions: options.Predictions = None,
    announce: options.Announce = None,
    labels: options.Labels = None,
    loss: options.Loss = None,
    seed: options.Seed = None,
    trust: options.Trust = False,
    json: options.Json = False,
) -> None:
    """Find a bot's worst case, with a witness, and test the bound that it claims."""
    with Terminal(json) as terminal:
        from ..output.audits import format_replay_hint, print_audit

        with terminal.show_progress("Auditing", is_enabled=not trust) as progress:
            result = api.audit(
                bot,
                spec,
                budget=budget,
                bound=bound,
                witness=witness,
                seed=seed,
                trust=trust,
                progress=progress,
                **options.extract_rules(context.params),
            )
        terminal.print_result(result, print_audit)
        if result.witness and not json:
            terminal.print_line(f"\n{format_replay_hint(result, bot, spec, witness)}")


@app.command("list")
def list_catalogue(json: options.Json = False) -> None:
    """Show the classes and the house bots."""
    with Terminal(json) as terminal:
        from ..output.solutions import print_catalogue

        terminal.print_result(api.catalogue.get_catalogue(), print_catalogue)
