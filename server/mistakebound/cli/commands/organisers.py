"""The commands of an organiser. All but `serve` work on its store, whether or not it is running."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from mistakebound import api

from .. import options
from ..terminal import Terminal

app = Typer()
command = partial(app.command, rich_help_panel="Organisers")


@command()
def serve(
    file: options.File = None,
    host: Annotated[str, Option(help="Any but loopback needs TLS or a proxy.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 takes any free port.")] = 8765,
    data: options.Data = options.DEFAULT_DATA_DIRECTORY,
    tls_cert: Annotated[Path | None, Option(help="A certificate chain, as PEM.")] = None,
    tls_key: Annotated[Path | None, Option(help="Its private key.")] = None,
    proxy: Annotated[
        str | None, Option(metavar="URL", help="The https address of a proxy in front.")
    ] = None,
    mqtt: options.Mqtt = None,
    cluster: options.Cluster = None,
    json: options.Json = False,
) -> None:
    """Run a server: bots are uploaded or connect, play, and are ranked on its pages."""
    with Terminal(json) as terminal, suppress(KeyboardInterrupt):
        from ..output.servers import print_banner

        address = api.servers.ServerAddress(host, port, tls_cert, tls_key, proxy)
        api.servers.run_server(
            file, address, data, mqtt, cluster, partial(print_banner, terminal, data)
        )


@command()
def release(
    data: options.Data = options.DEFAULT_DATA_DIRECTORY,
    assignment: options.Assignment = None,
    json: options.Json = False,
) -> None:
    """Make the final arenas public."""
    with Terminal(json) as terminal:
        names = api.stores.release_finals(data, assignment)
        terminal.print_result({"released": names}, f"Released {', '.join(names)}.")


@command()
def export(
    directory: Annotated[Path, Argument(help="A new directory.")],
    data: options.Data = options.DEFAULT_DATA_DIRECTORY,
    finals: Annotated[
        bool, Option("--finals", help="Include final arenas before their release.")
    ] = False,
    replays: options.Replays = 1000,
    assignment: options.Assignment = None,
    json: options.Json = False,
) -> None:
    """Write out the grades, standings, games, sources, logs and a report."""
    with Terminal(json) as terminal:
        from ..output.servers import print_export

        with terminal.show_progress("Exporting"):
            summary = api.stores.export_store(data, directory, finals, replays, assignment)
        terminal.print_result(summary, print_export)


@command()
def backup(
    directory: Annotated[Path, Argument(help="A new directory, which serve --data can then use.")],
    data: options.Data = options.DEFAULT_DATA_DIRECTORY,
    json: options.Json = False,
) -> None:
    """Copy the whole store, as it is at one moment."""
    with Terminal(json) as terminal:
        api.stores.back_up_store(data, directory)
        terminal.print_result({"folder": str(directory)}, f"Copied to {directory}.")
