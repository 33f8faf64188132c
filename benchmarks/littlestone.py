"""Measures the time to compute a table's Littlestone dimension, side by side with plain_ldim.py."""

import json
import os
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import plain_ldim
from timing import run_cli_with_peak_memory, time_call

from mistakebound.classes import Table, load_class
from mistakebound.solver import Budget, compute_class_ldim

SPECS_BY_TITLE = {
    "The eight hard tables": [
        f"random:{h},{n},{d},{s}" for h, n, d, s, _ in plain_ldim.HARD_TABLES
    ],
    "Tables that were not used for tuning": [
        "random:5000,400,0.12,101",
        "random:50000,40,0.4,102",
        "random:1500,2000,0.1,103",
        "random:12000,128,0.8,104",
        "random:30000,600,0.02,105",
    ],
    "Structured tables, given as CSV": [
        "intervals:100",
        "intervals:150",
        "rectangles:16,16",
        "projective:47",
    ],
}
WARM_CACHE = tempfile.TemporaryDirectory()


def time_uncached(solve, *arguments):
    """Returns the result and seconds of `solve`, with a cache that has only the compiled search."""
    with tempfile.TemporaryDirectory() as os.environ["MISTAKEBOUND_CACHE"]:
        shutil.copytree(WARM_CACHE.name, os.environ["MISTAKEBOUND_CACHE"], dirs_exist_ok=True)
        return time_call(solve, *arguments)


def solve_with_library(table):
    """Returns the Littlestone dimension of `table`."""
    return compute_class_ldim(table, Budget(seconds=3600)).value


def measure_speedups(spec, file):
    """Writes the table of `spec` to `file`. Returns the speedups of the library and the command."""
    cells = load_class(spec).table()
    np.savetxt(file, cells, fmt="%d", delimiter=",")
    table = Table(cells)
    columns = [table.get_column_bitset(x) for x in table.point_listing]
    # A child's peak memory includes its parent's, so the peer's gigabytes need their own process.
    with ProcessPoolExecutor(1) as executor:
        future = executor.submit(time_uncached, plain_ldim.compute_ldim, columns, len(cells))
        expected_ldim, peer_seconds = future.result()
    ldim, library_seconds = time_uncached(solve_with_library, Table(cells))
    (output, peak_mib), command_seconds = time_uncached(
        run_cli_with_peak_memory, "solve", str(file), "--json"
    )
    assert expected_ldim == ldim == json.loads(output)["ldim"]
    library_speedup, command_speedup = (
        peer_seconds / library_seconds,
        peer_seconds / command_seconds,
    )
    timings = f"{peer_seconds:>8.1f}{library_seconds:>9.3f}{library_speedup:>7.0f}x"
    timings += f"{command_seconds:>9.2f}{command_speedup:>7.1f}x"
    print(f"{spec:<28}{ldim:>4}{timings}{peak_mib:>6.0f}", flush=True)
    return library_speedup, command_speedup


def main():
    os.environ["MISTAKEBOUND_CACHE"] = WARM_CACHE.name
    solve_with_library(Table(load_class("random:3000,400,0.1,1").table()))  # Compiles the search.
    with tempfile.TemporaryDirectory() as directory:
        for title, specs in SPECS_BY_TITLE.items():
            print(f"\n{title}\n{'Ldim':>32}{'plain':>8}{'library':>9}{'command':>17}{'MiB':>14}")
            speedups = [measure_speedups(spec, Path(directory, "table.csv")) for spec in specs]
            library_mean, command_mean = map(geometric_mean, zip(*speedups, strict=True))
            means = f"{library_mean:>16.0f}x{command_mean:>16.1f}x"
            print(f"{'geometric mean':<40}{means}")
    print()
    for arguments in (["--help"], ["solve", "intervals:64"]):
        min_seconds = min(time_uncached(run_cli_with_peak_memory, *arguments)[1] for _ in range(7))
        print(f"mistakebound {' '.join(arguments)}: {min_seconds:.2f} s")


if __name__ == "__main__":
    main()
