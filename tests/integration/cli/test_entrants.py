"""An entrant's commands, from a new file to a ranked bot."""

import shlex
import socket
import threading
from contextlib import suppress

import pytest
from helpers.support import (
    CLI_COMMAND,
    linux_only,
    make_learner_source,
    make_tournament_toml,
    requires_program,
    run_cli,
    run_cli_json,
    start_process,
    start_server,
    wait_until,
)

from mistakebound import api

ARENAS = make_tournament_toml(house='"optimal", "soa", "hedge", "coin"') + (
    '[[arenas]]\nclass = "intervals:4"\nagnostic = true\npredictions = "hidden"\nrounds = 5'
)


@pytest.mark.parametrize("role", ["learner", "adversary"])
@pytest.mark.parametrize(
    "file", ["mine.py", pytest.param("mine.js", marks=requires_program("node"))]
)
def test_a_new_bot_passes_its_check(write, tmp_path, role, file):
    bot = run_cli_json("new", file, "--role", role, cwd=tmp_path)["bot"]
    result = run_cli_json("check", bot, "--tournament", write("t.toml", ARENAS), cwd=tmp_path)
    assert (result["passed"], result["role"], result["skipped"]) == (True, role, [])
    assert "exists" in run_cli("new", file, cwd=tmp_path, status=2).stderr


def test_check_gives_a_command_that_shows_the_failure_again(write):
    bot = write("mine.py", make_learner_source("return 7 if self.rng.random() < 0.9 else 8"))
    output = run_cli("check", bot, "--tournament", write("t.toml", ARENAS), status=1).stdout
    replay_output = run_cli(
        *shlex.split(output.partition("again: mistakebound ")[2].splitlines()[0])
    ).stdout
    assert replay_output.partition("forfeits in ")[2].splitlines()[0] in output
    assert "the prediction is" in replay_output


@linux_only
def test_with_no_account_a_directory_is_checked_submitted_watched_and_its_logs_read(
    write, tmp_path
):
    write("table.csv", "0,0\n0,1\n1,1")
    write("mine/bot.py", make_learner_source("import own; print('\\x1b[2Jhello'); return own.P"))
    write("mine/own.py", "P = 1")
    with start_server(
        tmp_path, make_tournament_toml() + '[[arenas]]\nclass = "table.csv"'
    ) as server:
        options = {"cwd": tmp_path}
        assert (
            len(run_cli_json("check", "mine", "--tournament", server.url, **options)["games"]) == 2
        )
        with start_process([*CLI_COMMAND, "watch", server.url]) as watch:
            watch.stdout.readline()
            assert (
                f"{server.url}/bots/guest/mine"
                in run_cli("submit", "mine", server.url, **options).stdout
            )
            wait_until(lambda: "guest/mine against optimal" in watch.stdout.readline())
        assert "\\x1b[2Jhello" in run_cli("logs", "mine", server.url).stdout
        assert (
            "only Python can be uploaded"
            in run_cli("submit", "exec:node x", server.url, status=2).stderr
        )


@requires_program("node")
def test_a_program_is_audited_and_connects(tmp_path):
    bot = run_cli_json("new", tmp_path / "mine.js")["bot"]
    python_result = api.audit(
        run_cli_json("new", tmp_path / "twin.py")["bot"], "thresholds:3", rounds=4
    )
    assert api.audit(bot, "thresholds:3", rounds=4).worst == python_result.worst == 3
    with start_server(tmp_path, make_tournament_toml(3)) as server, server.connect(bot):
        assert [game["forfeit"] for game in wait_until(server.list_games)] == [None] * 3


def test_a_client_cut_off_in_ten_games_resumes_them_all_with_no_move_doubled(write, tmp_path):
    predict_source = (
        "self.n = getattr(self, 'n', 0) + 1; time.sleep(0.01); return self.n == self.game.round"
    )
    remaining_frames = []

    def run_relay(listener, port):
        """Drops each of its first connections after a few frames."""

        def forward_frames(source, target, frame_count):
            with suppress(OSError):
                while (frame_count := frame_count - 1) and (data := source.recv(2**16)):
                    target.sendall(data)
                remaining_frames.append(frame_count)
                source.shutdown(socket.SHUT_RDWR), target.shutdown(socket.SHUT_RDWR)

        with suppress(OSError):
            while True:
                client, upstream = (
                    listener.accept()[0],
                    socket.create_connection(("127.0.0.1", port)),
                )
                for job in (
                    (client, upstream, 7 if remaining_frames.count(0) < 2 else -1),
                    (upstream, client, -1),
                ):
                    threading.Thread(target=forward_frames, args=job, daemon=True).start()

    with (
        start_server(tmp_path, make_tournament_toml(10)) as server,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        threading.Thread(target=run_relay, args=(listener, server.port), daemon=True).start()
        url = f"127.0.0.1:{listener.getsockname()[1]}"
        with start_process(
            [*CLI_COMMAND, "connect", write("mine.py", make_learner_source(predict_source)), url]
        ):
            games = [
                server.get(f"/v1/games/{game['id']}") for game in wait_until(server.list_games)
            ]
    assert remaining_frames.count(0) == 2
    assert [[row["p"] for row in game["rounds"]] for game in games] == [[1] * 4] * 10
