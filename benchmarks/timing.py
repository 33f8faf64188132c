"""Measures two implementations side by side, and prints their ratio against a target."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def create_temp_directory():
    """Yields the Path of a temporary directory, and deletes it on exit."""
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)


def time_call(function, *arguments, **options):
    """Calls `function`, and returns its result and the elapsed seconds."""
    start_time = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start_time


def measure_seconds(function, *arguments, **options):
    """Calls `function`, and returns the elapsed seconds."""
    return time_call(function, *arguments, **options)[1]


def run_cli_with_peak_memory(*arguments):
    """Runs the CLI with `arguments`. Returns its standard output and its peak memory in MiB."""
    command = [sys.executable, "-m", "mistakebound.cli", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        return process.stdout.read(), os.wait4(process.pid, 0)[2].ru_maxrss / 2**10


def print_header(unit, baseline_name="peer"):
    """Prints the column titles for the rows of `compare_rates`."""
    print(f"\n{unit:<44}{'measured':>11}{baseline_name:>11}{'ratio':>9}  target")


def compare_rates(title, measure_rate, measure_baseline, target_ratio=None, run_count=5):
    """Prints the medians of two rates and of their ratio, and whether it meets `target_ratio`.

    The two measurements alternate `run_count` times, so that changes in load affect both.
    """
    pairs = [(measure_rate(), measure_baseline()) for _ in range(run_count)]
    ratio = statistics.median(rate / baseline for rate, baseline in pairs)
    rate, baseline = map(statistics.median, zip(*pairs, strict=True))
    verdict = ""
    if target_ratio:
        verdict = f"{target_ratio:.3g}x {'met' if ratio >= target_ratio else 'MISSED'}"
    print(f"{title:<44}{rate:>11,.0f}{baseline:>11,.0f}{ratio:>8.2f}x  {verdict}", flush=True)


def run_sections(sections):
    """Calls the functions in `sections` that the command line names, or all of them."""
    for name in sys.argv[1:] or sections:
        if name not in sections:
            sys.exit(f"unknown section {name!r}; the sections are {', '.join(sections)}")
        sections[name]()
