"""The commands that play games on this machine: `tournament` and `play`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option, Typer

from mistakebound import api

from .. import options
from ..terminal import Terminal

app = Typer()


@app.command()
def tournament(
    file: options.File = None,
    bot: Annotated[list[str] | None, Option(help=f"A bot to add. {options.BOT_HELP}")] = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    data: Annotated[Path | None, Option(help="Store the games here, and resume from them.")] = None,
    report: Annotated[Path | None, Option(help="Write the pages to this directory.")] = None,
    replays: options.Replays = 1000,
    trust: options.Trust = False,
    json: options.Json = False,
) -> None:
    """Play every learner against every adversary, and rank them."""
    with Terminal(json) as terminal:
        from ..output.tournaments import print_tournament

        with terminal.show_progress("Playing") as progress:
            result = api.tournament(
                file,
                bots=bot or (),
                seed=seed,
                workers=workers,
                cluster=cluster,
                data=data,
                report=report,
                replays=replays,
                trust=trust,
                progress=progress,
            )
        terminal.print_result(result, print_tournament)
    if result.totals.void:
        raise Exit(1)


@app.command()
def play(
    context: Context,
    learner: Annotated[str, Argument(help=options.BOT_HELP)],
    adversary: Annotated[str, Argument(help=options.BOT_HELP)],
    spec: options.Class,
    rounds: options.Rounds = None,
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
    """Play one game, and show where each side fell short of perfect play."""
    with Terminal(json) as terminal:
        from ..output.games import print_game

        rules = options.extract_rules(context.params)
        with terminal.show_progress(
            "Playing", is_enabled=not trust
        ):  # A debugger needs the terminal.
            result = api.play(learner, adversary, spec, seed=seed, trust=trust, **rules)
            _ = result.review
        for role, log in result.logs.items():
            terminal.print_notice(f"The {role} printed:\n{log.rstrip()}\n")
        terminal.print_result(result, print_game)
