"""The game package does no I/O and runs no user's file."""

import ast
from pathlib import Path

import pytest

from mistakebound import game

IO_NAMES = {
    "asyncio", "importlib", "io", "os", "socket", "subprocess", "time",
    "file_io", "module_loader", "specs", "load_class",
    "exec", "open", "print", "read_bytes", "read_text", "write_bytes", "write_text",
}  # fmt: skip


@pytest.mark.parametrize(
    "path", sorted(Path(game.__file__).parent.glob("*.py")), ids=lambda p: p.name
)
def test_no_module_refers_to_io(path):
    names = {
        part
        for node in ast.walk(ast.parse(path.read_bytes()))
        for field in ("module", "name", "id", "attr")
        for part in (getattr(node, field, None) or "").split(".")
    }
    assert names & IO_NAMES == set()
