"""Exits a child process when its parent dies, even if the parent was killed and the bot is busy."""

import os
import sys
import threading
import time
from contextlib import suppress

PARENT_PID_VARIABLE = "MISTAKEBOUND_PARENT_PID"
_POLL_SECONDS = 0.25


def exit_with_parent() -> None:
    """Starts a thread that exits this process once its parent has exited."""
    # The parent may have died already; and on Windows, the direct parent may be only a launcher.
    parent_pid = int(os.environ.get(PARENT_PID_VARIABLE) or os.getppid())
    threading.Thread(target=_wait_and_exit, args=(parent_pid,), daemon=True).start()


def _wait_and_exit(parent_pid: int) -> None:
    if sys.platform == "win32":  # There getppid() keeps returning the id of a dead parent.
        import _winapi

        with suppress(OSError):  # The parent has exited already.
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent_pid)
            _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
    else:
        while os.getppid() == parent_pid:
            time.sleep(_POLL_SECONDS)
    os._exit(1)
