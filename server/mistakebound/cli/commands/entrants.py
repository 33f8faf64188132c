"""The commands of an entrant, from a first file to a ranked bot."""

import os
import sys
from functools import partial
from getpass import getpass
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

from mistakebound import api

from .. import options
from ..terminal import Terminal

app = Typer()
command = partial(app.command, rich_help_panel="Entrants")


@command()
def new(
    file: Annotated[Path, Argument(help="Such as mine.py, or mine.js for JavaScript.")],
    role: Annotated[Literal["learner", "adversary"], Option()] = "learner",
    json: options.Json = False,
) -> None:
    """Write a working bot to start from."""
    with Terminal(json) as terminal:
        starter = api.starters.write_starter(file, role)
        lines = [f"Wrote {'a' if role == 'learner' else 'an'} {role} to {starter.file}. Next:"]
        for step in ("check", "submit" if starter.is_uploadable else "connect"):
            lines.append(f"  mistakebound {step} {api.formatting.join_command([starter.bot])}")
        terminal.print_result({"file": str(starter.file), "bot": starter.bot}, "\n".join(lines))


@command()
def check(
    bot: Annotated[str, Argument(help=options.BOT_HELP)],
    tournament: Annotated[
        str | None,
        Option(metavar="FILE|URL", help="By default your server's, or else the built-in one."),
    ] = None,
    trust: options.Trust = False,
    json: options.Json = False,
) -> None:
    """Play a bot's trial as the server would, and explain each failure."""
    with Terminal(json) as terminal:
        from ..output.trials import print_check

        with terminal.show_progress("Checking"):
            result = api.checks.check_bot(bot, tournament, trust)
        terminal.print_result(result, partial(print_check, bot=bot))
    if not result["passed"]:
        raise Exit(1)


@command()
def login(
    url: Annotated[str, Argument(help="The server.")],
    signup: Annotated[
        str | None, Option(metavar="NAME", help="Create an account, where sign-up is open.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Save your token for a server. It is prompted for, or read from standard input."""
    with Terminal(json) as terminal:

        def get_token() -> str:
            if not signup:
                token = os.environ.get("MISTAKEBOUND_TOKEN")
                return token or (getpass("Token: ") if sys.stdin.isatty() else sys.stdin.readline())
            token = api.credentials.sign_up(url, signup)
            terminal.print_notice(f"Your token, for other machines and for the browser: {token}")
            return token

        login, file = api.credentials.log_in(url, get_token), api.credentials.get_credentials_file()
        text = f"Logged in to {login['server']} as {login['account']}. The token is in {file}."
        text += f"\nIn public you are {login['alias']}." if login["alias"] else ""
        text += f"\nSubmissions close at {login['closes']}." if login["closes"] else ""
        terminal.print_result(login, text)


@command()
def submit(
    bot: Annotated[str, Argument(help="A .py file, a directory or a zip.")],
    url: options.Server = None,
    name: options.Name = None,
    json: options.Json = False,
) -> None:
    """Upload a bot, and wait for its trial."""
    with Terminal(json) as terminal:
        from ..output.trials import print_submission

        client = api.submissions.create_client(url)
        try:
            with terminal.show_progress("Submitting") as progress:
                submission = api.submissions.submit_bot(client, bot, name, progress)
        except KeyboardInterrupt:
            notice = "An upload that has arrived still gets its trial: see mistakebound logs."
            terminal.print_notice(notice)
            raise
        terminal.print_result(submission, partial(print_submission, bot=bot))
    if submission["status"] != "accepted":
        raise Exit(1)


@command()
def logs(
    bot: Annotated[
        str | None, Argument(help="A bot's name or a submission's number; else all are listed.")
    ] = None,
    url: options.Server = None,
    json: options.Json = False,
) -> None:
    """Read what your uploads printed, and their tracebacks."""
    with Terminal(json) as terminal:
        from ..output.trials import print_logs, print_submissions

        if bot and "://" in bot:
            bot, url = url, bot
        client = api.submissions.create_client(url)
        if bot is None:
            terminal.print_result(client.request("submissions"), print_submissions)
        else:
            terminal.print_result(api.submissions.find_submission(client, bot), print_logs)


@command()
def connect(
    bot: Annotated[str, Argument(help=options.BOT_HELP)],
    url: options.Server = None,
    name: options.Name = None,
    arena: Annotated[list[str] | None, Option(help="Enter only these arenas.")] = None,
    practice: Annotated[
        str | None, Option(metavar="HOUSE", help="Play unranked games against this house bot.")
    ] = None,
    games: Annotated[int, Option(min=1, max=1024, help="How many to play at once.")] = 64,
    classes: Annotated[
        list[str] | None, Option("--class", metavar="FILE", help="Your copy of a class file.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Play on a server from this machine, until Ctrl-C."""
    with Terminal(json) as terminal:
        from ..output.connections import run_client

        selection = arena or (), practice, games, classes or ()
        with api.connections.open_client(bot, url, name, *selection) as client:
            run_client(terminal, client)


@command()
def watch(
    url: options.Server = None,
    arena: Annotated[str | None, Option(help="By default, the overall standings.")] = None,
    mqtt: options.Mqtt = None,
    once: Annotated[bool, Option("--once", help="Print the standings and stop.")] = False,
    json: options.Json = False,
) -> None:
    """Follow a server's standings and games, until Ctrl-C."""
    with Terminal(json) as terminal:
        from ..output.live_standings import watch_server

        watch_server(terminal, url, mqtt, arena, once or json)
