"""What a sandboxed bot can and cannot access with house_code = false."""

import compileall
import json
import os
import shutil
import subprocess
import sys
from importlib.util import cache_from_source, find_spec

import grimp
import pytest
from helpers.support import ROOT, linux_only, make_arena, make_learner_source

from mistakebound import api
from mistakebound.bots.loading.house import find_house_modules
from mistakebound.bots.loading.specs import parse_bot_spec
from mistakebound.classes import closed_forms
from mistakebound.engine.batches import Batch, play_batch
from mistakebound.engine.bot_inspection import inspect_bot
from mistakebound.engine.sandbox.landlock import is_house_module
from mistakebound.engine.sandbox.sandboxed_process import SandboxConfig
from mistakebound.game.rules import Clock

pytestmark = linux_only
TOURNAMENT = """
house_code = {}
bots = ["bots/*.py"]
house = ["optimal"]
repetitions = 1
max_batches = 1
best_response_steps = 0
[[arenas]]
class = "intervals:9"
rounds = 4
predictions = "probability"
"""
FIND_IN_MODULES = "[m for m in sys.modules.values() if hasattr(m, {!r})][0]"
DENIED_STATEMENTS = {
    "space_ldim": "self.game.version_space.split(x)[0].ldim()",
    "vc": "self.game.hypothesis_class.vc",
    "ldim_floor": "self.game.hypothesis_class.ldim_floor",
    "strategy": "from mistakebound.bots.strategies.weights import compute_exponential_weights",
    "source": f"open({closed_forms.__file__!r})",
    "bytecode": f"open({cache_from_source(closed_forms.__file__)!r})",
    "position": "self.game.position",
    "preloaded": FIND_IN_MODULES.format("compute_ldim"),
    "preloaded_solver": "[m for m in sys.modules if m.startswith('mistakebound.solver')][0]",
    "reexported": FIND_IN_MODULES.format("compute_exponential_weights"),
}
OWN_HALVING = """
class Mine(Learner):
    def predict(self, x):
        space = self.game.version_space
        assert space.count() == 1 or len(space.labels(space.splitter())) == 2
        zeros, ones = space.split(x)
        return ones.count() >= zeros.count()
"""
OWN_HEDGE = """
import numpy as np
class Mine(Aggregator):
    def weights(self):
        self.game.tally.erm(), self.game.hypothesis_class.table(), self.game.legal_labels(0)
        return np.exp(-self.game.losses)
"""


@pytest.mark.parametrize("house_code", [True, False])
def test_house_code_is_denied_and_the_documented_sdk_is_not(write, house_code):
    compileall.compile_file(closed_forms.__file__, quiet=1)
    for name, statement in DENIED_STATEMENTS.items():
        write(f"bots/{name}.py", make_learner_source(f"{statement}; return 0"))
    write("bots/own_halving.py", OWN_HALVING)
    write("bots/own_hedge.py", OWN_HEDGE)
    result = api.tournament(write("t.toml", TOURNAMENT.format(json.dumps(house_code))), workers=1)
    assert result.totals.game_count == len(DENIED_STATEMENTS) + 2
    reasons = {forfeit.learner: forfeit.reason for forfeit in result.totals.forfeits}
    assert reasons.keys() == (set() if house_code else DENIED_STATEMENTS.keys())
    assert house_code or "house_code = false" in reasons["strategy"]


def discover_house_modules():
    """Finds the house's code without the sandbox's own lists.

    That is the house bots, the modules of `bots` that only they import, and the solver.
    """
    graph = grimp.build_graph("mistakebound.bots", "mistakebound.solver", cache_dir=None)
    modules = {*find_house_modules().values(), "mistakebound.solver"}
    modules |= graph.find_descendants("mistakebound.solver")
    while True:
        importers = {m: graph.find_modules_that_directly_import(m) for m in graph.modules - modules}
        if not (helpers := {m for m in importers if importers[m] and importers[m] <= modules}):
            return modules
        modules |= helpers


# It removes the import hook, which exists only for its error message, so Landlock is tested.
ACCESS_CHECKER = """
import importlib, json
class Checker(Learner):
    def predict(self, x):
        sys.meta_path[:] = [f for f in sys.meta_path if "HouseCode" not in type(f).__name__]
        report = {{"import": [], "read": []}}
        for module, files in {files_by_module!r}.items():
            try: importlib.import_module(module); report["import"].append(module)
            except (ImportError, PermissionError): pass
            for file in files:
                try: open(file, "rb").read(); report["read"].append(file)
                except PermissionError: pass
        print(json.dumps(report))
        return 0
"""


@pytest.mark.parametrize("house_code", [True, False])
async def test_every_house_and_solver_module_needs_house_code_to_import_or_read(write, house_code):
    sources = {module: find_spec(module).origin for module in sorted(discover_house_modules())}
    assert {"mistakebound.bots.strategies.weights", "mistakebound.solver.slips"} <= sources.keys()
    files = {module: [source, cache_from_source(source)] for module, source in sources.items()}
    for source in sources.values():
        compileall.compile_file(source, quiet=1)
    spec = parse_bot_spec(write("checker.py", ACCESS_CHECKER.format(files_by_module=files)))
    arena, clock = make_arena("thresholds:3", rounds=1), Clock(bank=60.0)
    config = SandboxConfig(house_code)
    learner = await inspect_bot(spec, [arena], clock, trust=False, sandbox_config=config)
    adversary = await inspect_bot(parse_bot_spec("random"), [arena], clock, trust=True)
    batch = Batch(arena, learner, adversary, clock, {0: (1, 2)})
    result = await play_batch(batch, lambda _, record: record.outcome.forfeit)
    assert result.games == [None]
    everything = {"import": [*files], "read": [file for pair in files.values() for file in pair]}
    expected = everything if house_code else {"import": [], "read": []}
    assert json.loads(result.logs["learner"]) == expected


LIST_READABLE_FILES = """
import site, sys
from pathlib import Path

directory = Path(sys.argv[1])
site.getsitepackages = lambda: [str(directory)]
from mistakebound.engine.sandbox import landlock

rules = landlock.list_runtime_rules(house_code=False)
(directory / "mistakebound/classes/__pycache__/closed_forms.later.pyc").touch()
paths = [path for path in directory.rglob("*") if path.is_file()]
landlock.restrict_file_access(rules, [])
for path in paths:
    try:
        path.read_bytes()
        print(*path.relative_to(directory).parts, sep=".")
    except PermissionError:
        pass
"""


def test_an_installed_wheel_exposes_only_the_sources_of_the_sdk(tmp_path):
    for root in ("protocol", "bots", "leaderboard", "server"):
        shutil.copytree(ROOT / root / "mistakebound", tmp_path / "mistakebound", dirs_exist_ok=True)
    (tmp_path / "mistakebound/classes/__pycache__").mkdir(exist_ok=True)
    other_install = tmp_path / "python3.99/site-packages"
    shutil.copytree(tmp_path / "mistakebound/solver", other_install / "mistakebound/solver")
    (other_install / "library.py").touch()
    readable = subprocess.check_output(
        [sys.executable, "-c", LIST_READABLE_FILES, tmp_path],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        text=True,
    ).split()
    assert "mistakebound.bots.aggregators.py" in readable
    assert all(name.endswith(".py") and not is_house_module(name) for name in readable)
    packages = {name.split(".")[1] for name in readable if name.startswith("mistakebound.")}
    sdk_roots = ROOT / "protocol/mistakebound", ROOT / "bots/mistakebound"
    assert packages == {path.name for root in sdk_roots for path in root.iterdir()} - {"solver"}
    assert not [name for name in readable if ".solver." in name]
    assert "python3.99.site-packages.library.py" in readable
