"""A process that has imported the SDK and no entrant's code. Each sandboxed bot is a fork of it.

A request is just four sockets: one for status messages, and the bot's three standard streams. The
fork reads its job from its own stdin, so that no bot inherits any data about another.
"""

import ctypes
import gc
import json
import os
import resource
import selectors
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

import numpy.random

from mistakebound.bots.client import bot_main
from mistakebound.bots.client.pipes import encode_frame
from mistakebound.bots.loading.house import find_house_modules, load_house_bot
from mistakebound.classes import families
from mistakebound.game.rules import Rules

from . import landlock, seccomp_filter

MAX_THREADS, MAX_OPEN_FILES = 32, 64
_PR_SET_PDEATHSIG = 1
_SYS_PIDFD_OPEN = 434  # On every architecture. Some Pythons, such as conda's, lack os.pidfd_open.
_POLL_INTERVAL_SECONDS = 0.05


class _HouseCodeFinder:
    """An import hook that only gives a clear error message. Landlock is what denies access."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if landlock.is_house_module(name):
            raise ImportError(f"{name} cannot be imported: this tournament has house_code = false")


class ForkServer:
    """Forks and supervises sandboxed bots, which can import the house's code if `house_code`."""

    def __init__(self, house_code: bool) -> None:
        self._house_code, self._pid = house_code, os.getpid()
        self._file_rules = landlock.list_runtime_rules(house_code)
        self._syscall_filter = seccomp_filter.create_seccomp_filter(landlock.get_landlock_version())
        self._selector = selectors.DefaultSelector()
        self._status_sockets: dict[int, socket.socket] = {}
        # Warm the imports and caches once, so that no fork has to.
        families()
        Rules.from_json({"class": ""}).model_dump_json()
        for name in find_house_modules():
            if house_code:
                load_house_bot(name)
        gc.freeze()

    def serve(self, request_socket: socket.socket) -> None:
        """Serves until the client closes `request_socket`. The forks die with this process."""
        self._selector.register(request_socket, selectors.EVENT_READ)
        while True:
            timeout = _POLL_INTERVAL_SECONDS if self._status_sockets else None
            for key, _ in self._selector.select(timeout):
                if key.fileobj is request_socket:
                    if not (fds := socket.recv_fds(request_socket, 1, 4)[1]):
                        return
                    self._fork_bot(*fds)
                elif key.data in self._status_sockets:
                    self._kill_or_reap(key)
            for pid in self._status_sockets:  # RLIMIT_NPROC does not apply to root.
                if Path(f"/proc/{pid}/task").stat().st_nlink - 2 > MAX_THREADS:
                    self._send_status(pid, kill_reason=f"started more than {MAX_THREADS} threads")
                    os.kill(pid, signal.SIGKILL)

    def _fork_bot(self, status_fd: int, *stream_fds: int) -> None:
        if not (pid := os.fork()):
            self._run_child(stream_fds)
        for fd in stream_fds:
            os.close(fd)
        self._status_sockets[pid] = status_socket = socket.socket(fileno=status_fd)
        status_socket.setblocking(False)
        self._send_status(pid, pid=pid)
        self._selector.register(status_socket, selectors.EVENT_READ, pid)
        pidfd = landlock.invoke_syscall("pidfd_open", _SYS_PIDFD_OPEN, pid, 0)
        self._selector.register(pidfd, selectors.EVENT_READ, pid)

    def _kill_or_reap(self, key: selectors.SelectorKey) -> None:
        """Kills a fork whose client has closed its status socket, or reaps one that has exited."""
        pid = key.data
        self._selector.unregister(key.fileobj)
        if key.fileobj is self._status_sockets[pid]:
            os.kill(pid, signal.SIGKILL)
            return
        os.close(key.fd)
        self._send_status(pid, exit_code=os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        with suppress(KeyError):
            self._selector.unregister(self._status_sockets[pid])
        self._status_sockets.pop(pid).close()

    def _send_status(self, pid: int, /, **status: Any) -> None:
        with suppress(OSError):
            self._status_sockets[pid].send(encode_frame(json.dumps(status).encode()))

    def _run_child(self, stream_fds: tuple[int, ...]) -> NoReturn:
        try:
            for standard_fd, fd in enumerate(stream_fds):
                os.dup2(fd, standard_fd)
            os.closerange(3, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
            landlock.libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
            if os.getppid() == self._pid:
                # Unbuffered, since the frames after this one are for the module's `main`.
                job = json.loads(os.fdopen(0, "rb", buffering=0, closefd=False).readline())
                module, *arguments = job["argv"]
                main = import_module(module).main
                self._enter_sandbox(job)
                bot_main.run_and_exit(main, *arguments)
        except BaseException:
            traceback.print_exc()
        os._exit(1)

    def _enter_sandbox(self, job: dict[str, Any]) -> None:
        os.chdir(job["directory"])
        numpy.random.seed()
        page_count = int(Path("/proc/self/statm").read_text().split()[0])
        for resource_id, limit in (
            (resource.RLIMIT_AS, page_count * resource.getpagesize() + job["memory_bytes"]),
            (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
            (resource.RLIMIT_FSIZE, 0),
            (resource.RLIMIT_CORE, 0),
        ):
            hard_limit = resource.getrlimit(resource_id)[1]
            limit = limit if hard_limit == resource.RLIM_INFINITY else min(limit, hard_limit)
            resource.setrlimit(resource_id, (limit, limit))
        landlock.restrict_file_access(self._file_rules, job["readable_paths"])
        self._syscall_filter.load()
        if not self._house_code:
            sys.meta_path.insert(0, _HouseCodeFinder())


if __name__ == "__main__":
    ForkServer(house_code=sys.argv[1] == "True").serve(socket.socket(fileno=os.dup(0)))
