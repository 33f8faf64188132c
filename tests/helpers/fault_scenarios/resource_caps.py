"""Runs a series of cases in a child process, with limits on its memory and on each case's CPU."""

import multiprocessing
import resource
import signal
import sys
import traceback
from pathlib import Path

MAX_EXTRA_MIB = 2048
MAX_CASE_CPU_SECONDS = 10
MAX_TOTAL_SECONDS = 1800


class CpuTimeExceeded(BaseException):
    """A case exceeded MAX_CASE_CPU_SECONDS. `except Exception` in the product does not catch it."""


def run_with_resource_caps(generate_cases, *arguments):
    """Runs the generator `generate_cases(*arguments)` in a child process, and returns its result.

    The generator yields the name of each case before it runs that case. If a case raises an
    exception or exceeds a limit, this raises RuntimeError with the name and the traceback.
    """
    context = multiprocessing.get_context("spawn")
    parent_end, child_end = context.Pipe()
    process = context.Process(target=_run_cases, args=(generate_cases, arguments, child_end))
    process.start()
    child_end.close()
    try:
        if not parent_end.poll(MAX_TOTAL_SECONDS):
            raise TimeoutError(f"the cases did not finish within {MAX_TOTAL_SECONDS} s")
        error_text, result = parent_end.recv()
    finally:
        process.kill()
        process.join()
    if error_text:
        raise RuntimeError(error_text)
    return result


def _run_cases(generate_cases, arguments, pipe):
    def raise_cpu_time_exceeded(*_):
        raise CpuTimeExceeded

    def send_error(details):
        pipe.send((f"{case_name}\n{details}", None))

    used_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    max_bytes = used_bytes + MAX_EXTRA_MIB * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
    signal.signal(signal.SIGPROF, raise_cpu_time_exceeded)
    cases, case_name = generate_cases(*arguments), "setup"
    # By default Python only prints an unraisable exception. The parent reads the first message.
    sys.unraisablehook = lambda report: send_error(repr(report.exc_value))
    try:
        while True:
            signal.setitimer(signal.ITIMER_PROF, MAX_CASE_CPU_SECONDS)
            case_name = next(cases)
    except StopIteration as stop:
        pipe.send((None, stop.value))
    except BaseException:
        send_error(traceback.format_exc()[-2000:])
