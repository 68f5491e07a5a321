import gc
import os
import signal
import sys

import pytest

from hosts.registry import HOSTS

pytest_plugins = ["tests.support.databases", "tests.support.servers"]

_HOST_PREFIXES = ("STILLTRUE_", "XDG_", "GIT_", *(host.name.upper() for host in HOSTS))
# `make test-long` runs these, and any test that is marked `long`.
_LONG = (
    "tests/analysis/test_mutations.py",
    "tests/http/test_openapi.py",
    "tests/packaging/test_examples.py",
    "tests/packaging/test_install.py::test_an_installed_copy",
    "tests/store/test_races.py",
    "tests/worker/test_deployment.py",
    "tests/worker/test_faults.py",
    "tests/worker/test_fleet.py",
)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees this machine's agents, git configuration or Stilltrue state."""
    path = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_HOST_PREFIXES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("STILLTRUE_HOME", str(path / "stilltrue"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return path


def pytest_configure(config):
    # Each worker and each child would compile again whatever has been edited.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    gc.set_threshold(100_000)
    # A shell ignores SIGINT in its background jobs, and every command that a test starts would inherit that.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "long: a fault, fuzz or install run, which `make test` leaves to `test-long`")
    config.addinivalue_line("markers", "needs_servers: starts PostgreSQL or Redis from PATH")
    config.addinivalue_line("markers", "needs_browser: drives Chromium")
    config.addinivalue_line("markers", "needs_firefox: drives Firefox through geckodriver")
    config.addinivalue_line("markers", "needs_actionlint: runs actionlint")
    config.addinivalue_line("markers", "needs_agents: runs the commands of Claude Code, Codex and Gemini CLI")
    config.addinivalue_line("markers", "needs_compose: runs docker compose")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(_LONG) or any(map(item.get_closest_marker, ("needs_actionlint", "needs_agents"))):
            item.add_marker("long")
        on_postgresql = hasattr(item, "callspec") and item.callspec.params.get("database_url") == "postgresql"
        if on_postgresql or {"postgres", "redis"}.intersection(item.fixturenames):
            item.add_marker("needs_servers")


def pytest_collection_finish():
    gc.freeze()  # the collector need not look through every module again
