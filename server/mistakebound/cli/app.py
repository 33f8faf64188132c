"""The command line: every group of commands under one program."""

from typer import Typer

from .commands import accounts, analysis, comparisons, computability, entrants, games, organisers

app = Typer(
    help="A game server for online learning, which knows the optimum of its games.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(games.app)
app.add_typer(analysis.app)
app.add_typer(comparisons.app)
app.add_typer(computability.app, name="computability")
app.add_typer(entrants.app)
app.add_typer(organisers.app)
app.add_typer(accounts.app, name="accounts", rich_help_panel="Organisers")
