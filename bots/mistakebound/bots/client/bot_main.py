"""The entry point of a child process that plays games over its pipes.

Arguments: the bot's file, or `learner` or `adversary` to play any house bot of that role; its
directory, if it has one; its options; then the Python files of the arenas' classes.
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from typing import NoReturn

from pydantic_core import from_json, to_json

from mistakebound.classes import load_class
from mistakebound.common.errors import BadInput
from mistakebound.common.formatting import escape_surrogates
from mistakebound.game.failures import BotFailure, FailureKind
from mistakebound.game.rules import ROLES
from mistakebound.protocol.arena_serialization import deserialize_arena
from mistakebound.protocol.messages import MAX_GAMES
from mistakebound.protocol.resignations import create_resignation

from ..loading.factory import BotFactory, load_factory, print_traceback
from ..loading.specs import create_child_spec, parse_bot_spec
from .dispatcher import MessageDispatcher, create_hello
from .pipes import get_parent_connection

_MAX_REASON_LENGTH = 1000


def main(bot: str, directory: str, options: str, *class_files: str) -> None:
    """Completes the handshake for `bot`, then answers requests until the parent closes the pipe."""
    parent = get_parent_connection()
    factory = None if bot in ROLES else load_factory(create_child_spec(bot, directory, options))
    classes = [load_class(file) for file in class_files]
    role, copies = (factory.bot_class.role, factory.copies) if factory else (bot, None)
    parent.send_frame(to_json(create_hello("child", role, MAX_GAMES, copies)))
    welcome = from_json(parent.receive_frame())
    arenas = {info["name"]: deserialize_arena(info, classes) for info in welcome["arenas"]}
    arena_names = factory.list_supported_arenas(arenas.values()) if factory else [*arenas]
    parent.send_frame(to_json({"type": "enter", "arenas": arena_names}))

    @cache
    def get_factory(name: str) -> BotFactory:
        return factory or load_factory(parse_bot_spec(name))

    dispatcher = MessageDispatcher(get_factory, arenas)
    for frame in parent:
        for reply_frame in dispatcher.generate_reply_frames(from_json(frame), welcome["max_frame"]):
            parent.send_frame(reply_frame)


def run_and_exit(entry_point: Callable[..., None], *arguments: str) -> NoReturn:
    """Calls `entry_point` with `arguments`. Reports a BadInput to the parent as a `resign`."""
    try:
        entry_point(*arguments)
    except BadInput as error:
        reason = escape_surrogates(str(error))[:_MAX_REASON_LENGTH]
        if error.__cause__:
            print_traceback(error.__cause__)
        failure = BotFailure.from_exception(FailureKind.CRASH, reason, error.__cause__)
        resignation = create_resignation(failure) | {"game": 0, "round": 0}
        os.write(2, f"\n{reason}\n".encode())
        get_parent_connection().send_frame(to_json(resignation))
        os._exit(2)
    os._exit(0)  # A thread that the bot left running must not keep the process alive.


if __name__ == "__main__":
    run_and_exit(main, *sys.argv[1:])
