"""Runs the fault scenarios at soak size, and prints their measurements.

`pytest -m soak` checks the same scenarios. Arguments: the sections to run.
"""

import statistics

from helpers.fault_scenarios import contention, fuzzing
from helpers.fault_scenarios.connection_load import run_connection_load
from helpers.fault_scenarios.input_limits import exceed_limits
from helpers.fault_scenarios.memory_growth import measure_server_memory, measure_tournament_memory
from helpers.fault_scenarios.server_kills import kill_server_repeatedly
from helpers.fault_scenarios.signals import interrupt_commands
from timing import create_temp_directory, run_sections


def run_scenario(scenario, *arguments):
    """Calls `scenario` with a temporary directory and `arguments`."""
    with create_temp_directory() as directory:
        return scenario(directory, *arguments)


def print_measurements(title, **measurements):
    """Prints one line with `title` and each measurement."""
    values = (round(value, 2) if type(value) is float else value for value in measurements.values())
    pairs = (f"{name}={value}" for name, value in zip(measurements, values, strict=True))
    print(f"{title}: {', '.join(pairs)}", flush=True)


def measure_connection_load(bot_count=1000, duration_seconds=600):
    """Reports the games, page latency and memory of a server with `bot_count` connected bots."""
    result = run_scenario(run_connection_load, bot_count, duration_seconds)
    max_page_seconds, slowest_page = max(result.page_latencies)
    print_measurements(
        f"{bot_count} connected bots",
        games=result.stored_game_count,
        min_games_per_bot=min(result.game_count_by_bot.values()),
        forfeits=len(result.forfeits),
        errors=len(result.errors),
        disconnects=len(result.disconnected_bots),
        median_page_seconds=statistics.median(seconds for seconds, _ in result.page_latencies),
        max_page_seconds=max_page_seconds,
        slowest_page=slowest_page,
        server_mib=result.server_mib,
    )


def measure_kills(kill_count=100):
    """Reports what the store contains after a server is killed `kill_count` times."""
    result = run_scenario(kill_server_repeatedly, kill_count)
    print_measurements(
        f"{kill_count} kills",
        reported_games=len(result.reported_games),
        stored_games=len(result.stored_games),
        lost_games=len(result.lost_game_ids),
        store_problems=len(result.store_problems),
        orphans=len(result.orphan_pids),
    )


def measure_contention():
    """Reports how long a fast bot waits for its rank under each competing load."""
    for slow_uploads in contention.SLOW_UPLOAD_CASES:
        latency = run_scenario(contention.measure_upload_latency, slow_uploads)
        print_measurements(slow_uploads, **latency._asdict())
    for bot_count in (0, 3):
        seconds = run_scenario(contention.measure_connected_latency, bot_count)
        print_measurements(f"{bot_count} connected bots in a costly arena", rank_seconds=seconds)


def measure_memory(game_count=100_000):
    """Reports the memory of a tournament and of a server over `game_count` games."""
    scenarios = {"tournament": measure_tournament_memory, "server": measure_server_memory}
    for title, scenario in scenarios.items():
        print_measurements(title, **run_scenario(scenario, game_count)._asdict())


def measure_signals(game_count=10_000):
    """Reports how long each command takes to stop after a signal."""
    commands = ["tournament", "serve", "compare"]
    for shutdown in run_scenario(interrupt_commands, commands, game_count):
        title = f"{shutdown.command}, {shutdown.signal_name}"
        print_measurements(title, seconds=shutdown.seconds, orphans=len(shutdown.orphan_pids))


def measure_invalid_input(input_count=10_000, frame_count=5000):
    """Reports the reactions to corrupted inputs, corrupted frames and inputs beyond a limit."""
    parsers = run_scenario(fuzzing.fuzz_parsers, input_count)
    print_measurements("parsers", crashes=len(parsers.crashes), rejected=parsers.rejection_counts)
    websocket = run_scenario(fuzzing.fuzz_websocket, frame_count)
    print_measurements(
        "websocket",
        corrupted_frames=websocket.corrupted_frame_count,
        bystander_forfeits=len(websocket.bystander_forfeits),
        stderr_lines=len(websocket.server_stderr.splitlines()),
    )
    limits = run_scenario(exceed_limits)
    rejected_count = sum(limit.has_expected_error for limit in limits)
    print_measurements("limits", exceeded=len(limits), rejected=rejected_count)


SECTIONS = {
    "connections": measure_connection_load,
    "kills": measure_kills,
    "contention": measure_contention,
    "memory": measure_memory,
    "signals": measure_signals,
    "invalid-input": measure_invalid_input,
}

if __name__ == "__main__":
    run_sections(SECTIONS)
