"""Checks the results of the fault scenarios. `pytest -m soak` runs them at full size."""

import sys

import pytest

if sys.platform != "linux":
    pytest.skip("needs Linux", allow_module_level=True)

from helpers.fault_scenarios.common import DATA_DIRECTORY, find_store_problems
from helpers.fault_scenarios.connection_load import run_connection_load
from helpers.fault_scenarios.contention import (
    SLOW_UPLOAD_CASES,
    measure_connected_latency,
    measure_upload_latency,
)
from helpers.fault_scenarios.fuzzing import fuzz_parsers, fuzz_websocket
from helpers.fault_scenarios.input_limits import exceed_limits
from helpers.fault_scenarios.memory_growth import measure_server_memory, measure_tournament_memory
from helpers.fault_scenarios.server_kills import kill_server_repeatedly
from helpers.fault_scenarios.signals import TOURNAMENT_ARGUMENTS, interrupt_commands
from helpers.support import run_cli_json


def soak_param(*values):
    return pytest.param(*values, marks=pytest.mark.soak)


@pytest.mark.parametrize(("bot_count", "duration_seconds"), [(60, 1), soak_param(1000, 600)])
def test_many_connected_bots_play_without_errors_while_pages_are_served(
    tmp_path, bot_count, duration_seconds
):
    result = run_connection_load(tmp_path, bot_count, duration_seconds)
    assert result.errors == []
    assert result.forfeits == []
    assert result.disconnected_bots == set()
    assert len(result.game_count_by_bot) == bot_count


@pytest.mark.parametrize(("kill_count", "seed"), [(2, 1), soak_param(100, 0)])
def test_a_killed_server_stores_every_reported_game_exactly_once(tmp_path, kill_count, seed):
    result = kill_server_repeatedly(tmp_path, kill_count, seed)
    assert result.reported_games
    assert result.lost_game_ids == []
    assert list(result.stored_games) == list(range(1, len(result.stored_games) + 1))
    assert len(result.reported_upload_names) == kill_count
    assert result.stored_upload_names == result.reported_upload_names
    assert result.store_problems == []
    assert result.orphan_pids == []


@pytest.mark.parametrize(
    ("measure_memory", "game_count"),
    [
        (measure_tournament_memory, 8000),
        soak_param(measure_tournament_memory, 100_000),
        soak_param(measure_server_memory, 100_000),
    ],
)
def test_memory_does_not_grow_with_the_number_of_games(tmp_path, measure_memory, game_count):
    usage = measure_memory(tmp_path, game_count)
    assert usage.final_mib < 1.15 * usage.early_mib


@pytest.mark.parametrize(
    ("commands", "game_count"),
    [(["serve", "compare"], 3000), soak_param(["tournament", "serve", "compare"], 10_000)],
)
def test_a_signal_stops_a_command_without_errors_or_orphans(tmp_path, commands, game_count):
    shutdowns = interrupt_commands(tmp_path, commands, game_count)
    assert len(shutdowns) == 2 * len(commands)
    assert [shutdown for shutdown in shutdowns if shutdown.stderr or shutdown.orphan_pids] == []
    if "tournament" in commands:
        resumed = run_cli_json(*TOURNAMENT_ARGUMENTS, "--data", DATA_DIRECTORY, cwd=tmp_path)
        assert resumed == run_cli_json(*TOURNAMENT_ARGUMENTS, cwd=tmp_path)
    assert find_store_problems(tmp_path / DATA_DIRECTORY) == []


@pytest.mark.parametrize("input_count", [150, soak_param(10_000)])
def test_parsers_accept_corrupted_input_or_raise_bad_input(tmp_path, input_count):
    result = fuzz_parsers(tmp_path, input_count)
    assert not result.crashes, result.crashes[0]
    # parse_frame returns its errors, and raises none.
    assert [name for name, count in result.rejection_counts.items() if not count] in ([], ["frame"])


@pytest.mark.parametrize("frame_count", [150, soak_param(5000)])
def test_corrupted_frames_do_not_affect_other_games(tmp_path, frame_count):
    result = fuzz_websocket(tmp_path, frame_count)
    assert result.corrupted_frame_count >= frame_count
    assert result.bystander_forfeits == []
    assert result.server_stderr == ""


def test_input_beyond_a_limit_is_rejected_within_bounded_memory_and_time(tmp_path):
    results = exceed_limits(tmp_path)
    assert len(results) > 50
    assert [result for result in results if not result.has_expected_error] == []


@pytest.mark.soak
@pytest.mark.parametrize("slow_uploads", SLOW_UPLOAD_CASES, ids=str)
def test_a_fast_upload_is_accepted_and_ranked_despite_slow_uploads(tmp_path, slow_uploads):
    assert measure_upload_latency(tmp_path, slow_uploads).status == "accepted"


@pytest.mark.soak
def test_a_connected_bot_is_ranked_while_others_play_a_costly_arena(tmp_path):
    assert measure_connected_latency(tmp_path, heavy_bot_count=3) < 600
