"""Measures whole stored tournaments: against Axelrod, on two workers, and on a cluster.

No peer has a best-response search, so it is off. Arguments: the sections to run.
"""

import os
import subprocess
from functools import partial
from pathlib import Path

import peers
import psutil
from helpers.clusters import start_cluster
from helpers.support import CLI_COMMAND, start_process
from timing import compare_rates, create_temp_directory, print_header, run_sections, time_call

from mistakebound import api

TRIVIAL_BOTS = Path(__file__).with_name("trivial.py")
HOUSE_TOML = """
repetitions = 30
best_response_steps = 0
max_batches = 1
[[arenas]]
class = "intervals:500"
rounds = 300
[[arenas]]
class = "experts:12"
agnostic = true
rounds = 300
"""
HOUSE_FILES = {"tournament.toml": HOUSE_TOML}


def make_trivial_files(bots_per_role, round_count, repetitions):
    """Returns, by file name, the text of a tournament of trivial bots and that of each bot."""
    classes = {f"{name}{n}.py": name for n in range(bots_per_role) for name in ("Zero", "Same")}
    specs = [f"{file_name}:{class_name}" for file_name, class_name in classes.items()]
    text = f"bots = {specs}\nhouse = []\nrepetitions = {repetitions}\nmax_batches = 1\n"
    text += (
        f'best_response_steps = 0\n[[arenas]]\nclass = "thresholds:1023"\nrounds = {round_count}'
    )
    return {"tournament.toml": text} | dict.fromkeys(classes, TRIVIAL_BOTS.read_text())


def write_files(directory, files):
    """Writes `files` to `directory`, and returns the path of the tournament file."""
    for name, text in files.items():
        (directory / name).write_text(text)
    return directory / "tournament.toml"


def measure_rate(files, unit="rounds", **options):
    """Returns the rounds or games per second, from reading `files` to computing the ranks."""
    with create_temp_directory() as directory:
        path = write_files(directory, files)
        result, seconds = time_call(
            api.tournament, path, seed=1, data=directory / "data", **options
        )
    totals = result.totals
    assert not totals.forfeits
    assert not totals.void
    return {"games": totals.game_count, "rounds": totals.round_count}[unit] / seconds


def compare_with_axelrod():
    """Compares 15 learners and 15 adversaries (225 pairings) with 21 players (231 pairings)."""
    print_header("rounds per second, stored", "Axelrod")
    for core_count in (1, 2):
        for round_count, repetitions in ((200, 50), (32, 200)):
            files = make_trivial_files(15, round_count, repetitions)
            measure_peer = partial(peers.measure_axelrod, 21, round_count, repetitions, core_count)
            for use_cache in (False, True):
                compare_rates(
                    f"{core_count} core(s), {round_count} rounds, peer cache {use_cache}",
                    partial(measure_rate, files, workers=core_count, trust=True),
                    partial(measure_peer, use_cache),
                    target_ratio=None if use_cache else 5,
                    run_count=3,
                )


def compare_worker_counts():
    """Compares two local workers with one."""
    print_header("rounds per second", "one worker")
    two, one = (partial(measure_rate, HOUSE_FILES, workers=count) for count in (2, 1))
    compare_rates("two workers", two, one, target_ratio=1.7, run_count=3)


def compare_cluster_with_local():
    """Compares a cluster of two workers with two local workers."""

    def compare(title, measure, run_count):
        on_cluster, local = partial(measure, cluster=cluster.address), partial(measure, workers=2)
        compare_rates(title, on_cluster, local, run_count=run_count)

    with create_temp_directory() as directory, start_cluster(directory) as cluster:
        print_header("per second, on a cluster of two", "local")
        compare("rounds", partial(measure_rate, HOUSE_FILES), run_count=1)
        for title, trust in (("trusted", True), ("sandboxed", False)):
            measure = partial(measure_rate, make_trivial_files(30, 32, 10), "games", trust=trust)
            compare(f"games of {title} bots, 10 per batch", measure, run_count=3)


def get_machine_cpu_seconds():
    """Returns the CPU time that all processes on this machine have used."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def measure_batch_costs():
    """Prints each cluster component's cost for a batch of ten short games of sandboxed bots."""
    titles = "workers", "scheduler", "coordinator", "stored kB", "peak MiB"
    print(f"\n{'batches (CPU ms per batch)':<28}" + "".join(f"{title:>12}" for title in titles))
    for bots_per_role in (32, 100):
        with create_temp_directory() as directory, start_cluster(directory) as cluster:
            path = write_files(directory, make_trivial_files(bots_per_role, 32, 10))
            command = [*CLI_COMMAND, "tournament", path, "--data", "data"]
            command += ["--cluster", cluster.address]
            scheduler = psutil.Process(cluster.scheduler.pid)
            machine_start, scheduler_start = (
                get_machine_cpu_seconds(),
                sum(scheduler.cpu_times()[:2]),
            )
            with start_process(command, cwd=directory, stdout=subprocess.DEVNULL) as process:
                _, exit_status, usage = os.wait4(process.pid, 0)
            assert exit_status == 0
            scheduler_seconds = sum(scheduler.cpu_times()[:2]) - scheduler_start
            coordinator_seconds = usage.ru_utime + usage.ru_stime
            # No process accounts for the CPU time of sandboxed bots, so subtract from the total.
            total_seconds = get_machine_cpu_seconds() - machine_start
            worker_seconds = total_seconds - scheduler_seconds - coordinator_seconds
            stored_bytes = sum(file.stat().st_size for file in (directory / "data").glob("games.*"))
        batch_count = bots_per_role**2
        totals = worker_seconds * 1e3, scheduler_seconds * 1e3, coordinator_seconds * 1e3
        costs = "".join(f"{total / batch_count:>12.1f}" for total in (*totals, stored_bytes / 1e3))
        print(f"{batch_count:<28,}{costs}{usage.ru_maxrss / 1024:>12.0f}")


SECTIONS = {
    "axelrod": compare_with_axelrod,
    "workers": compare_worker_counts,
    "cluster": compare_cluster_with_local,
    "batch-costs": measure_batch_costs,
}

if __name__ == "__main__":
    run_sections(SECTIONS)
