"""The `accounts` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from mistakebound import api

from .. import options
from ..terminal import Terminal

app = Typer(help="Manage a server's accounts, while it runs or not.", no_args_is_help=True)
Account = Annotated[str, Argument(help="The account's name.")]


@app.command()
def add(
    names: Annotated[list[str] | None, Argument(help="One for each new account.")] = None,
    roster: Annotated[Path | None, Option(help="A CSV file with a row for each person.")] = None,
    column: Annotated[str | None, Option(help="The roster's column of account names.")] = None,
    tokens: Annotated[Path | None, Option(help="Write the tokens to this new CSV file.")] = None,
    organiser: Annotated[
        bool, Option("--organiser", help="It reads every log, and gets no grade.")
    ] = False,
    data: options.Data = options.DEFAULT_DATA_DIRECTORY,
    json: options.Json = False,
) -> None:
    """Create accounts. Each token is shown this once."""
    with Terminal(json) as terminal:
        skipped: list[dict[str, object]] = []

        def report_skip(line: int, reason: str) -> None:
            skipped.append({"line": line, "reason": reason})
            terminal.print_notice(f"Line {line} is left out: {reason}.")

        result = api.accounts.add_accounts(
            data,
            names or (),
            roster=roster,
            column=column,
            tokens_file=tokens,
            is_organiser=organiser,
            on_skip=report_skip,
        )
        rows = [
            {"account": name} if tokens else {"account": name, "token": token}
            for name, token in result.tokens.items()
        ]

        def print_summary(*_: object) -> None:
            for row in () if tokens else rows:
                terminal.print_line(f"{row['account']}\t{row['token']}")
            summary = f"Accounts added: {len(rows)}."
            if result.existing:
                summary += f" {len(result.existing)} of the roster had one already."
            if result.was_store_empty:
                summary += f" They are the first in {data}."
            if rows:
                summary += f" Their tokens are {f'in {tokens}' if tokens else 'shown only now'}."
            terminal.print_notice(summary)

        values = {"accounts": rows, "existing": result.existing, "skipped": skipped}
        terminal.print_result(values, print_summary)


@app.command("list")
def list_accounts(
    data: options.Data = options.DEFAULT_DATA_DIRECTORY, json: options.Json = False
) -> None:
    """Show the accounts."""
    with Terminal(json) as terminal:
        rows = api.accounts.list_accounts(data)
        headings, cells = [*api.accounts.AccountRow.__annotations__], [row.values() for row in rows]
        terminal.print_result({"accounts": rows}, lambda *_: terminal.print_table(headings, cells))


@app.command()
def reset(
    name: Account, data: options.Data = options.DEFAULT_DATA_DIRECTORY, json: options.Json = False
) -> None:
    """Give an account a new token. This also restores a revoked one."""
    with Terminal(json) as terminal:
        token = api.accounts.reset_token(data, name)
        terminal.print_result({"account": name, "token": token}, f"{name}\t{token}")


@app.command()
def revoke(
    name: Account, data: options.Data = options.DEFAULT_DATA_DIRECTORY, json: options.Json = False
) -> None:
    """Invalidate an account's token and stop its bots. Its games and uploads are kept."""
    with Terminal(json) as terminal:
        api.accounts.revoke_account(data, name)
        terminal.print_result({"account": name}, f"Revoked {name}.")


@app.command()
def extend(
    name: Account,
    until: Annotated[str, Argument(help="Such as 2027-03-08T17:00+01:00.")],
    data: options.Data = options.DEFAULT_DATA_DIRECTORY,
    assignment: options.Assignment = None,
    json: options.Json = False,
) -> None:
    """Give an account a later deadline. One in the past ends its extension now."""
    with Terminal(json) as terminal:
        deadline, assignment = api.accounts.extend_deadline(data, name, until, assignment)
        values = {"account": name, "until": deadline.isoformat(), "assignment": assignment}
        text = "{account} is extended until {until} in assignment {assignment}."
        terminal.print_result(values, text.format(**values))
