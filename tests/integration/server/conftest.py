"""Fixtures for the tests that run a real server."""

import json
import logging
import signal
from contextlib import chdir
from types import SimpleNamespace

import pytest

from mistakebound.cli.app import app


@pytest.fixture
def invoke_cli(capfd, monkeypatch, tmp_path):
    """Like run_cli, but in this process, which saves a second of imports for each command.

    It is for commands that end by themselves. The result also has the parsed `json`, if any.
    """
    monkeypatch.setattr(logging.getLogger("mistakebound"), "handlers", [])

    def invoke_cli(*arguments, status=0, cwd=tmp_path):
        capfd.readouterr()
        with chdir(cwd), pytest.raises(SystemExit) as raised:
            app(list(map(str, arguments)), prog_name="mistakebound")
        stdout, stderr = capfd.readouterr()
        assert raised.value.code == status, stderr
        values = json.loads(stdout) if "--json" in arguments else None
        return SimpleNamespace(stdout=stdout, stderr=stderr, json=values)

    sigterm_handler = signal.getsignal(signal.SIGTERM)
    yield invoke_cli
    signal.signal(signal.SIGTERM, sigterm_handler)
