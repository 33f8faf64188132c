"""The docs' commands, programs, messages and links all work."""

import json
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from runpy import run_path

import jsonschema
import pytest
from helpers.support import (
    CLI_COMMAND,
    EXAMPLES,
    ROOT,
    add_accounts,
    make_tournament_toml,
    run_cli,
    start_process,
    start_server,
)
from helpers.wire import SCHEMA

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"(?:Save this as\s`(\S+)`[^`]*)?```(\w+)\n(.*?)```", re.DOTALL)
CONSOLE_COMMAND = re.compile(r"^\$ mistakebound (.*)\n((?:[^$].*\n|\n)*)", re.MULTILINE)
SERVER = "https://bots.example.org"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_works_as_written(page, tmp_path, monkeypatch):
    for directory in ("bots", "docs"):
        (tmp_path / directory).symlink_to(ROOT / directory)
    monkeypatch.setenv("MISTAKEBOUND_CONFIG", str(tmp_path))
    with ExitStack() as stack:
        page_text = page.read_text()
        if f"$ mistakebound login {SERVER}" in page_text:
            monkeypatch.setenv("MISTAKEBOUND_TOKEN", *add_accounts(tmp_path, "reader"))
            page_text = page_text.replace(
                SERVER, stack.enter_context(start_server(tmp_path, make_tournament_toml())).url
            )
        for name, language, text in CODE_BLOCK.findall(page_text):
            if name:
                (tmp_path / name).write_text(text)
            elif language == "python":
                subprocess.run([sys.executable, "-c", text], cwd=tmp_path, check=True, timeout=60)
            elif language == "json":
                for line in text.splitlines():
                    jsonschema.validate(json.loads(line), SCHEMA)
            elif language == "console":
                for command, expected in CONSOLE_COMMAND.findall(text):
                    printed = run_documented_command(shlex.split(command), tmp_path, stack)
                    assert not re.search(r"forfeits in|(?<!0 )forfeited(?! nothing)", printed)
                    assert all(line in printed for line in expected.splitlines() if line != "...")


def run_documented_command(arguments, directory, stack):
    if arguments[0] != "serve":
        return run_cli(*arguments, cwd=directory).stdout
    server = stack.enter_context(
        start_process([*CLI_COMMAND, *arguments, "--port", "0"], cwd=directory)
    )
    banner = server.stdout.readline()
    assert banner.startswith("Serving")
    return banner


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_resolve(page):
    for target, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = (page.parent / target if target else page).read_text("latin-1")
        assert not heading or f"# {heading.replace('-', ' ')}\n" in re.sub(
            r"[.,:`]", "", linked.lower()
        ).replace("-", " ")


def test_the_readme_shows_the_real_example():
    assert (EXAMPLES / "copycat.py").read_text() in PAGES[0].read_text()


def test_the_api_reference_matches_the_docstrings():
    page = run_path(ROOT / "docs" / "generate_api.py")["render_page"]()
    assert (ROOT / "docs" / "api.md").read_text(encoding="utf-8") == page, "run make docs"
