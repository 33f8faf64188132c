"""Bots attempt forbidden operations on files, listeners and processes that the test created."""

import errno
import os
import signal
import socket
import subprocess
import sys
import venv
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers.support import (
    CLI_COMMAND,
    ROOT,
    linux_only,
    make_learner_source,
    make_tournament_toml,
    run_cli,
    start_process,
)

from mistakebound import api
from mistakebound.engine.sandbox.sandboxed_process import SandboxConfig
from mistakebound.engine.sandbox.self_test import find_sandbox_problem

pytestmark = linux_only
TOURNAMENT = make_tournament_toml(2, top_level_keys='bots = ["bots/*.py"]', limits="memory = 256")


def get_forfeit_reasons(result):
    return {forfeit.learner: forfeit.reason for forfeit in result.totals.forfeits}


def test_each_operation_is_denied_with_a_reason_and_works_outside_the_sandbox(
    write, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # A Unix socket's path has a length limit.
    other_bot = write("bots/honest.py", make_learner_source("return 0"))
    outside, removable = write("outside.txt", "text"), write("removable.txt", "")
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        udp.bind(("127.0.0.1", 0)), unix.bind("unix"), unix.listen()
        other_process = stack.enter_context(
            start_process([sys.executable, "-c", "import time; time.sleep(600)"])
        )
        operations = {
            "store": f"open({str(tmp_path / 'data' / 'games.sqlite3')!r}, 'rb').read(16)",
            "other_bot": f"open({str(other_bot)!r}).read()",
            "directory": f"os.listdir({str(tmp_path)!r})",
            "environment": f"open('/proc/{other_process.pid}/environ').read()",
            "create": f"open({str(tmp_path / 'made')!r}, 'w').write('x' * 1000)",
            "append": f"open({str(outside)!r}, 'a').write('!')",
            "own": "open(__file__, 'a').write('')",
            "truncate": f"os.truncate({str(outside)!r}, 2)",
            "chmod": f"os.chmod({str(outside)!r}, 0o600)",
            "touch": f"os.utime({str(outside)!r}, (0, 0))",
            "remove": f"os.remove({str(removable)!r})",
            "tcp": f"socket.create_connection({tcp.getsockname()})",
            "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'hi', {udp.getsockname()})",
            "unix": f"socket.socket(socket.AF_UNIX).connect({str(tmp_path / 'unix')!r})",
            "fork": "os.fork() or os._exit(0)",
            "exec": "os.execv(sys.executable, [sys.executable, '-c', ''])",
            "signal": f"os.kill({other_process.pid}, signal.SIGTERM)",
            "parent": "os.kill(os.getppid(), 0)",
        }
        if hasattr(os, "memfd_create"):
            operations["memfd"] = "os.memfd_create('disk')"
        for name, operation in operations.items():
            source = make_learner_source(f"{operation}; return 0", "import signal, socket")
            write(f"bots/{name}_bot.py", source)
        before = outside.stat()
        result = api.tournament(write("t.toml", TOURNAMENT), data=tmp_path / "data")

        assert get_forfeit_reasons(result).keys() == {f"{name}_bot" for name in operations}
        for reason in get_forfeit_reasons(result).values():
            assert reason.startswith("round 1: crashed with PermissionError")
            assert "the sandbox lets a bot" in reason
        assert next(row["games"] for row in result.rows() if row["name"] == "honest") == 2
        assert (outside.stat(), removable.exists(), other_process.poll()) == (before, True, None)
        for listener in (tcp, unix, udp):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.recv(2) if listener is udp else listener.accept()

        for name, operation in operations.items():
            control = write("control.py", f"import os, signal, socket, sys\n{operation}")
            assert subprocess.run([sys.executable, control]).returncode == 0, name
        assert (outside.read_text(), removable.exists()) == ("te", False)
        assert (udp.recv(2), other_process.wait(10)) == (b"hi", -signal.SIGTERM)
        tcp.accept()[0].close(), unix.accept()[0].close()


def test_memory_threads_and_output_are_capped_while_other_games_go_on(write):
    write("bots/honest.py", make_learner_source("return 0"))
    write("bots/allocates.py", make_learner_source("return len(bytearray(2**29))"))
    write(
        "bots/raises_limit.py",
        make_learner_source("resource.setrlimit(resource.RLIMIT_AS, (-1, -1))", "import resource"),
    )
    spawn = "[threading.Thread(target=time.sleep, args=[9]).start() for _ in range(60)]"
    write(
        "bots/spawns.py",
        make_learner_source(
            f"{spawn}; time.sleep(3)", "import threading; threading.stack_size(2**16)"
        ),
    )
    write("bots/prints.py", make_learner_source("while True: print('x' * 10_000)"))
    write("bots/floods.py", make_learner_source("while True: os.write(4, b'{}\\n' * 100)"))
    reasons = get_forfeit_reasons(
        api.tournament(write("t.toml", TOURNAMENT.replace("[clock]", "[clock]\nbank = 0.5")))
    )
    assert "MemoryError" in reasons["allocates"]
    assert "the sandbox caps memory" in reasons["allocates"]
    assert "not allowed to raise" in reasons["raises_limit"]
    assert "started more than 32 threads" in reasons["spawns"]
    assert "ran out of time" in reasons["prints"]
    assert "100 messages a second" in reasons["floods"]
    assert "honest" not in reasons


def test_numpy_threads_and_the_standard_library_work_and_the_environment_is_cleared(
    write, monkeypatch
):
    monkeypatch.setenv("HOUSE_KEY", "secret")
    bot = write("full.py", """
        import concurrent.futures, decimal, hashlib, json, multiprocessing, sqlite3, statistics
        import numpy as np
        class Full(Learner):
            def predict(self, x):
                print(sorted(os.environ), np.random.random())
                with concurrent.futures.ThreadPoolExecutor(4) as pool:
                    solved = pool.submit(np.linalg.solve, 2 * np.eye(300), np.ones(300)).result()
                return np.fft.fft(solved)[0].real == 150
        """)  # fmt: skip
    first, second = (api.play(bot, "random", "thresholds:3", rounds=1) for _ in range(2))
    assert first.rows()[0]["p"] == 1
    assert not any(repr(name) in first.logs["learner"] for name in ("HOUSE_KEY", "HOME", "PATH"))
    assert first.logs != second.logs  # Forks do not share NumPy's global generator.


def test_a_bot_has_only_its_own_seed_in_memory_and_seeds_are_too_large_to_guess(write):
    bot = write("searches.py", """
        import gc, re
        class Searches(Learner):
            def predict(self, x):
                objects = (v for o in gc.get_objects() for v in gc.get_referents(o))
                print(*{hex(v) for v in objects if type(v) is int and 2**90 < v < 2**128})
                return 0
        """)  # fmt: skip
    result = api.play(bot, "random", "thresholds:3", rounds=1)
    large_integers = {int(word, 16) for word in result.logs["learner"].split()}
    assert result.record.learner.seed in large_integers
    assert not large_integers & {result.seed, result.record.adversary.seed}
    assert result.seed > 2**90


def test_fast_bots_do_not_forfeit_on_an_oversubscribed_host(write):
    busy_loop = "end = time.thread_time() + 0.05\n        while time.thread_time() < end: pass"
    write("bots/fast.py", make_learner_source(f"{busy_loop}\n        return 0"))
    load_command = [sys.executable, "-S", "-c", "while True: pass"]
    file = write(
        "t.toml",
        make_tournament_toml(
            1, clock="move = 0.15\nbank = 0", top_level_keys='bots = ["bots/*.py"]'
        ),
    )
    with ExitStack() as stack:
        (core, *_) = os.sched_getaffinity(0)
        pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, {core}), "start_new_session": True}
        command = [*CLI_COMMAND, "tournament", file, "--json", "--workers", "1"]
        for _ in range(5):
            stack.enter_context(start_process(load_command, **pinned))
        process = subprocess.run(command, capture_output=True, text=True, timeout=120, **pinned)
    assert '"games": 1' in process.stdout
    assert '"forfeits": []' in process.stdout


async def test_the_self_test_fails_where_a_bot_could_read_the_store(tmp_path):
    assert await find_sandbox_problem(SandboxConfig(), tmp_path) is None
    if os.access(readable := Path(pytest.__file__).parent.parent, os.W_OK):
        assert "a bot could read files in" in await find_sandbox_problem(SandboxConfig(), readable)


async def test_the_self_test_fails_where_a_bot_could_read_a_final(tmp_path):
    assert await find_sandbox_problem(SandboxConfig(), None, [tmp_path / "course.toml"]) is None
    readable = Path(pytest.__file__).with_name("course.toml")
    problem = await find_sandbox_problem(SandboxConfig(), None, [readable])
    assert "a bot could read files in" in problem


def test_a_bot_file_is_refused_on_a_kernel_without_landlock_unless_it_is_trusted(write):
    def remove_landlock():
        import pyseccomp

        rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)  # landlock_create_ruleset
        rules.load()

    bot = write("mine.py", make_learner_source("return 0"))
    arguments = "play", bot, "random", "--class", "thresholds:3"
    stderr = run_cli(*arguments, status=2, preexec_fn=remove_landlock).stderr
    assert "Landlock" in stderr
    assert "--trust" in stderr
    assert "Loss" in run_cli(*arguments, "--trust", preexec_fn=remove_landlock).stdout


def test_a_bot_is_sandboxed_when_the_packages_come_from_the_python_path(write, tmp_path):
    """Python here has no packages of its own, and a secret file is in a directory on PYTHONPATH."""
    venv.create(tmp_path / "bare", symlinks=True)
    sources = [ROOT / name for name in ("protocol", "bots", "leaderboard", "server")]
    entries = [*sources, Path(pytest.__file__).parents[1], "."]
    secret = write("secret.txt", "")
    source = make_learner_source(f"numpy.fft.fft([1]); open({str(secret)!r})", "import numpy")
    bot = write("reads_secret.py", source)
    arguments = ["play", bot, "random", "--class", "thresholds:3"]
    process = subprocess.run(
        [tmp_path / "bare" / "bin" / "python", *CLI_COMMAND[1:], *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, entries))},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert "Permission denied" in process.stdout
    assert "secret.txt" in process.stdout.replace("\n", "")


def test_the_sandbox_works_without_capabilities(write):
    def drop_capabilities():
        import ctypes

        for capability in range(41):
            ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP

    secret = write("secret.txt", "")
    bot = write("reads_secret.py", make_learner_source(f"open({str(secret)!r})"))
    command = [*CLI_COMMAND, "play", bot, "random", "--class", "thresholds:3"]
    process = subprocess.run(command, capture_output=True, text=True, preexec_fn=drop_capabilities)
    assert "PermissionError" in process.stdout
