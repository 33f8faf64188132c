"""Command lines and child processes on Windows, simulated by setting sys.platform."""

import os
import subprocess
import sys
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mistakebound.bots.client.pipes import build_child_environment
from mistakebound.bots.loading.command_lines import join_command, split_command
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.common.errors import BadInput


def test_an_exec_command_loses_its_quotes_and_keeps_its_backslashes():
    with patch("sys.platform", "win32"):
        spec = parse_bot_spec(r'''exec:"C:\Program Files\node.exe" C:\O'Neil\bot.js --name="a b"''')
        with pytest.raises(BadInput, match="No closing quotation"):
            parse_bot_spec('exec:node "bot.js')
    assert spec.command == (r"C:\Program Files\node.exe", r"C:\O'Neil\bot.js", "--name=a b")


@pytest.mark.parametrize("platform", ["win32", "linux"])
@given(st.lists(st.text("a \t\\\"'", max_size=6), max_size=3))
def test_split_command_inverts_join_command(platform, arguments):
    with patch("sys.platform", platform):
        assert split_command(join_command(arguments)) == arguments


CHILD = """
import sys, time, types
from mistakebound.bots.client.parent_monitor import exit_with_parent

sys.platform = "win32"
sys.modules["_winapi"] = types.SimpleNamespace(
    SYNCHRONIZE=0,
    INFINITE=0,
    OpenProcess=lambda access, inherit, pid: pid,
    WaitForSingleObject=lambda handle, timeout: print(handle, flush=True),
)
exit_with_parent()
time.sleep(60)
"""


def test_a_child_waits_on_the_process_that_started_its_launcher():
    launcher = "import subprocess, sys; sys.exit(subprocess.call([sys.executable, *sys.argv[1:]]))"
    command = [sys.executable, "-c", launcher, "-c", CHILD]
    child = subprocess.run(command, env=build_child_environment(), capture_output=True, timeout=30)
    assert (child.returncode, int(child.stdout)) == (1, os.getpid())
