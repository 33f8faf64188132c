"""Offline checks of the requirements. `make test-lowest` and `make check-platforms` do the rest."""

import subprocess
import sys
import tomllib
from pickle import dumps

import pytest
from helpers.support import ROOT
from packaging.requirements import Requirement
from pydantic_core import to_json

from mistakebound.classes import load_class
from mistakebound.game.rules import Rules
from mistakebound.solver import Budget, search_ldim, shattering, table_search

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CONSTRAINTS = (ROOT / "constraints.txt").read_text().splitlines()


def select_specifiers(lines, **environment):
    """Returns, by package name, the specifiers of the `lines` that apply in `environment`."""
    specifiers = {}
    for requirement in (Requirement(line) for line in lines if not line.startswith("#")):
        if not requirement.marker or requirement.marker.evaluate(environment):
            name = requirement.name.lower().replace("_", "-")
            assert name not in specifiers
            specifiers[name] = requirement.specifier
    return specifiers


def test_a_new_process_can_serialize_unpickled_rules():
    """Workers do this. Before pydantic 2.14, it fails for a model with `defer_build`."""
    script = (
        "import pickle, sys, pydantic_core;"
        "sys.stdout.buffer.write(pydantic_core.to_json(pickle.load(sys.stdin.buffer)))"
    )
    rules = Rules.from_json({"class": "thresholds:3"})
    output = subprocess.check_output([sys.executable, "-c", script], input=dumps(rules))
    assert output == to_json(rules)
    assert "2.13.99" not in select_specifiers(PROJECT["dependencies"])["pydantic"]


@pytest.mark.parametrize("python_version", ["3.11", "3.14", "3.15"])
@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("machine", ["x86_64", "arm64"])
def test_each_dependency_has_one_pin_within_its_bounds(python_version, system, machine):
    markers = {
        "python_version": python_version,
        "sys_platform": system,
        "platform_machine": machine,
    }
    pins = select_specifiers(CONSTRAINTS, **markers)
    for name, bounds in select_specifiers(PROJECT["dependencies"], **markers).items():
        (pin,) = pins[name]
        assert pin.version in bounds


def test_without_numba_the_search_finds_the_same_dimension(monkeypatch):
    space = load_class("random:300,40,0.2,1").version_space()
    monkeypatch.setattr(table_search, "_python_cell_budget", 2**60)
    expected = search_ldim(space, Budget()).value
    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.setattr(
        table_search, "get_compiled_search", shattering.get_compiled_search.__wrapped__
    )
    monkeypatch.setattr(table_search, "_SHORT_RUN_CELLS", 0)
    assert search_ldim(space, Budget(seconds=60)).value == expected is not None
