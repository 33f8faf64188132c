"""Starts a real Dask scheduler and workers that listen only on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from helpers.support import start_process, wait_until

DASK_COMMAND = [sys.executable, "-m", "dask"]
LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """Dask processes that write their logs to `directory`, and end when `stack` closes."""

    def __init__(self, stack, directory):
        self._stack, self.directory, self.workers = stack, directory, []
        self.address = "tcp://127.0.0.1:0"
        self.start_scheduler()

    def _start_process(self, *arguments, ready_text, **environment):
        """Returns the process, and a function that checks its log for `ready_text`."""
        log = self.directory / f"{arguments[0]}{len(self.workers)}.log"
        process = start_process(
            [*DASK_COMMAND, *arguments, *LOOPBACK_OPTIONS],
            cwd=self.directory,
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.directory)} | environment,
            stdout=self._stack.enter_context(log.open("w")),
            stderr=subprocess.STDOUT,
        )
        return self._stack.enter_context(process), lambda: ready_text in log.read_text()

    def start_scheduler(self):
        """Starts the scheduler. A restarted scheduler reuses its port."""
        (file := self.directory / "scheduler.json").unlink(missing_ok=True)
        port = self.address.rpartition(":")[2]
        self.scheduler, is_ready = self._start_process(
            "scheduler", "--port", port, "--scheduler-file", file, ready_text="Scheduler at"
        )
        wait_until(lambda: is_ready() and file.exists() and file.read_text())
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count, threads=1, **environment):
        """Starts `count` workers with extra `environment` variables, and waits for them."""
        arguments = "worker", self.address, "--no-nanny", "--nthreads", threads
        checks = []
        for _ in range(count):
            process, is_ready = self._start_process(
                *arguments, ready_text="Registered to", **environment
            )
            self.workers.append(process)
            checks.append(is_ready)
        wait_until(lambda: all(is_ready() for is_ready in checks))


@contextmanager
def start_cluster(directory, workers=2, threads=1):
    """Yields a Cluster of `workers` workers that each have `threads` threads."""
    with ExitStack() as stack:
        cluster = Cluster(stack, directory)
        cluster.add_workers(workers, threads)
        yield cluster
