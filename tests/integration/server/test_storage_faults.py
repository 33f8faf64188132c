"""When the store cannot be used, a command reports one clear error and loses no data."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

if sys.platform != "linux":
    pytest.skip("needs Linux", allow_module_level=True)

import resource

from helpers.fault_scenarios.common import DATA_DIRECTORY, count_stored_games, find_store_problems
from helpers.support import (
    add_bot_imports,
    make_learner_source,
    make_tournament_toml,
    run_cli,
    run_cli_json,
    start_server,
    wait_until,
)


def get_error_line(*arguments, **options):
    (line,) = run_cli(*arguments, status=2, **options).stderr.splitlines()
    return line


def assert_is_disk_error(line):
    assert "cannot use the store" in line
    assert "disk" in line


def assert_resumes_with_the_same_result(command, data_directory):
    assert run_cli_json(*command, "--data", data_directory) == run_cli_json(*command)
    assert find_store_problems(data_directory) == []
    assert count_stored_games(data_directory) == 1800


@pytest.fixture
def tournament_command(tmp_path):
    house = '"soa", "halving", "consistent", "optimal", "random", "bisect"'
    (tmp_path / "tournament.toml").write_text(make_tournament_toml(200, house))
    return ["tournament", tmp_path / "tournament.toml", "--seed", 1, "--workers", 1]


def test_a_tournament_reports_a_file_size_limit_and_resumes(tmp_path, tournament_command):
    """The limit simulates a full disk without the privilege to mount one."""

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    data_directory = tmp_path / "data"
    line = get_error_line(*tournament_command, "--data", data_directory, preexec_fn=limit_file_size)
    assert_is_disk_error(line)
    assert_resumes_with_the_same_result(tournament_command, data_directory)


@pytest.mark.soak
def test_a_tournament_reports_a_full_disk_and_resumes(tmp_path, tournament_command):
    mount_point, data_directory = tmp_path / "disk", tmp_path / "disk" / "data"
    mount_point.mkdir()
    mount_command = ["mount", "-t", "tmpfs", "tmpfs", mount_point, "-o"]
    if subprocess.run([*mount_command, "size=300k"], capture_output=True).returncode:
        pytest.skip("needs the privilege to mount a tmpfs")
    try:
        assert_is_disk_error(get_error_line(*tournament_command, "--data", data_directory))
        subprocess.run([*mount_command, "remount,size=9m"], check=True)
        assert_resumes_with_the_same_result(tournament_command, data_directory)
    finally:
        subprocess.run(["umount", mount_point])


def test_a_server_reports_a_full_disk_and_recovers(tmp_path):
    source = add_bot_imports(make_learner_source("return 1")).encode()
    with start_server(tmp_path, make_tournament_toml(), stderr=subprocess.PIPE) as server:
        first_upload = server.submit(make_learner_source("return 0"))
        games = wait_until(server.list_games)
        pid = server.process.pid
        hard_limit = resource.prlimit(pid, resource.RLIMIT_FSIZE)[1]

        resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, hard_limit))
        assert server.get_error_response("/v1/submissions?file=b.py", body=source)[0] == 503
        assert_is_disk_error(server.process.stderr.readline())
        assert "mine" in server.get("/leaderboards/all")

        resource.prlimit(pid, resource.RLIMIT_FSIZE, (hard_limit, hard_limit))
        assert server.submit(source, file="b.py")["id"] == first_upload["id"] + 1
        assert server.list_games()[-1:] == games
    assert find_store_problems(tmp_path / DATA_DIRECTORY) == []


def test_serve_rejects_a_store_that_is_in_use_locked_or_newer(tmp_path):
    def get_serve_error():
        return get_error_line("serve", "served.toml", "--port", 0, cwd=tmp_path)

    data_directory = tmp_path / DATA_DIRECTORY
    with start_server(tmp_path, make_tournament_toml(house='"soa", "optimal"')) as server:
        games = wait_until(server.list_games)
        assert "another server" in get_serve_error()
        assert server.list_games() == games

    connection = sqlite3.connect(data_directory / "games.sqlite3", isolation_level=None)
    with closing(connection) as database:
        database.execute("BEGIN EXCLUSIVE")
        assert "locked" in get_serve_error()
        database.execute("ROLLBACK")

        (version,) = database.execute("PRAGMA user_version").fetchone()
        database.execute(f"PRAGMA user_version = {version + 1}")
        assert "newer" in get_serve_error()
        database.execute(f"PRAGMA user_version = {version}")
    assert find_store_problems(data_directory) == []
    assert count_stored_games(data_directory) == len(games)
