"""Turns Ctrl-C into a cancellation, since a KeyboardInterrupt inside asyncio can hang the loop."""

import asyncio
import signal
import sys
import threading
from contextlib import suppress
from typing import TypeVar

ResultT = TypeVar("ResultT")
_BLOCKED_LOOP_TIMEOUT_SECONDS = 0.25


def run_interruptibly(task: asyncio.Task[ResultT]) -> ResultT:
    """Runs the loop of `task` until the task ends. A signal cancels it, and is raised afterwards.

    Only code that blocks the loop, such as a bot's hook, is interrupted directly.
    """
    loop, is_stopping, is_finished = task.get_loop(), threading.Event(), threading.Event()
    is_main_thread = threading.current_thread() is threading.main_thread()
    candidates = (signal.SIGINT, signal.SIGTERM) if is_main_thread else ()
    signums = [n for n in candidates if signal.getsignal(n) is signal.default_int_handler]

    def interrupt_blocked_loop(signum: int) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while not is_finished.is_set():
                loop.call_soon_threadsafe((is_responsive := threading.Event()).set)
                if not (is_finished.wait(_BLOCKED_LOOP_TIMEOUT_SECONDS) or is_responsive.is_set()):
                    _signal_main_thread(signum)

    def handle_signal(signum: int, _: object) -> None:
        if is_stopping.is_set():
            raise KeyboardInterrupt
        is_stopping.set()
        loop.call_soon_threadsafe(task.cancel)
        threading.Thread(target=interrupt_blocked_loop, args=(signum,), daemon=True).start()

    for signum in signums:
        signal.signal(signum, handle_signal)
    try:
        while not task.done():
            try:
                loop.run_until_complete(task)
            except (KeyboardInterrupt, asyncio.CancelledError):
                if not is_stopping.is_set():
                    is_stopping.set()
                    task.cancel()
    finally:
        is_finished.set()
        for signum in signums:
            signal.signal(signum, signal.default_int_handler)
    if is_stopping.is_set():
        with suppress(BaseException):
            task.exception()
        raise KeyboardInterrupt
    return task.result()


def _signal_main_thread(signum: int) -> None:
    if sys.platform == "win32":
        signal.raise_signal(signum)
    else:  # This also interrupts a blocking system call.
        signal.pthread_kill(threading.main_thread().ident or 0, signum)
