"""The command line. Each command parses its options, calls the API and prints the result."""

import atexit
import gc
import os
import sys

_YOUNG_OBJECT_LIMIT = 100_000


def main() -> None:
    """Runs the command that `sys.argv` names."""
    if {"--trust", "connect"}.intersection(sys.argv):
        _restart_with_fixed_hash_seed()
    # Most objects belong to modules and are never garbage, so scanning them often is wasted time.
    gc.set_threshold(_YOUNG_OBJECT_LIMIT)
    atexit.register(gc.freeze)
    from .app import app

    app(prog_name="mistakebound")


def _restart_with_fixed_hash_seed() -> None:
    """Restarts Python, so that a bot in this process iterates over sets as a confined one does."""
    is_debugged = sys.gettrace() or "pdb" in sys.modules or "debugpy" in sys.modules
    if os.name == "posix" and "PYTHONHASHSEED" not in os.environ and not is_debugged:
        environment = os.environ | {"PYTHONHASHSEED": "0"}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)
