"""macOS is not at hand, so these take away what it lacks and impose what it imposes."""

import os
import re
import resource
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from stilltrue.system import widen_pipe
from tests.support.cli import stilltrue
from tests.support.fleet import ROOT

LINUX_ONLY = re.compile(
    r"""sched_|prctl|RLIMIT_AS|pipesize|SETPIPE|O_PATH|O_TMPFILE|pidfd|memfd|select\.e?poll|["']/(proc|sys)/"""
)
WITHOUT_LINUX = """
import os, select, sys
for module, name in [(select, "poll"), (select, "epoll"), (os, "sched_getaffinity"), (os, "O_PATH")]:
    vars(module).pop(name, None)
sys.modules.pop("selectors", None)
import stilltrue.system
stilltrue.system.sys = type("sys", (), {"platform": "darwin"})
"""


def test_only_one_module_makes_calls_that_only_linux_has():
    packages = ("analysis", "api", "cli", "hosts", "local", "reports", "service", "stilltrue", "store", "worker")
    files = [file for package in packages for file in (ROOT / package).rglob("*.py")]
    assert [file for file in files if LINUX_ONLY.search(file.read_text())] == [ROOT / "stilltrue/system.py"]


def test_a_check_runs_on_the_fallbacks(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_LINUX)
    done = stilltrue("demo", status=0, forked=False, env=os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"})
    assert "load_cfg → read_settings" in done.stdout
    assert "sitecustomize" not in done.stderr


def test_a_pipe_that_may_not_grow_still_works():
    with subprocess.Popen(["echo", "hello"], stdout=subprocess.PIPE) as process:
        widen_pipe(process.stdout.fileno(), -1)  # refused even to root
        assert process.stdout.read() == b"hello\n"


@pytest.fixture
def server_with_few_files(start_server):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        server = start_server()
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 1024), limits[1]))
        yield server
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_server_started_with_256_files_takes_more_clients_than_that(server_with_few_files):
    with ExitStack() as stack:
        for _ in range(300):
            stack.enter_context(socket.create_connection(("127.0.0.1", server_with_few_files.port)))
        assert stack.enter_context(server_with_few_files.http()).get("/readyz").is_success


def test_windows_is_refused_by_name():
    launch = "from stilltrue.__main__ import main, os; os.name = 'nt'; main()"
    done = subprocess.run([sys.executable, "-c", launch, "check"], capture_output=True, text=True)
    assert (done.returncode, "WSL" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_git_and_its_credential_helpers_get_the_users_python_settings():
    launch = (
        "from stilltrue.__main__ import use_own_packages; use_own_packages();"
        "from stilltrue.git import git_environment;"
        "print(*map(git_environment().get, ['PYTHONSAFEPATH', 'PYTHONPATH']))"
    )
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": "/helpers"}
    assert subprocess.check_output([sys.executable, "-c", launch], env=environment, text=True) == "None /helpers\n"
