"""The solver in a new process: its commands, its imports and Ctrl-C."""

import json
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest
from helpers.support import CLI_COMMAND, EXAMPLES, run_cli, run_cli_json, start_process, wait_until

from mistakebound import api

INTRACTABLE_SPEC = "random:60000,1000,0.3,1"


def test_small_classes_do_not_import_numba():
    script = """
import sys
from mistakebound import api
assert api.solve("intervals:64").ldim == 10
assert api.solve("rectangles:8,8").ldim == 9
assert api.play("minimax", "optimal", "rectangles:6,6").rows()[0]["learner_slip"] == 0
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_an_exhausted_budget_gives_bounds():
    result = run_cli_json("solve", INTRACTABLE_SPEC, "--budget", "0.5", "--vc")
    assert result["ldim"] is None
    assert 1 <= result["ldim_lower"] < result["ldim_upper"] <= 15
    assert result["vc_lower"] <= result["vc_upper"] <= result["ldim_upper"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ctrl_c_gives_bounds():
    with start_process(
        [*CLI_COMMAND, "solve", INTRACTABLE_SPEC, "--budget", "1000", "--json"]
    ) as process:
        maps = f"/proc/{process.pid}/maps"
        wait_until(lambda: "llvmlite" in open(maps).read())  # noqa: PTH123, SIM115
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 0
    assert result["ldim_lower"] < result["ldim_upper"]


def test_the_commands_write_draw_and_verify(tmp_path):
    file = tmp_path / "tree.json"
    assert (
        run_cli_json("solve", f"thresholds:{2**52}", "--rounds", 5, "--tree", file)["tree_depth"]
        == 5
    )
    assert "at least 5" in run_cli("verify", file).stdout
    file.write_text(json.dumps(json.loads(file.read_text()) | {"depth": 6}))
    assert "its depth is 5, not 6" in run_cli("verify", file, status=2).stderr
    file.write_text(json.dumps({"class": "evil.py", "depth": 0, "tree": {}}))
    assert "give your copy" in run_cli("verify", file, status=2).stderr
    assert "2^52 leaves" in run_cli("solve", f"thresholds:{2**52}", "--tree", file, status=2).stderr

    run_cli("solve", "intervals:9", "--tree", tmp_path / "tree.svg")
    texts = [node.text or "" for node in ElementTree.parse(tmp_path / "tree.svg").iter()]
    assert sum(text.startswith("h = ") for text in texts) == 2**5


def test_the_command_reads_samples_and_points_of_both_kinds():
    result = run_cli_json("solve", f"thresholds:{2**40}", "--after", "3:1, 9:0", "--point", "4")
    assert (result["ldim"], result["significant"], result["forced"]) == (2, False, 1)
    assert result["sides"] == [0, 2]
    result = run_cli_json(
        "solve", "rectangles:3,3", "--after", "[0,0]:1 [2,2]:1", "--point", "[1,1]"
    )
    assert (result["ldim"], result["anytime_significant"], result["forced"]) == (0, True, 1)
    assert (
        "should be written as"
        in run_cli("solve", "thresholds:7", "--after", "3,1", status=2).stderr
    )


@pytest.mark.parametrize(
    "spec",
    [
        "thresholds:100", "intervals:64", "sparse:1000000,4", "parities:6", "conjunctions:12",
        "rectangles:6,6", "halfplanes:4,4", "experts:20", "singletons:1",
        str(EXAMPLES / "unions.py"),
    ],
)  # fmt: skip
def test_a_written_tree_is_as_deep_as_the_dimension_and_verifies(spec, tmp_path):
    solved = api.solve(spec, tree=tmp_path / "tree.json")
    assert api.verify(tmp_path / "tree.json", spec)["depth"] == solved.ldim == solved.tree_depth
