"""Writes the files that a call was asked for."""

import os

from mistakebound.bots.loading.specs import split_spec
from mistakebound.common.errors import BadInput
from mistakebound.common.file_io import parse_user_path

File = str | os.PathLike[str]


def check_writable(file: File | None, *suffixes: str) -> None:
    """Raises BadInput unless `file` can be written and has one of `suffixes`, if any are given."""
    if file is None:
        return
    path = parse_user_path(file)
    if suffixes and path.suffix.lower() not in suffixes:
        raise BadInput(f"{path} must end in {' or '.join(suffixes)}")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise BadInput(f"{path} cannot be written; name a file in a directory that exists")


def check_not_input(file: File | None, *inputs: object) -> None:
    """Raises BadInput if `file` is one of `inputs`: the call's bots, class and data."""
    paths = (split_spec(os.fspath(arg))[0] for arg in inputs if isinstance(arg, str | os.PathLike))
    if file is not None and (output := parse_user_path(file)).exists():
        for path in paths:
            if os.path.exists(path) and output.samefile(path):  # noqa: PTH110
                raise BadInput(f"{file} is an input of this command; write to another file")


def write_file(file: File, content: str | bytes) -> None:
    """Replaces `file` with `content`."""
    try:
        parse_user_path(file).write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise BadInput(f"{file} cannot be written: {error.strerror}") from None
