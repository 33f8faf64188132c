"""Loads a bot's code, and creates an instance of it for each game."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from types import ModuleType
from typing import Any

from pydantic import TypeAdapter, ValidationError

from mistakebound.common.errors import BadInput, IllegalMove, format_suggestion
from mistakebound.common.file_io import require_path
from mistakebound.common.formatting import escape_surrogates
from mistakebound.common.module_loader import find_subclasses
from mistakebound.common.tracebacks import format_exception
from mistakebound.game.arena import Arena
from mistakebound.game.failures import BotFailure, FailureKind

from ..base import Adversary, Bot, Learner, get_constructor_signature
from ..game import Game
from ..isolation.copies import BotCopy, CopyProvider, create_class_copies, create_file_copies
from ..isolation.modules import BotFiles
from ..isolation.scopes import HOST_SCOPE
from .hooks import check_hooks, explain_hook_error
from .house import load_house_bot
from .specs import BestResponseSpec, BotSpec, ClassSpec, FileSpec, HouseSpec, ProgramSpec

BOT_EXCEPTIONS = (Exception, SystemExit)
_MAX_CACHED_IMPORTS, _MAX_TRACEBACKS = 1024, 10
_cached_imports: dict[object, CopyProvider] = {}
_LIBRARY_WRAPPERS = ("river",)
"""The house bots that run third-party code. The others keep all their state in `self`."""
BEST_RESPONSE_USAGE = (
    "best-response is computed against its opponent, so only play and compare take it as a bot; "
    "in a tournament every bot meets it unless best_response_steps is 0"
)


@dataclass
class BotFactory:
    """Creates instances of `bot_class` with `parameters`, for the bot `name` in `file`."""

    name: str
    bot_class: Any
    """The subclass of Learner or Adversary."""
    parameters: dict[str, Any]
    copies: CopyProvider | None = None
    """None for a bot whose games can share a process without isolation."""
    file: str | None = None
    _printed_reasons: set[str] = field(default_factory=set)

    def create_bot(self, game: Game, seed: int, copy: BotCopy | None = None) -> Any:
        """Returns a started bot for `game` and `seed`. The scope of any `copy` must be active."""
        if copy is None:
            return self.bot_class.create_for_game(game, seed, self.parameters)
        copy.bot_class.supports(Game(game.arena))  # The hook may store state on the class.
        return copy.bot_class.create_for_game(game, seed, self.parameters)

    @contextmanager
    def isolate_game(self, seed: int) -> Iterator[BotCopy | None]:
        """Yields the copy, if one is needed, for a whole game with `seed`, and activates it."""
        if self.copies is None:
            yield None
            return
        copy = self.copies.acquire(seed)
        with copy.scope:
            yield copy
        self.copies.release(copy)

    def call_final_hook(self, hook: Callable[..., object], *arguments: Any) -> None:
        """Calls `hook` with `arguments` after the last move. A crash is printed, not forfeited."""
        try:
            hook(*arguments)
        except BOT_EXCEPTIONS as error:
            self.create_failure(error)

    def list_supported_arenas(self, arenas: Iterable[Arena]) -> list[str]:
        """Returns the names of the `arenas` that the bot supports. Raises BadInput on a crash."""
        try:
            with self.copies.original.scope if self.copies else HOST_SCOPE:
                return [arena.name for arena in arenas if self.bot_class.supports(Game(arena))]
        except BOT_EXCEPTIONS as error:
            cause = self._format_error(error)
            raise BadInput(f"{self.name}: supports() raised {cause}") from error

    def create_failure(self, error: BaseException) -> BotFailure:
        """Returns the failure that `error` represents. Prints each distinct traceback once."""
        if isinstance(error, IllegalMove):
            return BotFailure(FailureKind.ILLEGAL_MOVE, escape_surrogates(str(error)))
        reason = f"crashed with {self._format_error(error)}"
        if reason not in self._printed_reasons and len(self._printed_reasons) < _MAX_TRACEBACKS:
            self._printed_reasons.add(reason)
            print_traceback(error)
        return BotFailure.from_exception(FailureKind.CRASH, reason, error)

    def _format_error(self, error: BaseException) -> str:
        module = sys.modules.get(self.bot_class.__module__)
        file = self.file or getattr(module, "__file__", None)
        return format_exception(error, file) + explain_hook_error(self.bot_class, error)


def print_traceback(error: BaseException) -> None:
    """Prints the traceback of `error` without the package's own frames before the bot's code."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        if not trace.tb_frame.f_globals.get("__name__", "").startswith("mistakebound."):
            break
        trace = trace.tb_next
    traceback.print_exception(type(error), error, trace)


def load_factory(spec: BotSpec) -> BotFactory:
    """Returns the factory for `spec`, running a bot file in this process. Raises BadInput."""
    copies, file = None, None
    match spec:
        case BestResponseSpec():
            raise BadInput(BEST_RESPONSE_USAGE)
        case ProgramSpec():
            raise BadInput(f"{spec.name} is a separate program; let it connect by itself")
        case FileSpec():
            copies, file = _import_file(spec), str(spec.file)
            bot_class = copies.original.bot_class
        case ClassSpec(bot_class=bot_class):
            copies = create_class_copies(bot_class)
        case HouseSpec():
            bot_class = load_house_bot(spec.house)
            copies = create_class_copies(bot_class) if spec.house in _LIBRARY_WRAPPERS else None
    check_hooks(spec.name, bot_class)
    copies = copies if copies and copies.is_needed else None
    return BotFactory(spec.name, bot_class, _validate_parameters(spec, bot_class), copies, file)


def _import_file(spec: FileSpec) -> CopyProvider:
    """A tournament loads a trusted bot for each batch, so an immutable import is cached."""
    require_path(spec.file)
    source = spec.file.read_bytes()
    if (key := (spec.file, source, spec.directory, spec.class_name)) in _cached_imports:
        return _cached_imports[key]
    files = BotFiles(spec.file, source, spec.directory)
    copies = create_file_copies(files, partial(_select_class, spec))
    if copies.is_constant and len(_cached_imports) < _MAX_CACHED_IMPORTS:
        _cached_imports[key] = copies
    return copies


def _select_class(spec: FileSpec, module: ModuleType) -> type[Bot]:
    classes_by_name: dict[str, type[Bot]] = find_subclasses(module, Learner, Adversary)
    file, classes = spec.file.name, set(classes_by_name.values())
    if name := spec.class_name:
        if name in classes_by_name:
            return classes_by_name[name]
        raise BadInput(f"{file} has no bot {name!r}; {format_suggestion(name, classes_by_name)}")
    leaves = [bot_class for bot_class in classes if classes.isdisjoint(bot_class.__subclasses__())]
    if not leaves:
        raise BadInput(f"{file} defines no subclass of Learner or Adversary from mistakebound.bots")
    if len(leaves) > 1:
        choices = " or ".join(f"{file}:{name}" for name in classes_by_name)
        raise BadInput(f"{file} holds several bots; name one, as in {choices}")
    return leaves[0]


def _validate_parameters(spec: BotSpec, bot_class: type[Bot]) -> dict[str, Any]:
    signature, arguments = get_constructor_signature(bot_class), dict(spec.parameters)
    declared = signature.parameters
    has_kwargs = any(parameter.kind is parameter.VAR_KEYWORD for parameter in declared.values())
    for key, value in spec.parameters.items():
        if key not in declared and not has_kwargs:
            hint = format_suggestion(key, declared) if declared else "it takes none"
            raise BadInput(f"{spec.name}: unknown parameter {key!r}; {hint}")
        if isinstance(spec, HouseSpec):  # A user's annotations may not be meant as constraints.
            try:
                arguments[key] = TypeAdapter(declared[key].annotation).validate_python(value)
            except ValidationError as error:
                problem = error.errors()[0]["msg"].replace("Input", key)
                raise BadInput(f"{spec.name}: {problem}") from None
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise BadInput(f"{spec.name}: {error}; give it after a colon, as name=value") from None
    return arguments
