"""Runs in the sandbox for the self-test, and attempts operations that must be denied."""

import os
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path

SUCCESS_OUTPUT = b"ok\n"


def main(secret_file: str, *denied_directories: str) -> None:
    """Prints the first operation that succeeds, such as a read of `secret_file`."""
    operations: dict[str, Callable[[], object]] = {
        f"read files in {Path(secret_file).parent}": Path(secret_file).read_bytes,
        **{f"read files in {path}": partial(os.listdir, path) for path in denied_directories},
        "write a file": lambda: Path(secret_file).write_bytes(b""),
        "change a file's mode": lambda: Path(secret_file).chmod(0o600),
        "open a socket": lambda: socket.socket(socket.AF_INET, socket.SOCK_DGRAM),
        "signal a process": lambda: os.kill(os.getppid(), 0),
        "fork": lambda: os.fork() or os._exit(0),
    }
    for name, operation in operations.items():
        try:
            operation()
        except PermissionError:
            continue
        os.write(1, f"a bot could {name}\n".encode())
        return
    os.write(1, SUCCESS_OUTPUT)
