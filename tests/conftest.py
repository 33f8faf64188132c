"""Fixtures and hooks for all tests."""

import os

import pytest
from helpers.support import add_bot_imports
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolate_user_directories(tmp_path_factory):
    """Keeps the tests out of the user's solver cache and saved tokens."""
    os.environ["MISTAKEBOUND_CONFIG"] = str(tmp_path_factory.mktemp("config"))
    os.environ.pop("MISTAKEBOUND_TOKEN", None)
    # All xdist workers of one run share a cache, as a user's commands do.
    base_directory = tmp_path_factory.getbasetemp()
    run_directory = base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory
    os.environ["MISTAKEBOUND_CACHE"] = str(run_directory / "cache")


@pytest.fixture
def write(tmp_path):
    """A function that writes a file under `tmp_path`, and adds imports if the file is a bot."""

    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(add_bot_imports(text))
        return path

    return write_file


def pytest_configure(config):
    config.addinivalue_line("markers", "soak: a long or privileged test; runs only with -m soak")


def pytest_collection_modifyitems(config, items):
    """Deselects the soak tests unless `-m` names them."""
    if "soak" not in config.option.markexpr:
        soak_items = [item for item in items if item.get_closest_marker("soak")]
        config.hook.pytest_deselected(items=soak_items)
        items[:] = [item for item in items if item not in soak_items]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, a skipped test counts as a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
