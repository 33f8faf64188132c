"""Plays a bot from this machine over a server's websocket."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from mistakebound.bots.client.external_process import ExternalBotProcess
from mistakebound.bots.client.websocket_client import BotAdapter, PythonBotAdapter, WebSocketClient
from mistakebound.bots.loading.factory import load_factory
from mistakebound.bots.loading.specs import ProgramSpec, parse_bot_spec
from mistakebound.classes import load_class

from .credentials import get_credentials

__all__ = ["WebSocketClient", "open_client"]


@contextmanager
def open_client(
    bot: str,
    url: str | None = None,
    name: str | None = None,
    arenas: Sequence[str] = (),
    practice: str | None = None,
    max_games: int = 64,
    class_files: Sequence[str] = (),
) -> Iterator[WebSocketClient]:
    """Loads `bot`, and yields a client whose `run()` plays it on the server at `url`.

    Args:
        name: The bot's name on the server; by default, that of its file.
        arenas: The arenas to enter; by default, all that the bot supports.
        practice: A house bot to play unranked games against.
        max_games: The number of games to play at once.
        class_files: Local copies of the server's class files.
    """
    spec, (server_url, token) = parse_bot_spec(bot), get_credentials(url)
    with ExitStack() as stack:
        adapter: BotAdapter
        if isinstance(spec, ProgramSpec):
            adapter = stack.enter_context(ExternalBotProcess(spec))
        else:
            adapter = PythonBotAdapter(
                load_factory(spec), max_games, [*map(load_class, class_files)]
            )
        identity = name or adapter.hello["name"], spec.version, token
        yield WebSocketClient(adapter, server_url, *identity, arenas, practice)
