"""Parses bot specs, such as `hedge:eta=0.3` or `mine.py:Mine`, without running any bot's code."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from mistakebound.common.digests import compute_digest
from mistakebound.common.errors import BadInput, format_suggestion
from mistakebound.common.file_io import parse_user_path, require_path
from mistakebound.game.rules import BEST_RESPONSE

from ..base import Bot
from . import archives
from .command_lines import split_command
from .house import find_house_modules, is_reserved_name, load_house_bot
from .main_file import find_main_file

# A Windows drive's colon belongs to the path, and the next colon starts the options.
_SPEC = re.compile(r"(?P<source>(?:[A-Za-z]:[\\/])?[^:]*)(?::(?P<options>.*))?", re.DOTALL)
_OPTION_SEPARATOR = re.compile(r"[,:](?=\s*\w*\s*(?:[=,:]|$))")  # A value may be a path.


@dataclass(frozen=True)
class _Spec:
    name: str
    version: str
    options: str = field(default="", kw_only=True)
    """The text after the colon: a class name, parameters, or both."""
    parameters: dict[str, Any] = field(default_factory=dict, compare=False, kw_only=True)

    def with_parameter(self, key: str, text: str) -> Self:
        """Returns a copy with the parameter `key` set to the value that `text` denotes."""
        if key in self.parameters:
            raise BadInput(f"{self.name} has its {key} already")
        option = f",{key}={text}" if self.options else f"{key}={text}"
        name = self.name + option if self.options else f"{self.name}:{option}"
        parameters = self.parameters | {key: parse_parameter_value(text)}
        return replace(self, name=name, options=self.options + option, parameters=parameters)


@dataclass(frozen=True)
class HouseSpec(_Spec):
    """The house bot called `house`."""

    house: str


@dataclass(frozen=True)
class FileSpec(_Spec):
    """A bot that the Python `file` defines."""

    file: Path
    directory: Path | None
    """The root of a bot that has several files."""
    class_name: str | None


@dataclass(frozen=True)
class ProgramSpec(_Spec):
    """A `command` that runs in `directory` and speaks the wire protocol on its standard streams."""

    command: tuple[str, ...]
    directory: Path


@dataclass(frozen=True)
class ClassSpec(_Spec):
    """A `bot_class` that exists in this process only."""

    bot_class: type[Bot]


@dataclass(frozen=True)
class BestResponseSpec(_Spec):
    """The best response. It has no code, since it is computed against its opponent."""


BotSpec = HouseSpec | FileSpec | ProgramSpec | ClassSpec | BestResponseSpec


def parse_bot_spec(bot: Any, base_directory: Path = Path()) -> BotSpec:
    """Returns the spec of `bot`: a name, a path, a command, a bot class or a River model.

    A relative path is resolved against `base_directory`. Raises BadInput.
    """
    if isinstance(bot, type) and issubclass(bot, Bot):
        return ClassSpec(bot.__name__, os.urandom(8).hex(), bot)  # Its source cannot be hashed.
    if hasattr(bot, "learn_one") and hasattr(bot, "predict_one"):
        model, wrapper = bot() if isinstance(bot, type) else bot, load_house_bot("river")
        return ClassSpec(str(model), os.urandom(8).hex(), wrapper, parameters={"model": model})
    if not isinstance(bot, str | os.PathLike):
        raise BadInput(f"a bot is a name, a path, or a subclass of Learner or Adversary: {bot!r}")
    text = os.fspath(bot).strip()
    if text.startswith("exec:"):
        return _parse_command(text, base_directory)
    if text.lower() == BEST_RESPONSE:
        return BestResponseSpec(BEST_RESPONSE, get_package_version())
    source, options = split_spec(text)
    if (house := source.lower()) in find_house_modules():
        class_name, parameters = _parse_options(text, options)
        if class_name:
            raise BadInput(f"{text}: write a parameter as name=value")
        name = f"{house}:{options}" if options else house
        return HouseSpec(name, get_package_version(), house, options=options, parameters=parameters)
    path = parse_user_path(source, base_directory)
    if not source or (not path.exists() and re.fullmatch(r"[\w-]+", source)):
        hint = format_suggestion(source, [*find_house_modules(), BEST_RESPONSE])
        raise BadInput(f"{source!r} is neither a house bot nor a file; {hint}")
    return create_file_spec(path, options)


def create_file_spec(path: Path, options: str = "") -> FileSpec:
    """Returns the spec of the file, directory or zip at `path`, with `options`. Raises BadInput."""
    require_path(path)
    name = path.resolve().name if path.is_dir() else path.stem
    if is_reserved_name(name):  # Such as a student's own halving.py.
        name += path.suffix or "-bot"
    name += f":{options}" if options else ""
    class_name, parameters = _parse_options(name, options)
    try:
        file, root, version = _locate_source(path)
    except (OSError, BadInput) as error:
        raise BadInput(f"{path.name}: {getattr(error, 'strerror', None) or error}") from None
    return FileSpec(name, version, file, root, class_name, options=options, parameters=parameters)


def create_child_spec(file: str, directory: str, options: str) -> FileSpec:
    """Rebuilds a parent process's spec from `file`, `options` and `directory` ("" if none)."""
    spec = create_file_spec(Path(file), options)
    return replace(spec, directory=Path(directory) if directory else None)


def split_spec(text: str) -> tuple[str, str]:
    """Splits `text` into a house bot's name or a path, and the options after the colon."""
    parts = _SPEC.fullmatch(text)
    assert parts
    return parts["source"], parts["options"] or ""


def _parse_options(text: str, options: str) -> tuple[str | None, dict[str, Any]]:
    class_name, parameters = None, {}
    for option in filter(None, map(str.strip, _OPTION_SEPARATOR.split(options))):
        key, equals, value = (part.strip() for part in option.partition("="))
        if not key.isidentifier() or key in parameters or (not equals and class_name):
            raise BadInput(f"{text}: {option!r} should be a class's name or name=value, given once")
        if equals:
            parameters[key] = parse_parameter_value(value)
        else:
            class_name = key
    return class_name, parameters


def parse_parameter_value(text: str) -> Any:
    """Returns `text` as a number or a JSON value if it is one, and otherwise unchanged."""
    for convert in (int, float, lambda word: json.loads(word.lower())):
        with suppress(ValueError, RecursionError):
            return convert(text)
    return text


def _parse_command(text: str, directory: Path) -> ProgramSpec:
    try:
        words = split_command(text.removeprefix("exec:"))
    except ValueError as error:
        raise BadInput(f"{text}: {error}") from None
    if not words:
        raise BadInput("exec: needs a command after it")
    files = filter(os.path.isfile, (directory / word for word in words))
    version = compute_digest(repr(words).encode() + b"".join(file.read_bytes() for file in files))
    return ProgramSpec(text, version, tuple(words), directory.resolve())


def _locate_source(path: Path) -> tuple[Path, Path | None, str]:
    """Returns the main file, the bot's own directory if it has one, and its content hash."""
    if path.is_file() and path.suffix.lower() == ".py":
        archives.check_size([path.stat().st_size])
        return path.resolve(), None, compute_digest(path.read_bytes())
    if not (path.is_dir() or path.suffix.lower() == ".zip"):
        raise BadInput("a bot is a .py file, a directory or a .zip; or use exec:COMMAND")
    if not path.is_dir():
        path = path.resolve()
        path = Path(_unpack_zip(path, path.stat().st_mtime_ns).name, path.stem)
    main = find_main_file(path)
    root, files = main.parent, archives.list_files(main.parent)
    digests = [(f.relative_to(root).as_posix(), compute_digest(f.read_bytes())) for f in files]
    return root.resolve() / main.name, root.resolve(), compute_digest(repr(digests).encode())


@cache  # Keeps the directory until the process exits.
def _unpack_zip(path: Path, _modification_time: int) -> TemporaryDirectory[str]:
    archives.check_size([path.stat().st_size])
    directory = TemporaryDirectory(prefix="mistakebound-")
    (root := Path(directory.name, path.stem)).mkdir()
    archives.unpack_archive(path.read_bytes(), root)
    return directory


@cache
def get_package_version() -> str:
    """Returns the installed version of mistakebound, which is each house bot's version."""
    return metadata.version("mistakebound")
