"""Commands as forks of one process that has loaded Stilltrue, which spares each of them most of a second.

A fork is a process of its own, with the test's environment, folder and limits, and it runs the real `main`.
"""

import atexit
import multiprocessing
import os
import resource
import subprocess
import sys

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.support.preloaded"])


class Fork:
    """As much of `Popen` as the tests use. The streams are paths, and output is appended."""

    def __init__(self, arguments, *, stdout, stderr, stdin=os.devnull, cwd=None, env=os.environ):
        self.args = list(arguments)
        surroundings = (os.path.realpath(cwd or os.curdir), dict(env), resource.getrlimit(resource.RLIMIT_NOFILE))
        self._process = _CONTEXT.Process(target=_run, args=(self.args, (stdin, stdout, stderr), *surroundings))
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def start(arguments, log, **options):
    """A command that goes on running, with all of its output in `log`. A benchmark measures a new interpreter."""
    if "PYTEST_CURRENT_TEST" in os.environ:
        return Fork(arguments, stdout=log, stderr=log, **options)
    with log.open("ab") as output:
        return subprocess.Popen(
            [sys.executable, "-m", "stilltrue", *arguments], stdout=output, stderr=output, **options
        )


def _run(arguments, streams, folder, environment, open_files):
    from stilltrue.__main__ import main

    sys.stdin.close()  # multiprocessing has put another descriptor in its place
    for number, path in enumerate(streams):
        opened = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND if number else os.O_RDONLY)
        if opened != number:
            os.dup2(opened, number)
            os.close(opened)
        os.set_inheritable(number, True)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    resource.setrlimit(resource.RLIMIT_NOFILE, open_files)
    sys.argv = ["stilltrue", *arguments]
    main()
    atexit._run_exitfuncs()
