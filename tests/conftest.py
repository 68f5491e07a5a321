import gc
import itertools
import os
import signal
import sys
import tempfile
from contextlib import ExitStack

import pytest

from hosts.registry import HOSTS
from stilltrue.system import usable_cores
from tests.support import forks
from tests.support.statements import share_compiled_statements
from worker.analysts import pool

pytest_plugins = ["tests.support.databases", "tests.support.servers"]

_HOST_PREFIXES = ("STILLTRUE_", "XDG_", "GIT_", *(host.name.upper() for host in HOSTS))
_MEMORY = "/dev/shm"
_home_numbers = itertools.count()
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
    "tests/worker/test_healing.py",
)


@pytest.fixture(scope="session")
def _homes(tmp_path_factory):
    """Apart from pytest's own folders, all of which it lists to make one more."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def home(_homes, monkeypatch):
    """No test sees this machine's agents, git configuration or Stilltrue state."""
    # In groups, because discovery lists every folder on the way to a project.
    group, number = divmod(next(_home_numbers), 30)
    path = _homes / str(group) / f"home{number}"
    path.mkdir(mode=0o700, parents=True)
    for name in list(os.environ):
        if name.startswith(_HOST_PREFIXES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("STILLTRUE_HOME", str(path / "stilltrue"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return path


@pytest.fixture
def new_analysts(monkeypatch):
    """Each analyst is a new interpreter, with its own hash seed, and the child of the process that starts it."""
    monkeypatch.delenv(forks.ANALYSTS)
    pool.close_idle()


def _keep_files_in_memory():
    """Unless TMPDIR says otherwise. In a container, the folder is often small or cannot hold programs."""
    if "TMPDIR" not in os.environ and os.access(_MEMORY, os.W_OK):
        disk = os.statvfs(_MEMORY)
        if disk.f_bavail * disk.f_frsize > 4 << 30 and not disk.f_flag & os.ST_NOEXEC:
            os.environ["TMPDIR"] = tempfile.tempdir = _MEMORY


def pytest_configure(config):
    # Each worker and each child would compile again whatever has been edited.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its other threads spin whenever numpy loads
    gc.set_threshold(100_000)  # as in a command
    # A shell ignores SIGINT in its background jobs, and every command that a test starts would inherit that.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if not hasattr(config, "workerinput"):
        _keep_files_in_memory()
        stack = ExitStack()
        config.add_cleanup(stack.close)
        stack.enter_context(forks.zygotes())
    forks.fork_analysts()
    share_compiled_statements()
    config.add_cleanup(pool.close_idle)
    config.addinivalue_line("markers", "long: a fault, fuzz or install run, which `make test` leaves to `test-long`")
    config.addinivalue_line("markers", "needs_servers: starts PostgreSQL or Redis from PATH")
    config.addinivalue_line("markers", "needs_browser: drives Chromium")
    config.addinivalue_line("markers", "needs_firefox: drives Firefox through geckodriver")
    config.addinivalue_line("markers", "needs_actionlint: runs actionlint")
    config.addinivalue_line("markers", "needs_agents: runs the commands of Claude Code, Codex and Gemini CLI")
    config.addinivalue_line("markers", "needs_compose: runs docker compose")


def _leaves_out_long(config):
    return config.option.markexpr.startswith("not long")


def pytest_xdist_auto_num_workers(config):
    """One more than the cores, since a worker often waits: for a lease, a deadline or a browser's next look."""
    return usable_cores() + 1 if _leaves_out_long(config) else None


def pytest_ignore_collect(collection_path, config):
    """Schemathesis alone takes each worker a second to import."""
    is_long = os.path.relpath(collection_path, config.rootpath) in _LONG
    return (is_long and _leaves_out_long(config)) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # Studio's are the slowest. At the front they fall to one worker, with one browser, and do not hold up the end.
    items.sort(key=lambda item: not item.nodeid.startswith("tests/studio/"))
    for item in items:
        if item.nodeid.startswith(_LONG) or any(map(item.get_closest_marker, ("needs_actionlint", "needs_agents"))):
            item.add_marker("long")
        on_postgresql = hasattr(item, "callspec") and item.callspec.params.get("database_url") == "postgresql"
        if on_postgresql or {"postgres", "redis"}.intersection(item.fixturenames):
            item.add_marker("needs_servers")


def pytest_collection_finish():
    gc.freeze()  # the collector need not look through every module again


def pytest_sessionfinish():
    gc.collect()
    gc.freeze()  # or pytest and Python would each do that several times more
